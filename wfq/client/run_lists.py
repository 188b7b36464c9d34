"""Lists of runs, a page at a time, of the workflows that a token reaches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from wfq.client.fleet import row_of, with_holds
from wfq.ledger import deployments, lines, run_pages, run_search, runs
from wfq.ledger.runs import LiveRun
from wfq.ledger.store import Store
from wfq.model.effects import LedgerLine
from wfq.model.times import format_instant
from wfq.model.tokens import Token


@dataclass(frozen=True)
class Asked:
    token: Token
    limit: int
    workflows: Sequence[str] | None = None  # or else all that the token reaches
    cursor: str = ""


def reached_by(store: Store, token: Token) -> list[str]:
    return list(filter(token.covers, deployments.known_workflows(store)))


def ended(store: Store, asked: Asked, status: str = "", since: int = 0) -> run_search.Found:
    """Newest first. A page may be short, or empty, and still have one after it."""
    token, names = asked.token, asked.workflows
    if names is None and token.namespace:
        names = reached_by(store, token)
    found = run_search.ended(store, names, status, asked.cursor, since, asked.limit)
    # A rename may have brought a workflow into the namespace, but not its earlier runs.
    return replace(found, lines=[line for line in found.lines if token.covers(line["workflow"])])


def live(
    store: Store, asked: Asked, state: Literal["active", "queued"]
) -> tuple[list[dict[str, object]], str | None]:
    """Oldest first, with the cursor of the next page."""
    names = asked.workflows or reached_by(store, asked.token)
    time, _, run_id = (asked.cursor or "0").partition("-")
    read = run_pages.active if state == "active" else run_pages.queued
    places = read(store, names, (int(time), run_id), asked.limit + 1)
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
