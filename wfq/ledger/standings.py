"""How every workflow stands on the fleet, at a cost that no number of runs changes."""

import json
from collections.abc import Mapping, Sequence

import msgspec

from wfq.ledger.store import Store

_PAGE = 200  # so that Redis is never kept long


class Standing(msgspec.Struct, frozen=True):
    name: str
    paused: bool  # by its own name
    all_paused: bool
    held: bool
    edited: bool  # its schedules, since it was last deployed from a file
    expected_from: int  # its newest schedule's deployment, or the end of a pause or a hold
    live: int  # runs under way or in line
    runs: int
    ended: int  # when its last run did, or 0
    lines: int  # in the ledger, which also has runs that were made elsewhere
    entries: str  # the newest in the ledger under each name that it has had
    status: str | None = None
    bundle: str | None = None
    renamed_to: str | None = None
    first_steps: str = "[]"
    has_paused_schedule: bool = False
    schedules: str = "[]"  # the time triggers that are not paused, as JSON
    due: int | None = None


class LastRun(msgspec.Struct, frozen=True):
    finished_at: str
    status: str
    run_id: str | None = None


def read(store: Store, names: Sequence[str]) -> tuple[int, list[Standing]]:
    """With Redis's time."""
    now, found = 0, []
    for start in range(0, len(names) or 1, _PAGE):
        now, rows = store.run("read_inventory", *names[start : start + _PAGE])
        found += msgspec.json.decode(rows, type=list[Standing])
    return now, found


def runs_at(store: Store, entries: Sequence[str]) -> dict[str, LastRun]:
    """By ledger entry, leaving out any that has been pruned."""
    found = store.call_each(("XRANGE", store.key("ledger"), each, each) for each in entries)
    return {
        entry: msgspec.json.decode(lines[0][1][1], type=LastRun)
        for entry, lines in zip(entries, found, strict=True)
        if lines
    }


def take_turn(store: Store, period: int) -> bool:
    """To look for late workflows. It lapses a little early, so its holder's next is not lost."""
    return bool(store.call("SET", store.key("late-turn"), 1, "NX", "PX", period * 9 // 10 + 1))


def note_late(store: Store, episodes: Mapping[str, str], patience: int) -> list[str]:
    """Of all that are late now, those that have been for this long and have had no alert."""
    return sorted(name.decode() for name in store.run("note_late", patience, json.dumps(episodes)))


def alert_late(store: Store, alerts: Sequence[tuple[str, str, str, str]]) -> None:
    """Each is a workflow, its episode, a severity and a message."""
    if alerts:
        store.run("alert_late", json.dumps(alerts))
