"""The ledger in Redis: one line for each ended run, in the order in which they ended."""

import heapq
import json
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from wfq.ledger.store import Reply, Store, time_of
from wfq.model.effects import LedgerLine

_PAGE = 200


class Entry(NamedTuple):
    place: bytes
    line: bytes
    taken_in: str | None  # the run's id, if the line came from a file


def entries_of(store: Store, run_ids: Sequence[str]) -> list[bytes | None]:
    """Each run's place in the ledger, or None if it has not ended."""
    return list(store.call("HMGET", store.key("ledger-ids"), *run_ids))


def line_of(store: Store, run_id: str) -> LedgerLine | None:
    [entry] = entries_of(store, [run_id])
    return _line(store.call("XRANGE", store.key("ledger"), entry, entry)) if entry else None


def newest_first(store: Store, workflow: str | None = None, since: int = 0) -> Iterator[LedgerLine]:
    if workflow is None:
        yield from (json.loads(row["line"]) for _, row in store.newest_first("ledger", since))
        return
    scopes = store.call("HGET", store.key("workflow", workflow), "scopes") or workflow.encode()
    indexes = [_index(store, scope) for scope in scopes.decode().split()]
    entries = heapq.merge(*indexes, key=lambda e: tuple(map(int, e.split(b"-"))), reverse=True)
    recent = takewhile(lambda entry: time_of(entry) >= since, entries)
    while page := list(islice(recent, _PAGE)):
        yield from map(_line, store.call_each(("XRANGE", store.key("ledger"), e, e) for e in page))


def after(store: Store, entry: bytes, block_ms: int) -> list[Entry]:
    """The next lines as they are stored, waiting up to `block_ms` for any."""
    read = ("XREAD", "COUNT", _PAGE, "BLOCK", block_ms, "STREAMS", store.key("ledger"), entry)
    streams = store.call(*read)
    return [
        Entry(place, fields[1], fields[3].decode() if fields[2:] else None)
        for place, fields in (streams[0][1] if streams else ())
    ]


def own_entries_of(store: Store, run_ids: Sequence[str]) -> list[bytes]:
    """The places of those runs that this fleet made, leaving out any that it took in."""
    taken_in = store.call("SMISMEMBER", store.key("taken-in"), *run_ids)
    places = zip(entries_of(store, run_ids), taken_in, strict=True)
    return [place for place, foreign in places if place and not foreign]


def _index(store: Store, scope: str) -> Iterator[bytes]:
    index = store.key("ledger", scope)
    for end in range(store.call("LLEN", index), 0, -_PAGE):
        yield from reversed(store.call("LRANGE", index, max(0, end - _PAGE), end - 1))


def _line(entries: Reply) -> LedgerLine:
    line: LedgerLine = json.loads(entries[0][1][1])
    return line
