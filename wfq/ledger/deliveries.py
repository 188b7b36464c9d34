"""How far each destination has got through the alerts.

One alerter at a time holds a destination. Its cursor moves only in the write that stores what was
read past, as a digest still to be sent or as sent. So a crash repeats a message and loses none.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from wfq.ledger.store import Store, text_fields, time_of
from wfq.model.severities import reaches

_PAGE = 500


@dataclass(frozen=True)
class Hold:
    now: int
    retry_at: int
    trimmed: int  # alerts that retention took before they were read
    cursor: str
    passed: int  # how many alerts the cursor has behind it, counted from the stream's first
    failures: int
    digest: str
    storm: str


def take(store: Store, destination: str, token: str) -> Hold | None:
    if not (reply := store.run("take_destination", destination, token)):
        return None
    now, retry_at, trimmed, flat = reply
    state = text_fields(flat)
    return Hold(
        now=now,
        retry_at=retry_at,
        trimmed=trimmed,
        cursor=state["cursor"],
        passed=int(state["passed"]) + trimmed,
        failures=int(state.get("failures", 0)),
        digest=state.get("digest", ""),
        storm=state.get("storm", ""),
    )


def settle(
    store: Store, destination: str, token: str, state: Mapping[str, str | int], complaint: str = ""
) -> None:
    pairs = (word for pair in state.items() for word in pair)
    store.run("settle_destination", destination, token, complaint, *pairs)


def after(store: Store, cursor: str) -> Iterator[tuple[str, int, dict[str, str]]]:
    """The id, time and fields of each alert past the cursor, read a page at a time."""
    while page := store.call("XRANGE", store.key("alerts"), f"({cursor}", "+", "COUNT", _PAGE):
        for entry, flat in page:
            cursor = entry.decode()
            yield cursor, time_of(entry), text_fields(flat)
        if len(page) < _PAGE:
            return


def routed_as(alert: Mapping[str, str]) -> str:
    """Whoever was told that a worker went is told that it is back."""
    return "high" if alert["kind"] == "worker_back" else alert["severity"]


def is_for(alert: Mapping[str, str], least: str) -> bool:
    """`redis_unreachable` is only the record of a message that went out directly."""
    return reaches(routed_as(alert), least) and alert["kind"] != "redis_unreachable"


def end_backoff(store: Store, destination: str) -> None:
    store.call("HDEL", store.key("destination", destination), "retry_at")
