"""Writing an edit.

Under the home's lock, every file must still hold what the edit started from, so no edit loses
another. All new content is on disk before the first file is replaced, a reader sees each file
whole, and a failure part of the way puts back what was done.
"""

import fcntl
import os
import secrets
import stat
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from wfq.definition.editing.edit import Change, Edit, StaleEdit
from wfq.definition.home import Home, real
from wfq.definition.phrases import as_typed
from wfq.model.bundle import content_hash
from wfq.model.errors import WfqError
from wfq.model.plan import Plan

_held: set[tuple[int, Path]] = set()


@contextmanager
def locked(home: Home) -> Iterator[None]:
    """Held around an operation and its commit, it makes a rival edit wait instead of go stale."""
    holder = threading.get_ident(), real(home.root)
    if holder in _held or not home.root.is_dir():
        yield
        return
    # The folder itself is the lock, so that a refused edit leaves no file behind.
    folder = os.open(home.root, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        _held.add(holder)
        yield
    finally:
        _held.discard(holder)
        os.close(folder)


def commit(edit: Edit) -> None:
    """Raises StaleEdit or another WfqError, and then every file is as it was."""
    try:
        edit.home.root.mkdir(parents=True, exist_ok=True)
        with locked(edit.home):
            for change in edit.changes:
                if change.before != content_at(change.path):
                    raise StaleEdit(
                        f"{as_typed(change.path)} changed while this edit was being made, "
                        "so nothing was written. Make the edit again."
                    )
            _write(edit.home, [each for each in edit.changes if each.before != each.after])
    except OSError as error:
        raise WfqError(
            f"Cannot write {as_typed(edit.path)}: {error.strerror}. Nothing was changed. "
            "Check the folder's permissions and free space."
        ) from None


def content_at(path: Path) -> bytes | None:
    if not os.path.lexists(path):
        return None
    if not path.is_file():
        raise WfqError(f"{as_typed(path)} is in the way, and is not a regular file. Move it.")
    return path.read_bytes()


def holds(home: Home, plan: Plan) -> bool:
    """Whether the home has the very text that the plan was made from."""
    try:
        return content_hash((home.root / plan.definition_path).read_bytes()) == plan.definition_hash
    except OSError:
        return False


def target_of(home: Home, change: Change) -> Path:
    """What is really written. A link is written through, but deleting one spares its target."""
    path = change.path
    target = real(path.parent) / path.name if change.after is None else real(path)
    if not target.is_relative_to(real(home.root)):
        raise WfqError(
            f"{as_typed(path)} leads to {target}, and wfq writes nothing outside "
            f"{as_typed(home.root)}. Keep the file itself there, or edit it by hand."
        )
    return target


def _write(home: Home, changes: list[Change]) -> None:
    # Deletions go last, so that a crash in a move leaves two copies and never none.
    changes = sorted(changes, key=lambda change: change.after is None)
    targets = [target_of(home, change) for change in changes]
    with ExitStack() as scraps, ExitStack() as undo:
        staged = [_stage(c, target, scraps) for c, target in zip(changes, targets, strict=True)]
        for change, target, spare in zip(changes, targets, staged, strict=True):
            if change.after is None:
                target.replace(spare)
                undo.callback(spare.replace, target)
            else:
                spare.replace(target)
                undo.callback(_put_back, change, target, scraps)
        undo.pop_all()
    for parent in {target.parent for target in targets}:
        with suppress(OSError), ExitStack() as opened:  # Some file systems cannot sync a folder.
            opened.callback(os.close, folder := os.open(parent, os.O_RDONLY))
            os.fsync(folder)


def _stage(change: Change, target: Path, scraps: ExitStack) -> Path:
    """A hidden name beside the target, which holds the new content if there is any."""
    target.parent.mkdir(parents=True, exist_ok=True)
    spare = target.with_name(f".wfq-{secrets.token_hex(8)}.tmp")
    scraps.callback(spare.unlink, missing_ok=True)
    if change.after is not None:
        model = change.moved_from or target
        with spare.open("xb") as file:
            if model.exists():
                spare.chmod(stat.S_IMODE(model.stat().st_mode))
            file.write(change.after)
            file.flush()
            os.fsync(file.fileno())
    return spare


def _put_back(change: Change, target: Path, scraps: ExitStack) -> None:
    if change.before is None:
        target.unlink()
    else:
        _stage(Change(target, change.after, change.before), target, scraps).replace(target)
