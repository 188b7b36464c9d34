"""The summary of each day. `python -m` on this module records today's."""

from contextlib import suppress
from dataclasses import dataclass

import msgspec

from wfq.inventory.stocktaker import Stocktaker
from wfq.inventory.summary import Inventory, Summary
from wfq.ledger import snapshots
from wfq.ledger.store import Store
from wfq.model.settings import Settings

_FORMAT = 1


@dataclass(frozen=True)
class Snapshot:
    format: int
    date: str  # in UTC
    at: str
    has_home: bool
    summary: Summary


def series(store: Store) -> list[Snapshot]:
    """Oldest first, leaving out any that this release cannot read."""
    found = []
    for text in snapshots.every(store):
        with suppress(msgspec.DecodeError):
            found.append(msgspec.json.decode(text, type=Snapshot))
    return [each for each in found if each.format <= _FORMAT]


def snapshot_of(found: Inventory) -> Snapshot:
    return Snapshot(_FORMAT, found.at[:10], found.at, found.has_home, found.summary)


def record(store: Store, settings: Settings) -> None:
    snapshot = snapshot_of(Stocktaker(store, settings).take())
    snapshots.add(store, snapshot.date, msgspec.json.encode(snapshot))


if __name__ == "__main__":
    here = Settings.read()
    record(Store(here.redis_url or "", here.prefix), here)
