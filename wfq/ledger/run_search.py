"""Finding runs among many. Redis does the sifting, so only what matches is sent."""

import heapq
import json
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from wfq.ledger.lines import order_of
from wfq.ledger.run_pages import Place
from wfq.ledger.store import Store
from wfq.model.effects import LedgerLine

LONGEST_SEARCH_SECONDS = 0.6

_PAGE = 200


@dataclass(frozen=True)
class Found:
    lines: list[LedgerLine]
    cursor: str | None  # the entry to go on from, if there may be more
    gave_up: bool = False  # for lack of time


@dataclass(frozen=True)
class Live:
    active: list[Place]  # newest first
    with_queue: list[str]  # workflows
    queued: int


def ended(
    store: Store, workflows: Sequence[str] | None, status: str, before: str, since: int, limit: int
) -> Found:
    """Newest first. None stands for every workflow, and an empty status for any."""
    if workflows is not None and not workflows:
        return Found([], None)
    found: list[list[bytes]] = []
    until = time.monotonic() + LONGEST_SEARCH_SECONDS
    while True:
        wanted = limit + 1 - len(found)
        more, stop = store.run("find_lines", before, since, wanted, status, *workflows or ())
        found += more
        is_full = len(found) > limit
        if is_full or not stop or time.monotonic() > until:
            cursor = found[limit - 1][0] if is_full else stop
            lines = [json.loads(line) for _, line in found[:limit]]
            return Found(lines, cursor.decode() if cursor else None, bool(stop) and not is_full)
        before = stop.decode()


def with_status(
    store: Store, statuses: Collection[str], workflow: str | None = None, since: int = 0
) -> Iterator[LedgerLine]:
    """All of them, newest first, however long that takes."""
    names = [workflow] if workflow else []

    def having(status: str) -> Iterator[list[bytes]]:
        before = b""
        while before is not None:
            found, before = store.run("find_lines", before, since, _PAGE, status, *names)
            yield from found

    merged = heapq.merge(*map(having, statuses), key=lambda each: order_of(each[0]), reverse=True)
    return (json.loads(line) for _, line in merged)


def live(store: Store, workflows: Sequence[str]) -> Live:
    active, with_queue, queued = store.run("read_live_runs", *workflows)
    places = ((int(at), run_id) for at, run_id in (each.decode().split() for each in active))
    return Live(sorted(places, reverse=True), [name.decode() for name in with_queue], queued)


def starting_with(store: Store, prefix: str, limit: int) -> list[str]:
    start = b"[" + prefix.lower().encode(errors="replace")
    span = (start, start + b"\xff", "LIMIT", 0, limit)
    return [each.decode() for each in store.call("ZRANGEBYLEX", store.key("run-ids"), *span)]
