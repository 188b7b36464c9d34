"""`runs.jsonl`: a whole copy of the ledger, in a file.

The file is its own bookmark. A copy resumes after the last whole line that the fleet knows, so a
crash or a full disk repeats no line and skips none. Coordinators that share a file take turns
through its lock.
"""

import fcntl
import json
import mmap
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from wfq.ledger import lines
from wfq.ledger.store import Store
from wfq.model.effects import LedgerLine
from wfq.model.errors import UnknownRun

_BEGINNING = b"0-0"


class LedgerFile:
    def __init__(self, store: Store, path: Path) -> None:
        self._store = store
        self._path = path
        self._entry = _BEGINNING
        self._left_as: tuple[int, int] | None = None  # the file's inode and size after our write

    def copy(self, block_ms: int) -> int:
        """Append lines that the file lacks, waiting up to `block_ms` for any. Gives how many."""
        new = lines.after(self._store, self._entry, block_ms if self._left_as else 1)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if self._left_as != _identity(file):
                _mend_last_line(file)
                self._entry = self._bookmark()
                new = lines.after(self._store, self._entry, 1)
            self._left_as = None
            if new:
                file.write(b"".join(line + b"\n" for _, line in new))
                file.flush()
                os.fsync(file.fileno())
                self._entry = new[-1][0]
            self._left_as = _identity(file)
        return len(new)

    def _bookmark(self) -> bytes:
        run_ids = (line["run_id"] for line in read_newest_first(self._path))
        while page := list(islice(run_ids, 500)):
            if entry := next(filter(None, lines.entries_of(self._store, page)), None):
                return entry
        return _BEGINNING


def read_newest_first(path: Path) -> Iterator[LedgerLine]:
    """The file's ledger lines, passing over any that is not one."""
    if not path.exists() or not path.stat().st_size:
        return
    with path.open("rb") as file, _mapped(file) as text:
        end = len(text)
        while end > 0:
            start = text.rfind(b"\n", 0, end - 1) + 1
            if line := _parse(text[start:end]):
                yield line
            end = start


def find(path: Path, prefix: str) -> LedgerLine:
    """The line of the one run whose id starts with this prefix."""
    start = prefix.strip().lower()
    matches = (line for line in read_newest_first(path) if line["run_id"].startswith(start))
    found = list(islice(matches, 2))
    if len(found) != 1:
        which = "more than one run" if found else "no run"
        raise UnknownRun(f"{path} has {which} whose id starts with {prefix!r}, and no fleet is up.")
    return found[0]


def _parse(text: bytes) -> LedgerLine | None:
    try:
        line: LedgerLine = json.loads(text)
    except ValueError:
        return None
    return line if isinstance(line, dict) and isinstance(line.get("run_id"), str) else None


def _mend_last_line(file: BinaryIO) -> None:
    """End a last line that is whole, and cut off one that is torn: Redis still has it."""
    if not _identity(file)[1]:
        return
    with _mapped(file) as text:
        start = text.rfind(b"\n") + 1
        rest = text[start:]
    if _parse(rest):
        file.write(b"\n")
        file.flush()
    elif rest:
        file.truncate(start)


def _mapped(file: BinaryIO) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _identity(file: BinaryIO) -> tuple[int, int]:
    status = os.fstat(file.fileno())
    return status.st_ino, status.st_size
