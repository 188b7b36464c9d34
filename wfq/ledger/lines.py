"""The ledger in Redis: one line for each ended run, in the order in which they ended.

Any line may be pruned between two reads, so a reader passes over an index entry that leads nowhere.
"""

import heapq
import json
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice

from wfq.ledger.store import Reply, Store, fields_of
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
    indexes = [f"ledger:{scope}" for scope in scopes_of(store, workflow)]
    return _paged_lines(store, (entry for entry, _ in _merged(store, indexes, since)))


def with_status(
    store: Store, statuses: Collection[str], workflow: str | None = None, since: int = 0
) -> Iterator[LedgerLine]:
    """Newest first. Unless successes are wanted, only those not yet indexed are read."""
    if "succeeded" in statuses:
        found = newest_first(store, workflow, since)
    else:
        found = _unsuccessful(store, statuses, workflow, since)
    return (line for line in found if line["status"] in statuses)


def order_of(entry: bytes | str) -> tuple[int, int]:
    """An entry's time, and its number within that millisecond."""
    time, number = (entry if isinstance(entry, str) else entry.decode()).split("-")
    return int(time), int(number)


def _unsuccessful(
    store: Store, statuses: Collection[str], workflow: str | None, since: int
) -> Iterator[LedgerLine]:
    indexed = (store.call("HGET", store.key("ledger-state"), "indexed") or b"0-0").decode()
    scopes = workflow and {scope.encode() for scope in scopes_of(store, workflow)}
    oldest = since if since > order_of(indexed)[0] else f"({indexed}"
    for _, fields in store.backwards("ledger", oldest):
        if not scopes or fields_of(fields)["scope"] in scopes:
            yield json.loads(fields[1])
    older = _merged(store, [f"ledger-by:{status}" for status in statuses], since, indexed)
    yield from _paged_lines(store, (e for e, (_, scope) in older if not scopes or scope in scopes))


def _merged(
    store: Store, streams: Sequence[str], oldest: int | str, newest: str = "+"
) -> Iterator[Reply]:
    """The entries of them all, each with its fields, newest first."""
    each = (store.backwards(stream, oldest, newest) for stream in streams)
    return heapq.merge(*each, key=lambda entry: order_of(entry[0]), reverse=True)


def _paged_lines(store: Store, entries: Iterator[bytes]) -> Iterator[LedgerLine]:
    while page := list(islice(entries, _PAGE)):
        yield from _lines_at(store, page)


def _lines_at(store: Store, entries: Sequence[bytes]) -> Iterator[LedgerLine]:
    for found in store.call_each(("XRANGE", store.key("ledger"), e, e) for e in entries):
        yield from (json.loads(fields[1]) for _, fields in found)
