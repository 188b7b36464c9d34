"""Removing the copies that nobody needs, one shard at a time. Any number may do it at once."""

import random
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import chain

from wfq.steps.artifacts.shelf import UNTIL, Shelf
from wfq.steps.artifacts.store import ArtifactStore, Copy

_ABANDONED_SECONDS = 24 * 3600  # since the last write to an unfinished upload
_TIDY_EVERY_SECONDS = 600
_TIDY_FOR_SECONDS = 0.25

_tidied: dict[object, float] = {}


def sweep_shard(
    store: ArtifactStore,
    shard: str,
    now: float,
    needs: Callable[[Collection[str]], Mapping[str, bool]] = lambda _: {},
    unknown_seconds: float = float("inf"),
) -> Iterator[Copy]:
    """Gives each copy that it has removed.

    `needs` says which runs still need their files, and leaves out unknown ones.
    """
    copies = list(store.copies(shard))
    needed = needs({copy.owner for copy in copies if not copy.owner.startswith(UNTIL)})

    def has_expired(copy: Copy) -> bool:
        age = now - copy.written_at
        if not copy.is_whole:
            return age > _ABANDONED_SECONDS
        if copy.owner.startswith(UNTIL):
            return now > int(copy.owner.removeprefix(UNTIL))
        return not needed.get(copy.owner, age <= unknown_seconds)

    for copy in filter(has_expired, copies):
        store.remove(copy.path)
        yield copy


def tidy(store: ArtifactStore, shelf: Shelf) -> None:
    """With no fleet there is no service to sweep, so a step that stores files does a little."""
    place, began = (shelf.settings, shelf.folder), time.monotonic()
    if began < _tidied.get(place, began):
        return
    shards = store.shards()
    for shard in random.sample(shards, len(shards)):
        for _ in chain(sweep_shard(store, shard, time.time()), [None]):
            if time.monotonic() > began + _TIDY_FOR_SECONDS:
                return
    _tidied[place] = began + _TIDY_EVERY_SECONDS
