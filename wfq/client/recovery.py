"""Continuing many runs after an outage, oldest first and at a bounded pace."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from wfq.client import retrying
from wfq.client.retrying import UNMEANT_STATUSES, Retry
from wfq.engine.decisions import Decisions
from wfq.ledger import run_search
from wfq.ledger.bundles import Bundles, DamagedBundle
from wfq.ledger.store import Store
from wfq.model.effects import LedgerLine
from wfq.model.errors import RedisFull, Refused, WfqError
from wfq.model.times import parse_instant

ROOM_SECONDS = 60.0  # how long a full queue may stand still before its workflow is given up


@dataclass(frozen=True)
class Selection:
    workflow: str | None = None
    since: int = 0
    until: int | None = None
    statuses: Collection[str] = UNMEANT_STATUSES
    error: str = ""

    def has(self, line: LedgerLine) -> bool:
        ended = parse_instant(line["finished_at"])
        in_time = self.since <= ended and (self.until is None or ended <= self.until)
        return in_time and self.error.casefold() in (line["error"] or "").casefold()


@dataclass(frozen=True)
class Handled:
    run_id: str
    workflow: str
    continuation: str | None = None  # None too in a dry run
    refusal: WfqError | None = None


def select(store: Store, selection: Selection) -> list[Handled]:
    """The list is fixed first, so a continuation that fails again is not taken up in turn."""
    ledger = run_search.with_status(store, selection.statuses, selection.workflow, selection.since)
    found = retrying.unrecovered(store, ledger, selection.statuses)
    return [Handled(line["run_id"], line["workflow"]) for line in found if selection.has(line)][
        ::-1
    ]


class Recovery:
    def __init__(
        self, store: Store, decisions: Decisions, *, latest: bool, despite_pause: bool
    ) -> None:
        self._store = store
        self._bundles = Bundles(store)
        self._decisions = decisions
        self._latest = latest
        self._despite_pause = despite_pause
        self._stuck: set[str] = set()

    def carry_out(self, runs: list[Handled], gap: float, dry_run: bool) -> Iterator[Handled]:
        """Start each at least `gap` seconds after the one before."""
        next_start = 0.0
        for run in runs:
            started = None
            try:
                retry = retrying.prepare(
                    self._store, self._bundles, run.run_id, self._decisions, latest=self._latest
                )
                if not dry_run:
                    time.sleep(max(0, next_start - time.monotonic()))
                    next_start = time.monotonic() + gap
                    started = self._start(retry)
            except RedisFull:
                raise
            except (Refused, DamagedBundle) as refusal:
                yield Handled(run.run_id, run.workflow, refusal=refusal)
            else:
                yield Handled(run.run_id, run.workflow, started)

    def _start(self, retry: Retry) -> str:
        workflow = retry.continuation.plan.name
        give_up = time.monotonic() + (0 if workflow in self._stuck else ROOM_SECONDS)
        while True:
            try:
                run_id, _ = retrying.start(self._store, retry, despite_pause=self._despite_pause)
            except Refused as refusal:
                if refusal.reason != "busy" or isinstance(refusal, RedisFull):
                    raise
                if time.monotonic() >= give_up:
                    self._stuck.add(workflow)
                    raise
                time.sleep(0.05)
            else:
                self._stuck.discard(workflow)
                return run_id
