"""The seven types of trigger."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from wfq.definition.format.fields import Part, Text, WorkflowName, shaped

_Minutes = Annotated[int, Field(ge=1, le=525_600)]
_Label = Annotated[
    str,
    shaped(
        r"[A-Za-z0-9][A-Za-z0-9._:/-]{0,127}",
        "a name",
        "Use letters, digits and . _ - : /, as in content.received.",
    ),
]


class Trigger(Part):
    provides: ClassVar[tuple[str, ...]] = ("type", "occurrence_key", "run_id")

    type: str
    enabled: bool = True


class TimedTrigger(Trigger):
    provides = (*Trigger.provides, "scheduled_for")

    missed_run: Literal["skip", "once"] = "skip"
    grace_minutes: _Minutes | None = None


class ManualTrigger(Trigger):
    type: Literal["manual"]
    body: Literal["json", "url"] = "json"


class ScheduleTrigger(TimedTrigger):
    type: Literal["schedule"]
    cron: str
    timezone: str


class OnceTrigger(TimedTrigger):
    type: Literal["once"]
    at: Text


class IntervalTrigger(TimedTrigger):
    type: Literal["interval"]
    minutes: _Minutes


class EventTrigger(Trigger):
    type: Literal["event"]
    name: _Label


class AfterTrigger(Trigger):
    provides = (*Trigger.provides, "upstream_run_id")

    type: Literal["after"]
    workflow: WorkflowName
    status: Literal["succeeded", "failed", "completed"] = "succeeded"


class QueueTrigger(Trigger):
    type: Literal["queue"]
    queue: _Label
    batch_size: Annotated[int, Field(ge=1, le=100)] | None = None


TRIGGER_TYPES: dict[str, type[Trigger]] = {
    "manual": ManualTrigger,
    "schedule": ScheduleTrigger,
    "once": OnceTrigger,
    "interval": IntervalTrigger,
    "event": EventTrigger,
    "after": AfterTrigger,
    "queue": QueueTrigger,
}
