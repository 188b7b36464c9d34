"""What waits in the fleet, and for how long by Redis's clock. Times are in milliseconds."""

from dataclasses import dataclass
from itertools import islice

from wfq.ledger import limits, lines, notices
from wfq.ledger.deployments import PARTITIONS
from wfq.ledger.store import Store
from wfq.model.effects import LedgerLine
from wfq.model.runs import AttemptId
from wfq.model.times import SECOND

MOST_ALERTS = 2000

_MOST_READ = 50_000  # alerts, with those that only ask for an approval
_MOST_TIMERS = 200  # of each partition


@dataclass(frozen=True)
class Queue:
    name: str
    depth: int
    waited: int  # by the step that is next in line


@dataclass(frozen=True)
class Backlog:
    queues: list[Queue]
    now: int
    unheld_partitions: int
    inbox_events: int
    inbox_lag: int
    clock_lag: int  # of the trigger that has been due for longest
    all_paused: int
    alerts_ever: int  # less those that ask for an approval
    approvals_ever: int
    skip_rows_ever: int
    lines_ever: int


def read(store: Store) -> Backlog:
    queues, *figures = store.run("read_backlog", PARTITIONS)
    unserved = limits.awaiting_workers(store)
    found = [Queue(name.decode(), n + unserved[name.decode()], age) for name, n, age in queues]
    return Backlog(sorted(found, key=lambda queue: queue.name), *figures)


def unknown_attempts(store: Store, now: int) -> list[AttemptId]:
    """Attempts whose worker was lost. Each is judged at every beat, so its timer is always near."""
    soon = ("-inf", now + 2 * SECOND, "LIMIT", 0, _MOST_TIMERS)
    timers = store.call_each(
        ("ZRANGEBYSCORE", store.key("timers", number), *soon) for number in range(PARTITIONS)
    )
    names = [name.decode() for due in timers for name in due if name.startswith(b"attempt:")]
    states = store.call_each(("HGET", store.key(name), "state") for name in names)
    return [
        AttemptId.parse(name.removeprefix("attempt:"))
        for name, state in zip(names, states, strict=True)
        if state == b"unknown"
    ]


def alerted_lines(store: Store, since: int) -> tuple[list[LedgerLine], bool]:
    """The lines of runs that raised an alert, newest first, and whether these are all of them.

    Every run that goes wrong raises one, so this finds a rare failure without reading the ledger.
    """
    newest = notices.alerts(store, max(0, since))
    troubles = (a for a in islice(newest, _MOST_READ) if a["kind"] != "approval_needed")
    alerts = list(islice(troubles, MOST_ALERTS))
    run_ids = list(dict.fromkeys(a["run_id"] for a in alerts if a["run_id"]))
    ended = list(lines.lines_of(store, run_ids)) if run_ids else []
    return ended, next(newest, None) is None
