"""`recipient: principal` needs no approval, so no value of a run may say where it sends."""

import re
from collections.abc import Iterator

from wfq.definition.connections.classifying import EACH
from wfq.definition.draft import Draft
from wfq.definition.format.steps import CommandStep, Step
from wfq.definition.issues import Place
from wfq.definition.readings import readings_in
from wfq.definition.rules.builtin.users import OWNER
from wfq.model.instances import UNDO
from wfq.model.references import reference_in
from wfq.model.values import Json

_DESTINATION = re.compile(
    r"(?i)(?:send|mail)?_?to|b?cc|(?:to_?)?(?:recipient|destination|address(?:e)?|email"
    r"|phone|channel|chat|webhook|url|endpoint)s?(?:[_-]?(?:id|address|number|url))?"
)
_OR_APPROVE = "To send to others, remove recipient and add an approval."


def principal_is_pinned(draft: Draft) -> None:
    for name, step in draft.steps.items():
        if step.recipient is None:
            continue
        if "outbound" not in draft.effects_of(step):
            if draft.findings.readable(("steps", name, "side_effects")):
                draft.findings.error(
                    ("steps", name, "recipient"),
                    "conflicting-fields",
                    f"{name} has a recipient and no outbound effect.",
                    "Add outbound to its side_effects, or remove recipient.",
                )
            continue
        for index in step.references if isinstance(step, CommandStep) else ():
            draft.findings.error(
                ("steps", name, "argv", index),
                "unpinned-principal-recipient",
                f"{name} says that it sends only to you, but a reference supplies an argument, "
                "which may be a destination.",
                "Put the value under `with`, which the command reads on stdin, or use "
                f"{OWNER}. {_OR_APPROVE}",
            )
        for place, key in _loose_destinations(draft, name, step):
            mend = f"Write {key} out under with, or rename it if it is no destination."
            if key is None:
                key = "whole input, which may hold a destination"
                mend = "Name each field under with, as in with: { text: { $ref: item.text } }."
            cause = f"{name} says that it sends only to you, but a reference supplies its {key}."
            code = "unpinned-principal-recipient"
            draft.findings.error(place, code, cause, f"{mend} {_OR_APPROVE}")


def _loose_destinations(draft: Draft, name: str, step: Step) -> Iterator[tuple[Place, str | None]]:
    """Where a field that is named like a destination gets its value at run time, or any may."""
    whole, taken = name.removesuffix(UNDO), draft.contracts[name].input
    readings = [*readings_in(step.mapping, ("steps", name, "with"))]
    if any(str(each.reference).partition(".")[0] == "item" for each in readings):
        readings += readings_in(draft.steps[whole].for_each, ("steps", whole, "for_each"))
    for each in readings:
        place, reference = each.place[:-1], str(each.reference)
        keys = [key for key in place[3:] if isinstance(key, str)]
        is_whole = place[2] == "with" and _is_whole(step.mapping, place[3:])
        if is_whole:
            # The whole input is handed over, so only the schemas tell what is in it.
            keys = _fields(*draft.schema_at(reference, name)) + _fields(taken, [])
        if key := next(filter(_DESTINATION.fullmatch, keys), None):
            yield place, key
        elif is_whole and _varies(draft, reference) and not _is_closed(taken):
            yield place, None


def _is_whole(mapping: Json, keys: Place) -> bool:
    """A `default` stands for all that its reference does. With none beside it, it is a field."""
    for key in keys:
        if key != "default" or reference_in(mapping) is None:
            return False
        mapping = mapping[key]
    return True


def _varies(draft: Draft, reference: str) -> bool:
    """Whether it is an item, an item's result or an earlier iteration's, of any shape."""
    match reference.split("."):
        case ["steps", source, "output", *_] if source in draft.steps:
            return draft.steps[source].for_each is not None
        case ["item", *_] | ["loop", "previous" | "steps", *_]:
            return True
    return False


def _is_closed(schema: Json) -> bool:
    if not isinstance(schema, dict) or schema.keys() & {"patternProperties", "$ref"}:
        return False
    return schema.get("type") == "object" and schema.get("additionalProperties") is False


def _fields(schema: Json, keys: list[str]) -> list[str]:
    for key in keys:
        if not isinstance(schema, dict):
            return []
        schema = schema.get("items") if key is EACH else schema.get("properties", {}).get(key)
    if not isinstance(schema, dict):
        return []
    return [*schema.get("properties", ()), *schema.get("required", ())]
