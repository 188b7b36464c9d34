"""Adding, changing, pausing and deleting a deployed schedule."""

from collections.abc import Callable
from dataclasses import dataclass, field

from wfq.client.schedules.errors import ScheduleRefused
from wfq.client.schedules.publishing import Deployed, Editor, publish
from wfq.definition.editing.commit import locked
from wfq.definition.editing.deployed import NotEditable, Revision, revise
from wfq.definition.editing.edit import InvalidEdit, StaleEdit
from wfq.definition.editing.original import Data
from wfq.ledger import deployments, schedules
from wfq.ledger.schedules import Schedule
from wfq.ledger.store import Store
from wfq.ledger.switching import Overtaken
from wfq.model.times import parse_instant

MOST_SCHEDULES = 200  # of one workflow, since each edit reads and stores its whole text

_TYPES = {"cron": "schedule", "minutes": "interval", "at": "once"}
_TRIES = 8


@dataclass(frozen=True)
class Outcome:
    schedule: Schedule  # as it now is or, if it was deleted, as it was
    number: int | None = None  # of the change to what is deployed, if there was one
    notes: list[str] = field(default_factory=list)


def require(store: Store, id: str) -> Schedule:
    if found := schedules.find(store, id):
        return found
    raise ScheduleRefused(
        "unknown-schedule",
        "No schedule has this id. Give a whole one from `wfq schedules`, not a workflow's name.",
    )


def add(editor: Editor, workflow: str, fields: Data, enabled: bool = True) -> Outcome:
    """A repeat gives the schedule that is already there, and changes nothing."""
    fields = {key: value for key, value in fields.items() if value is not None}
    if len(types := [_TYPES[key] for key in _TYPES if key in fields]) != 1:
        raise ScheduleRefused("invalid", "A new schedule takes one of cron, minutes and at.")

    def attempt() -> Outcome:
        old = Deployed.read(editor.store, workflow)
        present = schedules.of_workflow(editor.store, workflow)
        revision = _revised(editor.store, old, None, {"type": types[0], **fields})
        if twin := next((each for each in present if each.identity == revision.identity), None):
            alike = twin.trigger in revision.bundle.plan.triggers
            if not alike or twin.disabled or twin.paused == enabled:
                raise _duplicate(twin)
            return Outcome(twin, None, [f"{workflow} has this schedule already."])
        if len(present) >= MOST_SCHEDULES:
            cause = f"{workflow} has {len(present)} schedules, and no more can be added this way."
            raise ScheduleRefused("too-many", f"{cause} Delete those that are spent.")
        return _published(editor, old, revision, not enabled)

    return _in_turn(editor, attempt)


def change(editor: Editor, id: str, fields: Data, enabled: bool | None = None) -> Outcome:
    """None in a field clears it. `enabled` alone makes no new version."""
    store, paused = editor.store, None if enabled is None else not enabled

    def attempt() -> Outcome:
        old, schedule = _read(store, id)
        if other := next((k for k in _TYPES if k in fields and _TYPES[k] != schedule.type), None):
            cause = f"This schedule has the type {schedule.type}, which takes no {other}."
            raise ScheduleRefused("invalid", f"{cause} Add a new one, and delete this.")
        waking: Data = {"enabled": None} if enabled and schedule.disabled else {}
        revision = _revised(store, old, schedule.identity, fields | waking)
        if revision.new == revision.old:
            return _paused(store, id, paused)
        for each in schedules.of_workflow(store, schedule.workflow):
            if each.identity == revision.identity != schedule.identity:
                raise _duplicate(each)
        return _published(editor, old, revision, paused)

    if not fields and not (enabled and require(store, id).disabled):
        return _paused(store, id, paused)
    return _in_turn(editor, attempt)


def delete(editor: Editor, id: str) -> Outcome:
    def attempt() -> Outcome:
        old, schedule = _read(editor.store, id)
        revision = _revised(editor.store, old, schedule.identity, None)
        return Outcome(schedule, publish(editor, old, revision, None), revision.remarks)

    return _in_turn(editor, attempt)


def _in_turn(editor: Editor, attempt: Callable[[], Outcome]) -> Outcome:
    """An edit that another overtakes is made again, on the version that won."""
    for _ in range(_TRIES):
        try:
            with locked(editor.home):
                return attempt()
        except (Overtaken, StaleEdit):
            continue
    cause = "Others keep changing this workflow, so nothing was changed."
    raise ScheduleRefused("overtaken", f"{cause} Try again.")


def _read(store: Store, id: str) -> tuple[Deployed, Schedule]:
    schedule = require(store, id)
    old = Deployed.read(store, schedule.workflow)
    if require(store, id)[:6] != schedule[:6]:
        raise Overtaken
    return old, schedule


def _revised(store: Store, old: Deployed, identity: str | None, fields: Data | None) -> Revision:
    try:
        return revise(old.bundle, deployments.deployed_config(store), identity, fields)
    except InvalidEdit as error:
        raise ScheduleRefused(error.issues[0].code, str(error)) from None
    except NotEditable as error:
        raise ScheduleRefused("not-editable", str(error)) from None


def _published(editor: Editor, old: Deployed, revision: Revision, paused: bool | None) -> Outcome:
    store, notes = editor.store, list(revision.remarks)
    number = publish(editor, old, revision, paused)
    now = schedules.of_workflow(store, old.bundle.plan.name)
    if not (schedule := next((each for each in now if each.identity == revision.identity), None)):
        cause = "The edit was made, and someone else has changed that schedule since."
        raise ScheduleRefused("overtaken", f"{cause} See `wfq deployments`.")
    if (at := schedule.trigger.at) and parse_instant(at) < store.now():
        notes.append(f"{at} has already passed.")
    return Outcome(schedule, number, notes)


def _paused(store: Store, id: str, paused: bool | None) -> Outcome:
    if paused is not None:
        schedules.set_paused(store, id, paused)
    return Outcome(require(store, id))


def _duplicate(twin: Schedule) -> ScheduleRefused:
    cause = f"The schedule {twin.id} of {twin.workflow} has these times already."
    return ScheduleRefused("duplicate", f"{cause} Change that one instead.")
