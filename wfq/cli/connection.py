"""From a command line to its fleet."""

from argparse import Namespace

from wfq.ledger.store import Store
from wfq.local.address import Address, find_fleet, require_fleet
from wfq.model.settings import Settings


def connect(args: Namespace) -> Store:
    return open_store(require_fleet(Settings.read(args.dir)))


def find_store(settings: Settings) -> Store | None:
    """None if the home has no fleet."""
    return open_store(address) if (address := find_fleet(settings)) else None


def open_store(address: Address) -> Store:
    store = Store(address.redis_url, address.prefix)
    store.check_format()
    return store
