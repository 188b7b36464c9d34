"""`runs.jsonl` as a process with no fleet uses it, under the lock that coordinators take."""

import fcntl
import json
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from wfq.model.effects import LedgerLine
from wfq.model.values import dump


class LineFile:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def append(self, line: LedgerLine) -> None:
        descriptor = self._file.fileno()
        size = os.fstat(descriptor).st_size
        torn = size > 0 and os.pread(descriptor, 1, size - 1) != b"\n"
        self._file.write(b"\n" * torn + dump(line) + b"\n")
        self._file.flush()
        os.fsync(descriptor)

    def lines_with(self, field: str, value: str) -> list[LedgerLine]:
        """A search of the bytes, so that a long ledger costs little."""
        if not os.fstat(self._file.fileno()).st_size:
            return []
        found = []
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            for spelling in {dump(value), json.dumps(value).encode()}:
                end = 0
                while (hit := text.find(spelling, end)) >= 0:
                    newline = text.find(b"\n", hit)
                    end = len(text) if newline < 0 else newline
                    line = _parse(text[text.rfind(b"\n", 0, hit) + 1 : end])
                    if line and line.get(field) == value:
                        found.append(line)
        return found


@contextmanager
def locked(path: Path) -> Iterator[LineFile]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield LineFile(file)


def _parse(text: bytes) -> LedgerLine | None:
    try:
        line: LedgerLine = json.loads(text)
    except ValueError:
        return None
    return line if isinstance(line, dict) and isinstance(line.get("run_id"), str) else None
