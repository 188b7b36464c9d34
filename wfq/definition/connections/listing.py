"""Every connection of a definition."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from wfq.definition.connections.certainty import Known
from wfq.definition.connections.classifying import Target
from wfq.definition.connections.fit import doubt
from wfq.definition.connections.gaps import (
    gap_in,
    known_in_a_default,
    list_taken_for_an_item,
    paths_proven,
)
from wfq.definition.connections.inlets import Connection, Inlet, Reading, reason_for
from wfq.definition.connections.origins import INSTANT, TRIGGER_FIELDS, Origin, origins_of
from wfq.definition.connections.payloads import Payload, payload_of
from wfq.definition.connections.sides import Side
from wfq.definition.draft import Draft
from wfq.definition.format.steps import CommandStep, Step, WaitStep
from wfq.definition.format.triggers import AfterTrigger, Trigger
from wfq.definition.issues import Place
from wfq.model.instances import UNDO
from wfq.model.schema_types import TYPES
from wfq.model.values import Json

_FIELDS: Json = {
    "properties": {
        "for_each": {"type": "array", "items": {"type": list(TYPES)}},
        "argv": {"items": {"type": ["string", "number", "boolean"]}},
        "until": INSTANT,
        "key": {"type": ["string", "integer"]},
    }
}
_found: "WeakKeyDictionary[Draft, list[Connection]]" = WeakKeyDictionary()


def connections_of(draft: Draft) -> list[Connection]:
    """Those of the triggers, then of the steps as they are written, then of the result."""
    if draft not in _found:
        found = list(_entries(draft))
        for name, step in draft.steps.items():
            found += _of_step(draft, name, step)
        wanted = draft.contracts[None].output
        found += _into(draft, None, Known(), wanted, draft.result, ("result",), Side("output"))
        _found[draft] = found
    return _found[draft]


def _entries(draft: Draft) -> Iterator[Connection]:
    wanted = draft.contracts[None].input
    for at, trigger in draft.triggers_of(Trigger):
        payload = payload_of(draft, at, trigger)
        if trigger.into is not None:
            yield from _projected(draft, trigger, payload, (*at, "into"))
        elif isinstance(trigger, AfterTrigger):
            yield from _link(draft, trigger, at)
        elif payload and payload.schema is not True:
            fit = Target(wanted).fit(payload.schema)
            which = ("payload", "", fit.verdict, reason_for(fit, "payload", "input"))
            place = (*at, "queue" if trigger.type == "queue" else "body")
            yield Connection(payload.source, "input", *which, place, fit, None, Side("input"))


def _link(draft: Draft, trigger: AfterTrigger, at: Place) -> Iterator[Connection]:
    upstream, place = trigger.workflow, (*at, "workflow")
    if not draft.findings.readable(place):
        return
    fit = doubt("", f"is untyped on a {trigger.status} link")
    if trigger.status == "succeeded" and draft.findings.readable((*at, "status")):
        fit = Target(draft.contracts[None].input).fit(draft.neighbours.outline(upstream).output)
    reason = reason_for(fit, f"{upstream}'s output", "input")
    sides = Side("output", workflow=upstream), Side("input")
    yield Connection(upstream, "input", "output", "", fit.verdict, reason, place, fit, *sides)


def _projected(
    draft: Draft, trigger: Trigger, payload: Payload | None, start: Place
) -> Iterator[Connection]:
    source = payload.source if payload else trigger.type

    def read(ref: str, missing: tuple[str, ...]) -> Reading:
        match ref.split("."):
            case ["payload", *keys] if payload:
                return Reading([Origin(source, payload.schema, tuple(keys), payload.giver)])
            case ["trigger", key] if key in trigger.provides:
                return Reading([Origin(source, TRIGGER_FIELDS[key])])
        return Reading([])

    if draft.findings.readable(start):
        wanted = draft.contracts[None].input
        yield from Inlet("input", wanted, trigger.into, start, Side("input"), read).connections()


def _of_step(draft: Draft, name: str, step: Step) -> Iterator[Connection]:
    at, known = ("steps", name), draft.certainty.starting(name)
    if step.for_each is not None:
        listing = draft.certainty.listing(name)
        yield from _into(draft, name, listing, _FIELDS, {"for_each": step.for_each}, at)
    if isinstance(step, WaitStep):
        yield from _into(draft, name, known, _FIELDS, {"until": step.until, "key": step.key}, at)
        return
    wanted = draft.contracts[name].input
    yield from _into(draft, name, known, wanted, step.mapping, (*at, "with"), Side("input", name))
    if isinstance(step, CommandStep) and step.references:
        argv = [word if isinstance(word, str) else word.mapping for word in step.argv]
        yield from _into(draft, name, known, _FIELDS, {"argv": argv}, at)


def _into(
    draft: Draft,
    user: str | None,
    known: Known,
    wanted: Json,
    mapping: Json,
    start: Place,
    taker: Side | None = None,
) -> Iterator[Connection]:
    proven = paths_proven(draft, user)
    takes_every_item = user is not None and not draft.picks_items(user.removesuffix(UNDO))

    def read(ref: str, missing: tuple[str, ...]) -> Reading:
        return Reading(
            origins_of(draft, ref, user),
            gap_in(draft, ref, user, known_in_a_default(draft, missing, user, known)),
            is_proven=ref in proven,
            takes_all=takes_every_item and ref.partition(".")[0] == "item",
            is_of_a_list=list_taken_for_an_item(draft, ref, user) is not None,
        )

    if draft.findings.readable(start):
        yield from Inlet(
            "output" if user is None else user, wanted, mapping, start, taker, read
        ).connections()
