"""Copying files to the same paths under another folder. All is checked before any is written."""

import filecmp
import os
import secrets
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wfq.definition.globs import is_private
from wfq.definition.home import name_of
from wfq.definition.phrases import as_typed
from wfq.model.errors import WfqError

Change = Literal["new", "replaced", "unchanged"]


@dataclass(frozen=True)
class Mirror:
    source: Path
    target: Path
    changes: dict[str, Change]  # by path from either folder

    def write(self) -> None:
        """A full disk changes no file, and `wfq up` sees no definition before what it needs."""
        changed = (file for file, change in self.changes.items() if change != "unchanged")
        staged: dict[Path, Path] = {}
        try:
            for file in sorted(changed, key=lambda file: name_of(file) is not None):
                original, path = self.source / file, self.target / file
                path.parent.mkdir(parents=True, exist_ok=True)
                copy = staged[path] = path.with_name(f".wfq-{secrets.token_hex(8)}")
                copy.touch(original.stat().st_mode & 0o777 | 0o600, exist_ok=False)
                shutil.copyfile(original, copy)
            for path, copy in staged.items():
                copy.replace(path)
        finally:
            for copy in staged.values():
                copy.unlink(missing_ok=True)


def plan_mirror(source: Path, target: Path, files: Iterable[str], force: bool) -> Mirror:
    changes: dict[str, Change] = {}
    refusals = []
    for file in sorted(files):
        path = target / file
        if obstacle := _obstacle(file, target):
            refusals.append(obstacle)
        elif not os.path.lexists(path):
            changes[file] = "new"
        elif _is_same(source / file, path):
            changes[file] = "unchanged"
        elif force:
            changes[file] = "replaced"
        else:
            refusals.append(f"{as_typed(path)} exists and differs. --force replaces it.")
    if refusals:
        raise WfqError("\n".join([*dict.fromkeys(refusals), "Nothing was written."]))
    return Mirror(source, target, changes)


def _obstacle(file: str, root: Path) -> str | None:
    path = root / file
    if ".git" in file.lower().split("/"):
        return f"{file} belongs to git. Take it out of the workflow's files."
    if is_private(path, root) or is_private(path.parent, root):
        return f"{as_typed(path)} leads out of {as_typed(root)} through a link. Remove the link."
    if path.exists() and not path.is_file():
        return f"{as_typed(path)} is not a regular file. Move it away."
    nearest = next(folder for folder in path.parents if os.path.lexists(folder))
    return None if nearest.is_dir() else f"{as_typed(nearest)} is not a folder. Move it away."


def _is_same(original: Path, path: Path) -> bool:
    if not path.is_file() or (original.stat().st_mode ^ path.stat().st_mode) & 0o100:
        return False
    return filecmp.cmp(original, path, shallow=False)
