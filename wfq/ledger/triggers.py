"""The clock's lease, and each time trigger's cursor."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from wfq.ledger.members import Member
from wfq.ledger.store import Store, text_fields
from wfq.model.triggers import Overlap, TimeTrigger

PAGE = 500


@dataclass(frozen=True)
class DueTrigger:
    id: str
    workflow: str
    trigger: TimeTrigger
    cursor: int
    due: int
    removed_at: int | None
    changed_at: int = 0  # when a deployment last changed it while it was not due
    key_rule: str = ""  # its workflow's


@dataclass(frozen=True)
class Offer:
    place: str
    type: str
    key: str
    at: int
    expires: int | None
    overlap: Overlap = "supersede"
    input: str = "{}"  # the run's, as JSON
    into_digest: str = ""  # Triggers with the same `into` are one another's previous runs.
    extra_room: int = 0  # in its place's queue, for catch-up
    slot_key: str = ""


@dataclass(frozen=True)
class SkipRange:
    reason: str
    first: str  # occurrence keys
    last: str
    count: int


@dataclass(frozen=True)
class Advance:
    """A move of one trigger's cursor, valid only if the trigger is still as it was read."""

    id: str
    cursor: int
    due: int
    to: int
    next: int | None
    offers: list[Offer]  # oldest first
    skips: list[SkipRange]


def hold_clock(store: Store, clock: Member) -> tuple[bool, int, int]:
    """Whether this is the active clock, Redis's time, and the beat."""
    active, now, beat = store.run("hold_clock", clock.name, clock.details, clock.incarnation)
    return bool(active), now, beat


def due(store: Store, now: int) -> list[DueTrigger]:
    """Up to a page of the triggers that are due. The others cost nothing."""
    page = ("ZRANGEBYSCORE", store.key("due"), "-inf", now, "WITHSCORES", "LIMIT", 0, PAGE)
    times = text_fields(store.call(*page))
    fields = ("workflow", "trigger", "cursor", "removed_at", "changed_at", "key_rule")
    replies = store.call_each(("HMGET", store.key("trigger", name), *fields) for name in times)
    return [
        DueTrigger(
            name,
            workflow.decode(),
            TimeTrigger(**json.loads(trigger)),
            int(cursor),
            int(float(times[name])),
            removed and int(removed),
            int(changed or 0),
            (rule or b"").decode(),
        )
        for name, (workflow, trigger, cursor, removed, changed, rule) in zip(
            times, replies, strict=True
        )
        if workflow
    ]


def next_due(store: Store) -> int | None:
    first = store.call("ZRANGE", store.key("due"), 0, 0, "WITHSCORES")
    return int(float(first[1])) if first else None


def advance(store: Store, clock: Member, advances: Sequence[Advance]) -> bool:
    """False if this is no longer the active clock."""
    moves = json.dumps(advances, default=_without_nulls)
    return bool(store.run("advance_triggers", clock.incarnation, moves))


def _without_nulls(record: object) -> dict[str, object]:
    """Lua takes JSON's null for true."""
    return {name: value for name, value in vars(record).items() if value is not None}
