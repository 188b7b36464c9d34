"""The ledger in Redis: one line for each ended run, in the order in which they ended."""

import json
from collections.abc import Iterator, Sequence

from wfq.ledger.store import Reply, Store, time_of
from wfq.model.effects import LedgerLine

_PAGE = 200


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
    index = store.key("ledger", workflow)
    for end in range(store.call("LLEN", index), 0, -_PAGE):
        page = store.call("LRANGE", index, max(0, end - _PAGE), end - 1)
        entries = [entry for entry in reversed(page) if time_of(entry) >= since]
        replies = store.call_each(("XRANGE", store.key("ledger"), e, e) for e in entries)
        yield from map(_line, replies)
        if len(entries) < len(page):
            return


def after(store: Store, entry: bytes, block_ms: int) -> list[tuple[bytes, bytes]]:
    """The next lines as they are stored, each with its place, waiting up to `block_ms` for any."""
    read = ("XREAD", "COUNT", _PAGE, "BLOCK", block_ms, "STREAMS", store.key("ledger"), entry)
    streams = store.call(*read)
    return [(entry, fields[1]) for entry, fields in streams[0][1]] if streams else []


def _line(entries: Reply) -> LedgerLine:
    line: LedgerLine = json.loads(entries[0][1][1])
    return line
