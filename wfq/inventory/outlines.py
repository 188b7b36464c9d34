"""What a definition says of itself, whether it comes from a file or from a deployed bundle."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from wfq.definition.format import steps as kinds
from wfq.definition.format import triggers as written
from wfq.definition.format.workflow import Workflow
from wfq.definition.issues import Findings
from wfq.definition.older.moves import OlderFindings
from wfq.definition.older.reading import format_of, read_older
from wfq.definition.phrases import listed
from wfq.definition.reader import read_yaml
from wfq.definition.source import Unreadable, text_of
from wfq.definition.step_notes import ENDINGS, EXECUTORS
from wfq.definition.structure import Definition, read_definition
from wfq.definition.trigger_plans import time_trigger
from wfq.inventory.records import Card, CardStep, Link
from wfq.model.host_jobs import StartedBy
from wfq.model.instances import UNDO
from wfq.model.triggers import TimeTrigger
from wfq.model.values import Json
from wfq.scheduler.wording import times_in_words


@dataclass(frozen=True)
class Outline:
    card: Card = field(default_factory=Card)
    enabled: bool = True
    started_by: StartedBy = "on-demand"
    starts: tuple[str, ...] = ()
    schedules: tuple[TimeTrigger, ...] = ()
    links: tuple[Link, ...] = ()  # those that it writes itself
    commands: tuple[tuple[str, ...], ...] = ()


def outline_of_text(content: bytes) -> Outline:
    """Of a deployed definition, which was valid."""
    try:
        document = read_yaml(text_of(content))
    except Unreadable:
        return Outline()
    if format_of(document.value) == "v2":
        found = read_definition(document, Findings("", document.spots))
    else:
        found = read_older(document, OlderFindings("", document.spots))
    return outline_of(found) if found else Outline()


def outline_of(definition: Definition, *, valid: bool = True) -> Outline:
    top, steps = definition.top, definition.steps
    triggers = [each for each in definition.triggers.values() if each.enabled]
    timed = [each for each in triggers if isinstance(each, written.TimedTrigger)]
    # The times of an invalid file may make no sense.
    schedules = tuple(map(time_trigger, timed)) if valid else ()
    times = map(times_in_words, schedules) if valid else ["on a schedule"] * bool(timed)
    others = [words for each in triggers if (words := _in_words(each))]
    prompted = any(each.type in ("event", "after", "queue") for each in triggers)
    commands = (each for each in steps.values() if isinstance(each, kinds.CommandStep))
    return Outline(
        card=_card(top, steps),
        enabled=top.enabled,
        started_by="schedule" if timed else "event" if prompted else "on-demand",
        starts=tuple(dict.fromkeys([*times, *others])),
        schedules=schedules,
        links=tuple(dict.fromkeys(link for link in _links(definition) if link.id)),
        commands=tuple(tuple(each.literals.values()) for each in commands),
    )


def _card(top: Workflow, steps: Mapping[str, kinds.Step]) -> Card:
    return Card(
        purpose=top.description.strip(),
        input=_shape(top.input),
        steps=tuple(
            CardStep(name, EXECUTORS.get(step.kind), step.kind)
            for name, step in steps.items()
            if not name.endswith(UNDO)
        ),
        sop=top.sop or "",
        output=_shape(top.output),
        destination=top.destination.strip(),
    )


def _shape(schema: Json) -> str:
    """Empty for a schema that says no more than some object."""
    if not isinstance(schema, dict):
        return ""
    if isinstance(said := schema.get("description") or schema.get("title"), str):
        return said.strip()
    if isinstance(fields := schema.get("properties"), dict) and fields:
        return f"an object with {listed(fields)}"
    kind = schema.get("type")
    if kind == "object" and schema.get("additionalProperties") is False:
        return "nothing"
    if not isinstance(kind, str) or kind == "object":
        return ""
    named = {"array": "a list", "string": "text", "integer": "an integer", "null": "nothing"}
    return named.get(kind, f"a {kind}")


def _in_words(trigger: written.Trigger) -> str | None:
    match trigger:
        case written.ManualTrigger():
            return "on demand"
        case written.EventTrigger():
            return f"on the event {trigger.name}"
        case written.QueueTrigger():
            return f"from the queue {trigger.queue}"
        case written.AfterTrigger():
            return f"after {trigger.workflow} {ENDINGS[trigger.status]}"
    return None


def _links(definition: Definition) -> Iterator[Link]:
    for trigger in definition.triggers.values():
        if isinstance(trigger, written.AfterTrigger):
            yield Link("after", trigger.workflow)
    for step in definition.steps.values():
        if isinstance(step, kinds.WorkflowStep):
            yield Link("calls", step.workflow)
    for feed in definition.top.feeds:
        yield Link("feeds", feed.workflow)
