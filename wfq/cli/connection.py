"""From a command line to its fleet."""

from argparse import Namespace

from wfq.ledger.store import Store
from wfq.local.address import Address, require_fleet
from wfq.model.settings import Settings


def connect(args: Namespace) -> Store:
    return open_store(require_fleet(Settings.read(args.dir)))


def open_store(address: Address) -> Store:
    store = Store(address.redis_url, address.prefix)
    store.check_format()
    return store
