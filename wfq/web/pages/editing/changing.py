"""The forms of the drawer and of the YAML tab. Each carries the hash of the copy that was seen."""

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Json

from wfq.definition.connections.listing import connections_of
from wfq.definition.editing import steps, triggers, whole, wiring
from wfq.definition.editing.edit import Edit
from wfq.definition.editing.original import Original
from wfq.definition.home import Home
from wfq.definition.issues import Place
from wfq.definition.phrases import plural
from wfq.definition.source import MAX_BYTES
from wfq.model.errors import WfqError
from wfq.web.access import Deployer
from wfq.web.fleet import Fleet
from wfq.web.pages.editing import step_fields, typed_text
from wfq.web.pages.editing.desk import Desk
from wfq.web.pages.rendering import link
from wfq.web.pages.routing import page_router
from wfq.web.problems import Problem

router = page_router()


class Seen(BaseModel):
    name: str  # not `workflow`, which is a field of a step
    base: str


class AtStep(Seen):
    step: str = ""  # where it may be empty, that is the workflow's result


class StepForm(AtStep):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str]  # the texts of `step_fields`

    kind: str = ""
    side_effects: list[str] = []
    shown: Json[dict[str, str]] = {}

    @property
    def typed(self) -> dict[str, str]:
        return self.__pydantic_extra__ | {"side_effects": ", ".join(self.side_effects)}


class Connecting(AtStep):
    source: str  # a reference, or `steps.<id>` for only the order
    field: str = ""


class Disconnecting(AtStep):
    need: str = ""
    at: Json[list[str | int]] = []


class Linking(Seen):
    upstream: str
    status: str = "succeeded"


class Scheduling(Seen):
    cron: str
    timezone: str
    into: str = ""


class Unscheduling(Seen):
    which: str  # in words, since in a newer file its place in the list may be another's


class Text(Seen):
    text: str


@router.post("/edit/add-step")
def add_step(fleet: Fleet, token: Deployer, request: Request, body: StepForm) -> Response:
    desk, name, step = Desk(fleet, token), body.name, body.step.strip()
    fields = {"kind": body.kind} | step_fields.changes({}, body.typed)
    deed = f"added the step {step}"
    edit = desk.edit(name, lambda home: steps.add_step(home, name, step, fields, body.base), deed)
    return _saved(request, desk, edit, f"Added {step}.", step=step)


@router.post("/edit/set-step")
def set_step(fleet: Fleet, token: Deployer, request: Request, body: StepForm) -> Response:
    desk, name, step = Desk(fleet, token), body.name, body.step
    fields = step_fields.changes(body.shown, body.typed)
    deed = f"changed the step {step}"
    edit = desk.edit(name, lambda home: steps.set_step(home, name, step, fields, body.base), deed)
    return _saved(request, desk, edit, f"Saved {step}.", step=step)


@router.post("/edit/remove-step")
def remove_step(fleet: Fleet, token: Deployer, request: Request, body: AtStep) -> Response:
    desk, name, step = Desk(fleet, token), body.name, body.step

    def operation(home: Home) -> Edit:
        return steps.remove_step(home, name, step, body.base, bridge=True)

    edit = desk.edit(name, operation, f"removed the step {step}")
    return _saved(request, desk, edit, f"Removed {step}.")


@router.post("/edit/schema")
def set_schema(fleet: Fleet, token: Deployer, request: Request, body: StepForm) -> Response:
    desk, name = Desk(fleet, token), body.name
    fields = step_fields.changes(body.shown, body.typed)

    def operation(home: Home) -> Edit:
        return wiring.set_schemas(home, name, fields, body.base)

    edit = desk.edit(name, operation, "changed its schema")
    return _saved(
        request, desk, edit, "Saved.", drawer="input" if "input" in body.shown else "result"
    )


@router.post("/edit/connect")
def connect(fleet: Fleet, token: Deployer, request: Request, body: Connecting) -> Response:
    desk, name, step, field = Desk(fleet, token), body.name, body.step, body.field.strip()
    root, _, first = body.source.partition(".")
    only_order = root == "steps" and "." not in first

    def operation(home: Home) -> Edit:
        if only_order:
            return steps.connect(home, name, first, step, body.base)
        return wiring.feed(home, name, step or None, body.source, field, body.base)

    edit = desk.edit(name, operation, f"connected {step or 'the result'}")
    place = ("steps", step, "with") if step else ("result",)
    said = f"{step} now runs after {first}." if only_order else _class_at(edit, place, field)
    return _saved(request, desk, edit, said, **_drawer_of(step))


