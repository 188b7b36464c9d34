"""A run's log as a reader sees it: entries in order of arrival, and a cursor to go on from."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from wfq.client.children import children_of
from wfq.client.reports import report_on
from wfq.definition.phrases import choose
from wfq.ledger import lines, step_logs
from wfq.ledger.bundles import Bundles
from wfq.ledger.step_logs import Piece
from wfq.ledger.store import Store
from wfq.model.errors import FleetUnavailable, UnknownRun, WfqError
from wfq.model.plan import CONFIDENTIAL_CLASSES
from wfq.model.reports import OUTAGE_SECONDS
from wfq.model.step_reports import id_in, instance_at, key_of, steps_under
from wfq.model.times import format_instant
from wfq.model.typed_names import covers, parsed

Absence = Literal["confidential", "expired", "in-process"]

_POLL_SECONDS = 0.2
_WHY: dict[Absence, str] = {
    "confidential": "its data_class is confidential or restricted, so none are stored",
    "expired": "they have passed their retention, which [retention] in wfq.toml sets",
    "in-process": "it ran in-process, where none are stored, or was restored from runs.jsonl",
}


class NoLogs(WfqError):
    def __init__(self, run_id: str, reason: Absence) -> None:
        super().__init__(f"Run {run_id} has no logs: {_WHY[reason]}.")
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Entry:
    """Whole characters, though not whole lines. Control characters are as the step wrote them."""

    step: str
    attempt: int
    worker: str
    at: str  # when Redis received it
    offset: int  # in bytes of all that the attempt wrote
    size: int  # in those bytes. Where the next entry starts later, the rest was left out
    text: str


@dataclass(frozen=True, slots=True)
class Log:
    entries: list[Entry]
    cursor: str
    ended: bool  # the run, or the step that was named
    left_out: int  # bytes from the middle of the whole run's log, besides each attempt's own


class RunLog:
    """One run's log, or one step's. It keeps no place, so any process can go on from a cursor."""

    def __init__(
        self, store: Store, bundles: Bundles, run_id: str, step: str | None = None
    ) -> None:
        """Raises NoLogs, or WfqError for a step that the run does not have."""
        self._store, self._run_id, self._step = store, run_id, step
        report = report_on(store, bundles, run_id, items="." in (step or ""))
        line = lines.line_of(store, run_id) if report["finished_at"] else None
        if line and not lines.own_entries_of(store, [run_id]):
            raise NoLogs(run_id, "in-process")
        if line["data_class"] in CONFIDENTIAL_CLASSES if line else not report["values_shown"]:
            raise NoLogs(run_id, "confidential")
        steps = report["steps"]
        if step is not None and id_in(step) not in steps:
            ids = [name for name in steps if id_in(name) == name]
            raise WfqError(f"Run {run_id} has no step {step!r}. {choose(step, ids)}")
        # A live run may yet come to an instance.
        if step is not None and (not parsed(step) or (line and report["values_shown"])):
            steps_under(report, step)
        self.reused_from: str | None = steps.get(key_of(steps, step or ""), {}).get("reused_from")
        self._bundles = bundles
        self._dropped = report["status"] == "dropped"  # It never had values.

    def children(self) -> dict[str, str]:
        """The child runs of its workflow steps, by step. Each has a log of its own."""
        report = report_on(self._store, self._bundles, self._run_id, items=True)
        steps, found = report["steps"], children_of(report).items()
        return {key: run for key, run in found if self._has(instance_at(key, steps[key]))}

    def _has(self, instance: str) -> bool:
        return self._step is None or covers(self._step, instance)

    def read(self, cursor: str = "0") -> Log:
        """All that came after the cursor, which is never much more than 4 MB."""
        if not re.fullmatch(r"[0-9]{1,16}", cursor):
            raise WfqError(f"{cursor!r} is not a cursor. Give one that came with a log.")
        entries: list[Entry] = []
        place, more = int(cursor), True
        while more:
            page = step_logs.read(self._store, self._run_id, place, self._step)
            if not page.kept and not page.ended:
                raise UnknownRun(f"Redis no longer has run {self._run_id}: it has lost data.")
            if not page.kept and not self._dropped:
                raise NoLogs(self._run_id, "expired")
            entries += [_entry(at, p) for at, p in page.pieces if self._has(p.instance)]
            place, more = page.pieces[-1][0] if page.pieces else place, page.more
        return Log(entries, str(place), page.ended, page.left_out)

    def follow(self, cursor: str = "0") -> Iterator[Log]:
        """Read again and again until the end, outlasting an outage as long as a wait does."""
        heard_at = time.monotonic()
        while True:
            try:
                log = self.read(cursor)
            except FleetUnavailable:
                if time.monotonic() - heard_at > OUTAGE_SECONDS:
                    raise
            else:
                yield log
                if log.ended:
                    return
                cursor, heard_at = log.cursor, time.monotonic()
            time.sleep(_POLL_SECONDS)


def _entry(place: int, piece: Piece) -> Entry:
    at, text = format_instant(place // 1000), piece.data.decode(errors="replace")
    return Entry(
        piece.instance, piece.number, piece.worker, at, piece.offset, len(piece.data), text
    )
