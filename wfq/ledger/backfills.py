"""What a backfill asks before it starts a run."""

from collections.abc import Sequence

from wfq.ledger import deployments, slot_keys
from wfq.ledger.store import Store, pages, text_fields

_PAGE = 500


def unused_keys(store: Store, workflow: str, keys: Sequence[str]) -> set[str]:
    found = (store.run("read_unused_keys", workflow, *page) for page in pages(keys, _PAGE))
    return {key.decode() for page in found for key in page}


def key_horizon(store: Store) -> tuple[int, int]:
    """The latest time at which a key that has expired may have been used, and its period."""
    now = store.now()
    earlier = text_fields(store.call("HGETALL", store.key("key-periods")))
    ends = {int(period): int(end) for period, end in earlier.items()}
    ends[deployments.setting(store, "retention.keys")] = now
    return max((min(end, now - period), period) for period, end in ends.items())


def crowd(store: Store, workflow: str, slot_key: str) -> tuple[int, int]:
    """How many of its runs, or of this key's, hold a slot, and how many wait for one."""
    if slot_key and (key := slot_keys.standing(store, workflow, key=slot_key)):
        return key.limit - key.free, key.waiting
    active = store.call("SCARD", store.key("active", workflow))
    # Delayed runs are in the queue too, under a later time.
    queued = store.call("ZCOUNT", store.key("queued", workflow), "-inf", (store.now() + 1) * 1000)
    return active, queued
