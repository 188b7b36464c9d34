"""Lists of runs. A page is its rows, and the cursor from which the next one is read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from wfq.client.fleet import row_of, with_holds
from wfq.ledger import deployments, lines, run_pages, runs
from wfq.ledger.runs import LiveRun
from wfq.ledger.store import Store
from wfq.model.effects import LedgerLine
from wfq.model.times import format_instant

Page = tuple[list[Any], str | None]

_MOST_READ = 2000  # lines for one page, so that a filter that matches little costs little
_LEAST_READ = 100


@dataclass(frozen=True)
class Asked:
    workflow: str | None
    visible: Callable[[str], bool]
    cursor: str | None
    limit: int


def ended(store: Store, asked: Asked, status: str | None, since: int) -> Page:
    """Newest first. A page may be short, or empty, and still have one after it."""
    rows: list[Any] = []
    cursor, size = asked.cursor, max(asked.limit + 1, _LEAST_READ)
    for _ in range(_MOST_READ // size):
        found = list(run_pages.ended(store, asked.workflow, cursor, since, size))
        for entry, line in found:
            if line and asked.visible(line["workflow"]) and status in (None, line["status"]):
                if len(rows) == asked.limit:
                    return rows, cursor
                rows.append(line)
            cursor = entry
        if len(found) < size:
            return rows, None
    return rows, cursor


def live(store: Store, asked: Asked, state: Literal["active", "queued"]) -> Page:
    """Oldest first."""
    names = [asked.workflow] if asked.workflow else deployments.known_workflows(store)
    time, _, run_id = (asked.cursor or "0").partition("-")
    read = run_pages.active if state == "active" else run_pages.queued
    places = read(store, list(filter(asked.visible, names)), (int(time), run_id), asked.limit + 1)
    shown = places[: asked.limit]
    cursor = "{}-{}".format(*shown[-1]) if len(places) > asked.limit else None
    rows = list(map(_row, run_pages.runs_at(store, shown)))
    return with_holds(store, rows) if state == "queued" else rows, cursor


def _row(run: LiveRun) -> dict[str, object]:
    return row_of(run) | {
        "start_at": run.start_at and format_instant(run.start_at),
        "parent_run_id": run.origin.parent_run,
    }


def by_key(store: Store, workflow: str | None, key: str) -> tuple[list[LedgerLine], list[str]]:
    """The lines of those that have ended, newest first, and the ids of those that have not."""
    ids = runs.with_key(store, [workflow] if workflow else deployments.known_workflows(store), key)
    live = runs.live_among(store, ids) if ids else set()
    ended = filter(None, (lines.line_of(store, each) for each in ids if each not in live))
    return sorted(ended, key=lambda line: line["finished_at"], reverse=True), sorted(live)
