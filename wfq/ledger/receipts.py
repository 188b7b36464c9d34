"""How delivery stands, for each alert and at each destination."""

from collections.abc import Iterator
from itertools import islice
from typing import TypedDict

from wfq.ledger import alerters, deliveries, members
from wfq.ledger.lines import order_of
from wfq.ledger.notices import AlertRow, alert_row
from wfq.ledger.store import Store, text_fields, time_of
from wfq.model.times import format_instant

_MOST_COUNTED = 20_000  # unread alerts, which pile up only where no service has the URL


class Receipt(AlertRow):
    delivered_to: list[str]
    waiting_for: list[str]


class DestinationRow(TypedDict):
    """`senders` and `lacking` are the living services that have its URL, and that do not."""

    destination: str
    severity: str  # the least that it gets, or "heartbeat"
    waiting: int
    delivered_at: str | None
    failure: str | None  # of the last try, if that failed
    failed_at: str | None
    senders: list[str]
    lacking: list[str]


def alerts(store: Store, since: int = 0) -> Iterator[Receipt]:
    """Newest first. A destination has had all that was meant for it, up to its last message."""
    settings = alerters.settings_in_force(store)
    states = {
        settings.name_of(name): text_fields(store.call("HGETALL", store.key("destination", name)))
        for name in settings.destinations()
    }
    for entry, flat in store.backwards("alerts", since):
        alert, place = text_fields(flat), order_of(entry)
        start = f"since:{deliveries.routed_as(alert)}"
        sent = {
            name: place <= order_of(state.get("delivered_to", "0-0"))
            for name, state in states.items()
            if start in state and place > order_of(state[start])
        }
        yield {
            **alert_row(time_of(entry), alert),
            "delivered_to": [name for name in sent if sent[name]],
            "waiting_for": [name for name in sent if not sent[name]],
        }


def destinations(store: Store) -> list[DestinationRow]:
    """Each deployed destination, and last the heartbeat's URL."""
    settings, services = alerters.settings_in_force(store), delivering_services(store)
    places = [
        (n, least, store.key("destination", n)) for n, least in settings.destinations().items()
    ]
    if settings.heartbeat:
        places.append((settings.heartbeat, "heartbeat", store.key("heartbeat")))
    rows: list[DestinationRow] = []
    for name, least, key in places:
        state = text_fields(store.call("HGETALL", key))
        unread = deliveries.after(store, state["cursor"]) if "cursor" in state else iter(())
        wanted = (deliveries.is_for(alert, least) for *_, alert in islice(unread, _MOST_COUNTED))
        rows.append(
            {
                "destination": settings.name_of(name),
                "severity": least,
                "waiting": int(state.get("waiting", 0)) + sum(wanted),
                "delivered_at": _instant(state.get("delivered_at")),
                "failure": state.get("failure") or None,
                "failed_at": _instant(state.get("failed_at")),
                "senders": [who for who, has in services if has.get(name)],
                "lacking": [who for who, has in services if has.get(name) is False],
            }
        )
    return rows


def delivering_services(store: Store) -> list[tuple[str, dict[str, bool]]]:
    """Each living coordinator and clock, and whether it has each URL that it has heard of."""
    has = {(each.host, each.pid): each.has for each in alerters.present(store)}
    return [
        (f"{member.role} on {member.host}", has.get((member.host, member.pid), {}))
        for member in (*members.living(store, "coordinator"), *members.living(store, "clock"))
    ]


def _instant(stored: str | None) -> str | None:
    return format_instant(int(stored)) if stored else None
