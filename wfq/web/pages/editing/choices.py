"""What the drawer's lists offer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from wfq.definition.actions import action_names, find_action
from wfq.definition.draft import Draft
from wfq.definition.home import Home
from wfq.model.values import Json
from wfq.web.pages.editing.step_fields import as_yaml

TYPES = ("string", "integer", "number", "boolean", "object", "array")

_MOST_FIELDS, _MOST_ROWS = 40, 200
_REFERABLE = re.compile(r"[^.\s]+")


@dataclass(frozen=True)
class Choice:
    value: str
    label: str
    about: str = ""
    values: str = ""  # for an action, the `with` to start from


@dataclass(frozen=True)
class Property:
    name: str
    type: str  # empty for any other schema
    required: bool


def properties_of(schema: Json) -> list[Property]:
    """The first ones, of a valid schema."""
    if not isinstance(schema, dict):
        return []
    return [
        Property(name, _type_of(member), name in schema.get("required", ()))
        for name, member in islice(schema.get("properties", {}).items(), _MOST_ROWS)
    ]


def as_rows(schema: Json) -> list[Property] | None:
    """None if rows of a name and a type would misrepresent it."""
    if schema is None:
        return []
    match schema:
        case {"properties": dict(members)} if schema.get("type", "object") == "object":
            if len(members) > _MOST_ROWS or not _survives_javascript(schema):
                return None
            required = schema.get("required", [])
            named = isinstance(required, list) and all(each in list(members) for each in required)
            typed = all(member == {} or _type_of(member) for member in members.values())
            plain = all(name.isprintable() and name == name.strip() != "" for name in members)
            return properties_of(schema) if named and typed and plain else None
    return None


def sources(draft: Draft, step: str | None) -> Iterator[tuple[str, list[Choice]]]:
    """In groups, for a step or else for the result. Those that would close a cycle are left out."""
    yield "The run's input", _parts("input", "input", draft.contracts[None].input)
    if step and draft.steps[step].for_each is not None:
        yield "Each item", [Choice("item", "item · all of it")]
    for name in draft.graph_steps:
        if step is None or not (name == step or draft.graph.follows(name, step)):
            parts = _parts(f"steps.{name}.output", f"{name}.output", draft.output_of(name))
            order = Choice(f"steps.{name}", f"after {name} · only the order", "order")
            yield name, [*parts, order] if step else parts


def actions(home: Home) -> Iterator[Choice]:
    for name in action_names(home):
        if (package := find_action(home, name)) and not package.errors:
            wanted = (each.name for each in properties_of(package.manifest.input) if each.required)
            values = {field: {"$ref": f"input.{field}"} for field in wanted}
            yield Choice(name, name, package.manifest.description, as_yaml(values))


def _parts(ref: str, label: str, schema: Json) -> list[Choice]:
    fields = (each for each in properties_of(schema) if _REFERABLE.fullmatch(each.name))
    return [Choice(ref, f"{label} · all of it")] + [
        Choice(f"{ref}.{each.name}", f"{label}.{each.name} · {each.type or 'any'}")
        for each in islice(fields, _MOST_FIELDS)
    ]


def _type_of(schema: Json) -> str:
    kind = schema.get("type") if isinstance(schema, dict) else None
    return str(kind) if kind in TYPES else ""


def _survives_javascript(value: Json) -> bool:
    """The browser writes the whole schema from its rows, and has only one kind of number."""
    if isinstance(value, dict | list):
        return all(map(_survives_javascript, value.values() if isinstance(value, dict) else value))
    if isinstance(value, float):
        return not value.is_integer()
    return not isinstance(value, int) or abs(value) <= 2**53
