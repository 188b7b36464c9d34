"""Live runs, a page at a time. A cursor is a place in the order, so it outlives its run."""

import heapq
from collections.abc import Sequence

from wfq.ledger import runs
from wfq.ledger.runs import LiveRun
from wfq.ledger.store import Store

Place = tuple[int, str]


def active(store: Store, workflows: Sequence[str], after: Place, limit: int) -> list[Place]:
    """Runs that hold a slot or need none, as they were accepted."""
    found, _ = runs.live(store, workflows, 1)
    places = ((run.accepted_at, run.id) for run in found)
    return heapq.nsmallest(limit, (place for place in places if place > after))


def queued(store: Store, workflows: Sequence[str], after: Place, limit: int) -> list[Place]:
    """Runs that wait for a slot, as they stand in line."""
    spans = ((after[0], after[0]), (f"({after[0]}", "+inf", "LIMIT", 0, limit))
    replies = store.call_each(
        ("ZRANGEBYSCORE", store.key("queued", name), *span, "WITHSCORES")
        for name in workflows
        for span in spans
    )
    places = (
        (int(float(score)), run_id.decode())
        for reply in replies
        for run_id, score in zip(reply[::2], reply[1::2], strict=True)
    )
    return heapq.nsmallest(limit, (place for place in places if place > after))


def runs_at(store: Store, places: Sequence[Place]) -> list[LiveRun]:
    now = store.now()
    return runs.describe(store, {run.encode(): runs.yet_to_come(at, now) for at, run in places})
