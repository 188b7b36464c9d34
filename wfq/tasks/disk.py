"""What a worker keeps on its own disk: read-only copies of bundles, and runs' scratch folders."""

import contextlib
import glob
import os
import shutil
import tempfile
import threading
import time
import uuid
from itertools import islice
from pathlib import Path

from wfq.ledger import runs
from wfq.ledger.bundles import Bundles, DamagedBundle
from wfq.ledger.store import Store
from wfq.model.bundle import BundleFile, content_hash
from wfq.steps.shared_files import MARKS

_UNUSED_SECONDS = 7 * 24 * 3600
_MOST_EVICTED = 20  # at a time, since a step waits meanwhile
_RUN_ID = "-".join("[0-9a-f]" * digits for digits in (8, 4, 4, 4, 12))


class BundleCache:
    """A bundle's folder appears by one rename, so workers may share the cache.

    The cache grows only when a bundle is unpacked, so that is when old ones go.
    """

    def __init__(self, bundles: Bundles, folder: Path) -> None:
        self._bundles = bundles
        self._folder = folder
        self._checked: dict[str, Path] = {}
        self._checking = threading.Lock()
        self._unpacks_until_evicting = 0

    def root(self, bundle: str) -> Path:
        """A folder's time says when it was last used."""
        try:
            os.utime(root := self._checked[bundle])
        except (KeyError, OSError):
            return self._check(bundle)
        return root

    def _check(self, bundle: str) -> Path:
        root = self._folder / bundle
        if bundle not in self._checked or not root.is_dir():
            files = self._bundles.manifest(bundle).files
            with self._checking:
                # A power cut or a cache cleaner can leave a folder that is there and not whole.
                if root.is_dir() and not _is_whole(root, files):
                    remove_tree(root)
                if not root.is_dir():
                    self._evict()
                    self._unpack(files, root)
            self._checked[bundle] = root
        with contextlib.suppress(OSError):
            os.utime(root)
        return root

    def _evict(self) -> None:
        """Redis alone cannot say what is in use, since other fleets may share the cache."""
        if self._unpacks_until_evicting:
            self._unpacks_until_evicting -= 1
            return
        folders = list(self._folder.glob("*"))
        gone = (f for f in folders if _is_unused(f) and not self._bundles.has(f.name))
        evicted = list(islice(gone, _MOST_EVICTED))
        if len(evicted) < _MOST_EVICTED:  # A look at every folder for each unpacking would add up.
            self._unpacks_until_evicting = len(folders) // 10
        for folder in evicted:
            self._checked.pop(folder.name, None)
            with contextlib.suppress(OSError):
                folder.chmod(0o700)
                remove_tree(folder.rename(self._folder / f".{uuid.uuid4().hex}"))

    def _unpack(self, files: dict[str, BundleFile], root: Path) -> None:
        contents = self._bundles.contents({file.hash for file in files.values()})
        self._folder.mkdir(parents=True, exist_ok=True)
        draft = tempfile.mkdtemp(prefix=".", dir=self._folder)
        try:
            _write_read_only(draft, files, contents)
            os.rename(draft, root)
        except BaseException as error:
            remove_tree(draft)
            if not (isinstance(error, OSError) and root.is_dir()):
                raise
        root.chmod(0o555)  # only now, since macOS will not rename a read-only folder


class Scratch:
    """One folder for each run, made by the first step that wants it and removed after the run.

    Paths that hold a run's id stay strings. `Path` interns its parts, which makes a worker grow.
    """

    def __init__(self, store: Store, folder: Path) -> None:
        self._store = store
        self._folder = folder.absolute()

    def of(self, run_id: str) -> str:
        return f"{self._folder}/{run_id}"

    def sweep(self) -> None:
        """Also beside this worker's own folder, where one that never came back has left its."""
        workers = self._folder.parent
        if found := glob.glob(f"*/{_RUN_ID}*", root_dir=workers, include_hidden=True):
            run_of = {place: place.partition("/")[2].removesuffix(MARKS) for place in found}
            live = runs.live_among(self._store, list(run_of.values()))
            for place, run_id in run_of.items():
                if run_id not in live:
                    remove_tree(f"{workers}/{place}")


def _write_read_only(root: str, files: dict[str, BundleFile], contents: dict[str, bytes]) -> None:
    if any(name.startswith("/") or ".." in name.split("/") for name in files):
        raise DamagedBundle("it names a file outside its own folder")
    folders = sorted({name[:at] for name in files for at, sign in enumerate(name) if sign == "/"})
    for folder in folders:
        with contextlib.suppress(FileExistsError):  # A Mac takes `Lib` and `lib` for one.
            os.mkdir(f"{root}/{folder}")
    for name, file in files.items():
        with open(f"{root}/{name}", "wb") as copy:
            copy.write(contents[file.hash])
            os.fchmod(copy.fileno(), 0o555 if file.executable else 0o444)
    for folder in folders:
        os.chmod(f"{root}/{folder}", 0o555)


def _is_unused(folder: Path) -> bool:
    try:
        return time.time() - folder.stat().st_mtime > _UNUSED_SECONDS
    except FileNotFoundError:
        return False


def _is_whole(root: Path, files: dict[str, BundleFile]) -> bool:
    try:
        return all(content_hash((root / name).read_bytes()) == f.hash for name, f in files.items())
    except FileNotFoundError:
        return False


def _open_up(folder: Path | str) -> None:
    if not os.path.islink(folder):
        os.chmod(folder, 0o700)


def remove_tree(root: Path | str) -> None:
    """Remove what can be removed of a folder, read-only parts included."""
    with contextlib.suppress(OSError):
        _open_up(root)
        for parent, folders, _ in os.walk(root):
            for name in folders:
                _open_up(f"{parent}/{name}")
    shutil.rmtree(root, ignore_errors=True)