@router.post("/edit/disconnect")
def disconnect(fleet: Fleet, token: Deployer, request: Request, body: Disconnecting) -> Response:
    desk, name, step = Desk(fleet, token), body.name, body.step

    def operation(home: Home) -> Edit:
        if body.need:
            return steps.disconnect(home, name, body.need, step, body.base)
        return wiring.unfeed(home, name, step or None, body.at, body.base)

    edit = desk.edit(name, operation, f"disconnected {step or 'the result'}")
    return _saved(request, desk, edit, "Disconnected.", **_drawer_of(step))


@router.post("/edit/link")
def add_link(fleet: Fleet, token: Deployer, request: Request, body: Linking) -> Response:
    desk, name, upstream = Desk(fleet, token), body.name, body.upstream
    desk.require(upstream)

    def operation(home: Home) -> Edit:
        return triggers.link(home, upstream, name, body.status, body.base)

    edit = desk.edit(name, operation, f"linked it after {upstream}")
    last = max(edit.draft.triggers) if edit.draft else 0
    said = _class_at(edit, ("triggers", last), "workflow")
    return _saved(request, desk, edit, said, drawer="links")


@router.post("/edit/unlink")
def remove_link(fleet: Fleet, token: Deployer, request: Request, body: Linking) -> Response:
    desk, name, upstream = Desk(fleet, token), body.name, body.upstream

    def operation(home: Home) -> Edit:
        return triggers.unlink(home, upstream, name, body.status, body.base)

    edit = desk.edit(name, operation, f"removed its link after {upstream}")
    return _saved(request, desk, edit, f"Removed the link from {upstream}.", drawer="links")


@router.post("/edit/schedule")
def add_schedule(fleet: Fleet, token: Deployer, request: Request, body: Scheduling) -> Response:
    desk, name = Desk(fleet, token), body.name
    cron, zone = " ".join(body.cron.split()), body.timezone.strip()

    def operation(home: Home) -> Edit:
        trigger = {"type": "schedule", "cron": cron, "timezone": zone}
        if given := step_fields.changes({}, {"with": body.into}).get("with"):
            trigger["into"] = given
        return triggers.schedule(home, name, trigger, add=True, base_hash=body.base)

    edit = desk.edit(name, operation, "added a schedule")
    return _saved(request, desk, edit, "Added the schedule.", drawer="schedule")


@router.post("/edit/unschedule")
def remove_schedule(
    fleet: Fleet, token: Deployer, request: Request, body: Unscheduling
) -> Response:
    desk, name = Desk(fleet, token), body.name

    def operation(home: Home) -> Edit:
        original = Original.find(home, name, body.base)
        for index, each in enumerate(triggers.triggers_in(original, original.data())):
            if each.get("type") in triggers.TIME_TYPES and triggers.in_words(each) == body.which:
                return triggers.unschedule(home, name, index, body.base)
        raise WfqError(f"{name} no longer has that schedule.")

    edit = desk.edit(name, operation, "removed a schedule")
    return _saved(request, desk, edit, "", drawer="schedule")


@router.post("/edit/text", max_body_size=3 * MAX_BYTES)
def put_text(fleet: Fleet, token: Deployer, body: Text) -> Response:
    """The page stays as it is, caret and all, and takes the new hash from the reply."""
    desk, name = Desk(fleet, token), body.name

    def operation(home: Home) -> Edit:
        content = typed_text.as_content(body.text, Original.find(home, name).content)
        return whole.put(home, name, content, body.base)

    try:
        edit = desk.edit(name, operation, "replaced its text")
    except Problem as problem:
        if problem.body["code"] == "stale":
            now = Original.find(desk.home, name).content
            problem.body["differences"] = typed_text.differences(body.text, now)
        raise
    said = f"{'Saved.' if edit.changed else 'Nothing has changed.'} {desk.effect(name)}"
    warnings = desk.rows(name, edit.warnings)
    return JSONResponse({"said": said, "go": None, "hash": edit.hash, "warnings": warnings})


def _saved(request: Request, desk: Desk, edit: Edit, said: str, **drawer: str) -> Response:
    """The page stays, with the graph as it was panned, and loads that drawer afresh."""
    parts = [said if edit.changed else "Nothing has changed.", *edit.remarks]
    parts.append(desk.effect(edit.name))
    if edit.warnings:
        parts.append(f"It has {plural(len(edit.warnings), 'warning')}, in the YAML tab.")
    selection = link(request, "/canvas", workflow=edit.name, **drawer)
    return JSONResponse({"said": " ".join(parts).strip(), "go": None, "select": selection})


def _drawer_of(step: str) -> dict[str, str]:
    return {"step": step} if step else {"drawer": "result"}


def _class_at(edit: Edit, mapping: Place, field: str) -> str:
    place = (*mapping, field) if field else mapping
    for each in connections_of(edit.draft) if edit.draft else ():
        if each.place == place:
            when = "at run time" if each.verdict == "runtime" else "now"
            return f"Connected, and checked {when}: {each.reason}."
    return "Connected."
