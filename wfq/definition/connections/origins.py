"""Where the value of a reference may come from, and the schema that it has there."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from wfq.definition.connections.classifying import EACH, Found, found_at, schema_of
from wfq.definition.connections.sides import Side
from wfq.definition.connections.terms import MOST_CHOICES, TooIntricate
from wfq.definition.format.triggers import TRIGGER_TYPES
from wfq.model.instances import UNDO
from wfq.model.references import reference_in
from wfq.model.values import Json

if TYPE_CHECKING:
    from wfq.definition.draft import Draft

INSTANT: Json = {"type": "string", "format": "date-time"}
STATUSES = ("succeeded", "failed", "skipped")
TRIGGER_FIELDS: dict[str, Json] = {
    **{name: {"type": "string"} for each in TRIGGER_TYPES.values() for name in each.provides},
    "scheduled_for": INSTANT,
}
_ABOUT_A_STEP: dict[str, Json] = {
    "status": {"type": "string", "enum": list(STATUSES)},
    "error": {"type": ["string", "null"]},
}


@dataclass(frozen=True)
class Origin:
    source: str  # a step's id, `input`, `trigger`, `for_each` or `loop`
    schema: Json
    keys: tuple[str, ...] = ()
    giver: Side | None = None  # None where the schema is wfq's own
    is_sure: bool = True  # to have a value at all


def origins_of(draft: "Draft", reference: str, user: str | None) -> list[Origin]:
    """`user` is the step or undo that holds the reference. One that names nothing has none."""
    step = user.removesuffix(UNDO) if user else None
    fan_out = draft.steps[step].for_each if step in draft.steps else None
    match reference.split("."):
        case ["input", *keys]:
            return [Origin("input", draft.contracts[None].input, tuple(keys), Side("input"))]
        case ["steps", name, "output", *keys] if name == step != user:
            return [Origin(name, draft.contracts[name].output, tuple(keys), Side("output", name))]
        case ["steps", name, "output", *keys] if name in draft.steps:
            return [_output(draft, name, keys)]
        case ["loop", "steps", name, "output", *keys] if name in draft.steps:
            return [replace(_output(draft, name, keys), is_sure=False)]
        case ["steps", name, key] if name in draft.steps and key in _ABOUT_A_STEP:
            return [Origin(name, _ABOUT_A_STEP[key])]
        case ["trigger", key] if key in TRIGGER_FIELDS:
            return [Origin("trigger", TRIGGER_FIELDS[key])]
        case ["item", *keys] if fan_out is not None:
            listed = _within(draft, fan_out, (EACH, *keys), step)
            return [replace(each, is_sure=True) for each in listed] or [Origin("for_each", True)]
        case ["index"] if fan_out is not None:
            return [Origin("for_each", {"type": "integer", "minimum": 0})]
        case ["loop", "iteration"]:
            return [Origin("loop", {"type": "integer", "minimum": 1})]
        case ["loop", "previous", *keys] if step:
            return [_output(draft, last, keys) for last in draft.loops.around(step)]
    return []


def found_in(origins: list[Origin]) -> Found:
    """At any of them. Raises TooIntricate."""
    if len(origins) > MOST_CHOICES:
        raise TooIntricate
    each = [found_at(origin.schema, origin.keys) for origin in origins]
    promised = all(sure for _, sure in each) and all(origin.is_sure for origin in origins)
    return [terms for found, _ in each for terms in found], promised


def schemas_at(origin: Origin) -> list[Json]:
    """Those that describe the value there."""
    try:
        return [term.schema for terms in found_in([origin])[0] for term in terms]
    except (TooIntricate, RecursionError):
        return []


def _output(draft: "Draft", name: str, keys: list[str]) -> Origin:
    side = Side("output", name, in_a_list=draft.steps[name].for_each is not None)
    return Origin(name, draft.output_of(name), tuple(keys), side)


def _within(draft: "Draft", written: Json, keys: tuple[str, ...], step: str | None) -> list[Origin]:
    """Of the part at `keys` of a `for_each`, or of a mapping inside it."""
    if isinstance(reference := reference_in(written), str):
        is_circular = reference.partition(".")[0] == "item"
        origins = [] if is_circular else origins_of(draft, reference, step)
        spare = _within(draft, written["default"], keys, step) if "default" in written else []
        return [replace(each, keys=(*each.keys, *keys)) for each in origins] + spare
    if keys and keys[0] is EACH and isinstance(written, list):
        members = written[: MOST_CHOICES + 1]
        return [each for member in members for each in _within(draft, member, keys[1:], step)]
    if keys and isinstance(written, dict) and keys[0] in written:
        return _within(draft, written[keys[0]], keys[1:], step)
    return [Origin("for_each", schema_of(written), keys)]
