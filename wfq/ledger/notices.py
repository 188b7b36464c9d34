"""Alerts and skip rows: what the fleet writes down for a person to read."""

from collections.abc import Iterator
from typing import TypedDict

from wfq.ledger.store import Store
from wfq.model.times import format_instant


class AlertRow(TypedDict):
    at: str
    kind: str
    severity: str
    message: str
    workflow: str | None
    run_id: str | None


class SkipRow(TypedDict):
    """`count` occurrences, from `occurrence_key` to `last_key`, that did not become runs."""

    at: str
    workflow: str
    occurrence_key: str
    last_key: str
    count: int
    reason: str


def alerts(store: Store, since: int = 0) -> Iterator[AlertRow]:
    return (alert_row(at, row) for at, row in store.newest_first("alerts", since))


def alert_row(at: int, row: dict[str, str]) -> AlertRow:
    return {
        "at": format_instant(at),
        "kind": row["kind"],
        "severity": row["severity"],
        "message": row["message"],
        "workflow": row["workflow"] or None,
        "run_id": row["run_id"] or None,
    }


def skips(store: Store, since: int = 0) -> Iterator[SkipRow]:
    for at, row in store.newest_first("skips", since):
        yield {
            "at": format_instant(at),
            "workflow": row["workflow"],
            "occurrence_key": row["occurrence_key"],
            "last_key": row["last_key"],
            "count": int(row["count"]),
            "reason": row["reason"],
        }
