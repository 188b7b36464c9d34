"""Runs' histories, for readers that follow many runs at once. An entry holds no value."""

import json
from collections.abc import Sequence

from wfq.ledger import lines, records, runs
from wfq.ledger.store import Command, Store, pages
from wfq.model.history import Entry
from wfq.model.runs import RunState

ENDED = -1

_PAGE = 500


def marks(store: Store, run_ids: Sequence[str]) -> dict[str, int]:
    """The length of each run's history, or ENDED."""
    found = (mark for page in pages(run_ids, _PAGE) for mark in store.run("read_marks", *page))
    return dict(zip(run_ids, found, strict=True))


def entries(store: Store, run_id: str, start: int) -> list[Entry]:
    return list(map(json.loads, store.call("LRANGE", store.key("history", run_id), start, -1)))


def recorded(store: Store, run_id: str) -> tuple[RunState, list[Entry]] | None:
    """A run's state and its whole history, as of one moment. None once its values are gone."""
    reads: list[Command] = [
        ("HGETALL", store.key("run", run_id)),
        ("LRANGE", store.key("history", run_id), 0, -1),
    ]
    state, history = store.call_each(reads, atomic=True)
    if (stored := records.stored_run(state)) is None:
        return None
    return records.decode_run(run_id, stored), list(map(json.loads, history))


def workflow_of(store: Store, run_id: str) -> str:
    """The name that the run was started under. Raises UnknownRun."""
    if origin := runs.origin_of(store, run_id):
        return origin.workflow
    if line := lines.line_of(store, run_id):
        return line["workflow"]
    raise runs.gone(store, run_id)
