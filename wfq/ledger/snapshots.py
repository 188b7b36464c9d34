"""The inventory's daily snapshots, as JSON by their date."""

from wfq.ledger.store import Store, fields_of

KEPT = 400


def every(store: Store) -> list[bytes]:
    """Oldest first."""
    stored = fields_of(store.call("HGETALL", store.key("snapshots")))
    return [stored[date] for date in sorted(stored)]


def has(store: Store, date: str) -> bool:
    return bool(store.call("HEXISTS", store.key("snapshots"), date))


def add(store: Store, date: str, snapshot: bytes) -> None:
    """A day's first stays."""
    key = store.key("snapshots")
    store.call("HSETNX", key, date, snapshot)
    if oldest := sorted(store.call("HKEYS", key))[:-KEPT]:
        store.call("HDEL", key, *oldest)
