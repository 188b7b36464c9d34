"""The ledger in Redis: one line for each ended run, in the order in which they ended.

Any line may be pruned between two reads, so a reader passes over an index entry that leads nowhere.
"""

import heapq
import json
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from wfq.ledger.store import Store, fields_of
from wfq.model.effects import LedgerLine

_PAGE = 200


def entries_of(store: Store, run_ids: Sequence[str]) -> list[bytes | None]:
    """Each run's place in the ledger, or None if it has not ended or has been pruned."""
    return list(store.call("HMGET", store.key("ledger-ids"), *run_ids))


def own_entries_of(store: Store, run_ids: Sequence[str]) -> list[bytes]:
    """The places of those runs that ended here, leaving out any that was taken in from a file."""
    reads = (("XRANGE", store.key("ledger"), e, e) for e in entries_of(store, run_ids) if e)
    found = chain.from_iterable(store.call_each(reads))
    return [entry for entry, fields in found if "taken_in" not in fields_of(fields)]


def line_of(store: Store, run_id: str) -> LedgerLine | None:
    return next(lines_of(store, [run_id]), None)


def lines_of(store: Store, run_ids: Sequence[str]) -> Iterator[LedgerLine]:
    """Of those runs that have one."""
    return _lines_at(store, list(filter(None, entries_of(store, run_ids))))


def scope_of(store: Store, run_id: str) -> str | None:
    """The name that an ended run is filed under. A rename hands it on with the workflow."""
    [entry] = entries_of(store, [run_id])
    found = entry and store.call("XRANGE", store.key("ledger"), entry, entry)
    return fields_of(found[0][1])["scope"].decode() if found else None


def scopes_of(store: Store, workflow: str) -> list[str]:
    scopes = store.call("HGET", store.key("workflow", workflow), "scopes") or workflow.encode()
    return list(dict.fromkeys(scopes.decode().split()))


def newest_first(store: Store, workflow: str | None = None, since: int = 0) -> Iterator[LedgerLine]:
    if workflow is None:
        return (json.loads(fields[1]) for _, fields in store.backwards("ledger", since))
    indexes = (store.backwards(f"ledger:{scope}", since) for scope in scopes_of(store, workflow))
    each = ((entry for entry, _ in index) for index in indexes)
    return _paged_lines(store, heapq.merge(*each, key=order_of, reverse=True))


def order_of(entry: bytes | str) -> tuple[int, int]:
    """An entry's time, and its number within that millisecond."""
    time, number = (entry if isinstance(entry, str) else entry.decode()).split("-")
    return int(time), int(number)


def _paged_lines(store: Store, entries: Iterator[bytes]) -> Iterator[LedgerLine]:
    while page := list(islice(entries, _PAGE)):
        yield from _lines_at(store, page)


def _lines_at(store: Store, entries: Sequence[bytes]) -> Iterator[LedgerLine]:
    for found in store.call_each(("XRANGE", store.key("ledger"), e, e) for e in entries):
        yield from (json.loads(fields[1]) for _, fields in found)
