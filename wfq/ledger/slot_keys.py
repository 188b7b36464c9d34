"""Slots that are counted by key. `lua/shared/slot_keys.lua` has the index."""

import json
import time
from collections.abc import Collection
from dataclasses import dataclass

from wfq.ledger.deployments import partition_of
from wfq.ledger.store import Store
from wfq.model.slot_keys import key_by

_LONGEST_PASS_SECONDS = 0.25  # Other workflows' events wait meanwhile.


@dataclass(frozen=True)
class KeyStanding:
    rekeying: bool  # If so, nothing else is known.
    free_in_all: int
    free: int
    limit: int
    waiting: int
    holder: str  # a run that has one of the key's slots, if any does

    @property
    def awaited(self) -> str:
        """What a run in the key's line waits for, in words."""
        if self.rekeying:
            return "the coordinator to sort its workflow's runs by the deployed concurrency_key"
        if self.free > self.waiting and self.free_in_all <= 0:
            return "a free slot: other keys have all that keyed_runs in [ceilings] allows"
        held = f"run {self.holder[:8]} has one" if self.holder else "none is taken"
        return (
            f"a free slot of its concurrency_key: it is number {self.waiting + 1} in that key's "
            f"line, max_concurrent_runs is {self.limit}, and {held}"
        )


def standing(store: Store, workflow: str, *, run: str = "", key: str = "") -> KeyStanding | None:
    """None if it has no key. For a run, `waiting` counts those ahead of it."""
    if not (reply := store.run("read_slot_key", workflow, run, key)):
        return None
    rekeying, free_in_all, free, limit, waiting, holder = reply
    return KeyStanding(bool(rekeying), free_in_all, free, limit, waiting, holder.decode())


def rekey(store: Store, partitions: Collection[int]) -> None:
    """Work out the keys of live runs that were accepted under another rule, or some of them."""
    left = [name for name in store.names("rekeying") if partition_of(name) in partitions]
    until = time.monotonic() + _LONGEST_PASS_SECONDS
    while left and time.monotonic() < until:
        left = [name for name in left if not _key_some(store, name)]


def _key_some(store: Store, workflow: str) -> bool:
    rule, *found = store.run("read_unkeyed", workflow)
    found[1::2] = [key_by(rule.decode(), json.loads(value)) for value in found[1::2]]
    return bool(store.run("key_runs", workflow, *found))
