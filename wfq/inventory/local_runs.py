"""The runs in `runs.jsonl`, for a home with no fleet. Only what was appended is read again."""

from collections import Counter
from pathlib import Path

import msgspec

from wfq.inventory.stamps import stamp_of
from wfq.ledger import renames
from wfq.ledger.standings import LastRun
from wfq.model.times import parse_instant


class _Line(msgspec.Struct):
    run_id: str
    workflow: str
    status: str
    finished_at: str


_decode = msgspec.json.Decoder(_Line).decode


class LocalRuns:
    def __init__(self, ledger: Path) -> None:
        self.counts = Counter[str]()
        self.last: dict[str, LastRun] = {}
        self._ledger, self._offset = ledger, 0
        self._ends: dict[str, int] = {}
        self._basis: object = None

    def refresh(self) -> None:
        renamed = renames.read_renames(renames.path_beside(self._ledger))
        _, _, size, inode = stamp_of(self._ledger) or (0, 0, 0, 0)
        if self._basis != (inode, renamed) or size < self._offset:
            self.counts, self.last, self._ends = Counter(), {}, {}
            self._basis, self._offset = (inode, renamed), 0
        if size == self._offset:
            return
        with self._ledger.open("rb") as file:
            file.seek(self._offset)
            for text in file:
                # A last line with no end may be half written, and is read again unless it is whole.
                if self._add(text, renamed) or text.endswith(b"\n"):
                    self._offset += len(text)

    def _add(self, text: bytes, renamed: list[renames.Rename]) -> bool:
        try:
            line = _decode(text.removeprefix(b"\xef\xbb\xbf"))
            ended = parse_instant(line.finished_at)
        except (ValueError, RecursionError, msgspec.DecodeError):
            return False
        if line.status != "dropped":
            name = renames.current_name(renamed, line.workflow, ended)
            self.counts[name] += 1
            if ended >= self._ends.get(name, 0):
                self._ends[name] = ended
                self.last[name] = LastRun(line.finished_at, line.status, line.run_id)
        return True
