"""The deployed schedules: each time trigger with its id, its pause and how far the clock is."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import NamedTuple

from wfq.ledger.store import Store, text_fields
from wfq.model.plan import Plan
from wfq.model.triggers import TimeTrigger, identity_of


class Schedule(NamedTuple):
    id: str  # empty for one that only a file has
    workflow: str
    identity: str
    type: str
    encoded: str  # A list decodes only the triggers on its page.
    disabled: bool  # by its own `enabled: false`
    paused: bool = False
    workflow_paused: bool = False
    due: int | None = None
    cursor: int | None = None  # only while it is due

    @property
    def trigger(self) -> TimeTrigger:
        return TimeTrigger(**json.loads(self.encoded))


def entries_of(plan: Plan) -> list[dict[str, object]]:
    """What a deploy installs."""
    return [
        {
            "identity": identity_of(trigger),
            "type": trigger.type,
            "trigger": encode(trigger),
            "disabled": trigger in plan.disabled_triggers,
        }
        for trigger in (*plan.triggers, *plan.disabled_triggers)
    ]


def encode(trigger: TimeTrigger) -> str:
    usual = vars(TimeTrigger(trigger.type)) | {"type": None}
    return json.dumps({k: v for k, v in asdict(trigger).items() if v != usual[k]})


def every(store: Store) -> list[Schedule]:
    """A page at a time, so that Redis is never kept long."""
    found: dict[str, Schedule] = {}
    cursor = None
    while cursor != b"0":
        cursor, rows = store.run("read_schedules", "page", cursor or 0)
        found |= {schedule.id: schedule for schedule in _decoded(rows)}
    return list(found.values())


def of_workflow(store: Store, workflow: str) -> list[Schedule]:
    return list(_decoded(store.run("read_schedules", "workflow", workflow)[1]))


def find(store: Store, id: str) -> Schedule | None:
    return next(_decoded(store.run("read_schedules", "id", id)[1]), None)


def set_paused(store: Store, id: str, paused: bool) -> None:
    store.run("pause_schedule", id, int(paused))


def paused(store: Store) -> list[Schedule]:
    return sorted((each for each in every(store) if each.paused), key=lambda each: each.workflow)


def is_fleet_paused(store: Store) -> bool:
    return bool(store.call("HEXISTS", store.key("meta"), "paused"))


def edits_of(store: Store, workflow: str) -> str | None:
    """What was done to its schedules since it was last deployed from a file, as JSON."""
    found = store.call("HGET", store.key("schedule-edits"), workflow)
    return found.decode() if found else None


def edits(store: Store) -> dict[str, str]:
    """The same, for every workflow that has any."""
    return text_fields(store.call("HGETALL", store.key("schedule-edits")))


def _decoded(rows: bytes) -> Iterator[Schedule]:
    for workflow, entry, *standing in json.loads(rows):
        trigger = entry["identity"], entry["type"], entry["trigger"], entry["disabled"]
        yield Schedule._make((entry["id"], workflow, *trigger, entry["paused"], *standing))
