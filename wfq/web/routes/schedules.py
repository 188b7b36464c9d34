"""The schedules, listed and edited."""

from typing import Annotated, Any, Literal

from fastapi import Query, Response
from pydantic import BaseModel, Field

from wfq.client.schedules import changing
from wfq.client.schedules.listing import Asked, Lister, State
from wfq.model.triggers import MissedRun, Overlap
from wfq.web.access import Deployer, Reader, require_workflow
from wfq.web.fleet import Fleet, Served
from wfq.web.routing import router_for
from wfq.web.schedule_edits import change, editor_for, explained
from wfq.web.shapes import Body, Limit, Next, as_reply

router = router_for("schedules")

_Type = Literal["schedule", "interval", "once"]
_Text = Annotated[str | None, Field(max_length=500)]


class Schedule(BaseModel):
    id: str
    workflow: str
    type: _Type
    cron: str | None
    timezone: str | None
    minutes: int | None
    at: str | None
    words: str
    next: str | None = Field(description="When it next starts a run. Null while it is disabled.")
    enabled: bool
    disabled_by: Literal["file", "pause", "workflow"] | None
    state: State
    pending_on: Literal["clock", "timezone"] | None
    overlap: Overlap
    missed_run: MissedRun
    max_missed_runs: int
    grace_minutes: int | None
    stagger: str | None
    into: Any


class SchedulePage(BaseModel):
    schedules: list[Schedule]
    next: Next
    total: int


class ScheduleChange(BaseModel):
    schedule: Schedule
    number: int | None = Field(description="In the history, or null if no version was made.")
    notes: list[str]


class ScheduleFields(Body):
    """As in a definition. Null clears a field."""

    cron: _Text = Field(None, examples=["0 8 * * mon-fri"])
    timezone: _Text = Field(None, examples=["Europe/Paris"])
    minutes: int | None = None
    at: _Text = None
    overlap: Overlap | None = None
    missed_run: MissedRun | None = None
    max_missed_runs: int | None = None
    grace_minutes: int | None = None
    stagger: _Text = None
    into: Any = None
    enabled: bool = Field(True, description="False pauses it, which makes no new version.")

    def written(self) -> dict[str, Any]:
        given = self.model_fields_set - {"enabled"}
        return {name: getattr(self, name) for name in ScheduleFields.model_fields if name in given}


class NewSchedule(ScheduleFields):
    """With one of `cron`, `minutes` and `at`."""

    workflow: str = Field(min_length=1, max_length=500)


@router.get("/schedules", response_model=SchedulePage)
def list_schedules(
    fleet: Fleet,
    token: Reader,
    workflow: Annotated[str | None, Query(min_length=1)] = None,
    enabled: bool | None = None,
    type: _Type | None = None,
    state: State | None = None,
    limit: Limit = 50,
    cursor: str | None = None,
) -> Response:
    """Every deployed time trigger, by its next run, with the disabled ones last."""
    if workflow:
        require_workflow(token, workflow)
    lister = Lister(fleet.store)
    asked = Asked(workflow, enabled, type, state, limit, cursor, token.covers)
    return as_reply(vars(lister.page(lister.deployed(workflow), asked)))


@router.get("/schedules/{id}", response_model=Schedule)
def get_schedule(fleet: Fleet, token: Reader, id: str) -> Response:
    """One of them."""
    with explained():
        schedule = changing.require(fleet.store, id)
    require_workflow(token, schedule.workflow)
    return as_reply(Lister(fleet.store).row(schedule))


@router.post(
    "/schedules",
    status_code=201,
    response_model=ScheduleChange,
    responses={200: {"model": ScheduleChange, "description": "The workflow had it already."}},
    max_body_size=64 * 1024,
)
def add_schedule(fleet: Fleet, token: Deployer, body: NewSchedule) -> Response:
    """Add a time trigger to a deployed workflow, as a new version of it."""
    with explained():
        editor = editor_for(fleet, token, body.workflow)
        outcome = changing.add(editor, body.workflow, body.written(), body.enabled)
    return _reply(fleet, outcome, 201 if outcome.number else 200)


@router.patch("/schedules/{id}", response_model=ScheduleChange, max_body_size=64 * 1024)
def change_schedule(fleet: Fleet, token: Deployer, id: str, body: ScheduleFields) -> Response:
    """Change the given fields. The id stays."""
    enabled = body.enabled if "enabled" in body.model_fields_set else None
    return _reply(fleet, change(fleet, token, id, body.written(), enabled))


@router.delete("/schedules/{id}", response_model=ScheduleChange)
def delete_schedule(fleet: Fleet, token: Deployer, id: str) -> Response:
    """Deploy a version without it. The reply has the schedule as it was."""
    with explained():
        editor = editor_for(fleet, token, changing.require(fleet.store, id).workflow)
        return _reply(fleet, changing.delete(editor, id))


def _reply(fleet: Served, outcome: changing.Outcome, status: int = 200) -> Response:
    row = Lister(fleet.store).row(outcome.schedule)
    return as_reply({"schedule": row, "number": outcome.number, "notes": outcome.notes}, status)
