"""How each named limit stands."""

from typing import TypedDict

from wfq.ledger import limits
from wfq.ledger.store import Store


class LimitRow(TypedDict):
    name: str
    concurrency: int | None
    rate: str | None
    running: int
    waiting: int
    waited_ms: int  # by the step that is next


def listing(store: Store) -> list[LimitRow]:
    """A step that no live worker could take waits in its queue, and is not counted here."""
    if not (known := limits.in_force(store)):
        return []
    now, lines = store.now(), [line for line in limits.lines(store) if line.has_worker]
    rows = []
    for name, running in zip(known, limits.places_taken(store, list(known), now), strict=True):
        own = [line for line in lines if name in line.limits]
        rows.append(
            LimitRow(
                name=name,
                concurrency=known[name].concurrency,
                rate=known[name].rate,
                running=running,
                waiting=sum(line.waiting for line in own),
                waited_ms=now - min([now, *(line.since for line in own if line.since)]),
            )
        )
    return rows
