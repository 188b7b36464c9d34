"""The principal's time zone, and when it was changed."""

from wfq.ledger.store import Store
from wfq.model.triggers import ZoneChange


def changes(store: Store) -> list[ZoneChange]:
    """Oldest first, so the last is in force. Empty until a zone is set."""
    entries = (
        entry.decode().split() for entry in store.call("LRANGE", store.key("timezones"), 0, -1)
    )
    return [ZoneChange(int(at), zone) for at, zone in entries]


def change(store: Store, zone: str) -> None:
    store.run("set_timezone", zone)


def followers(store: Store) -> list[str]:
    """The deployed workflows that have a schedule in the principal's zone."""
    return sorted({each.partition(":")[0] for each in store.names("principal-triggers")})
