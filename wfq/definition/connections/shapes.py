"""A schema as a union of shapes, each of one JSON type."""

from dataclasses import dataclass
from functools import cached_property

from wfq.definition.connections.terms import Term, Terms, choices
from wfq.model.schema_types import type_names
from wfq.model.schemas import Schema
from wfq.model.values import Json

CONTAINERS = ("object", "array")
_KINDS = (*CONTAINERS, "string", "number", "boolean", "null")
_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}


@dataclass
class Shape:
    kind: str  # an integer is a number
    terms: Terms
    rivals: Terms = ()
    mentioned: tuple[str, ...] = ()  # the fields that any shape of its union names

    def said(self, keyword: str) -> list[Json]:
        return [term.schema[keyword] for term in self.terms if keyword in term.schema]

    @cached_property
    def required(self) -> dict[str, None]:
        return dict.fromkeys(name for names in self.said("required") for name in names)

    @cached_property
    def named(self) -> dict[str, None]:
        declared = (name for fields in self.said("properties") for name in fields)
        return dict.fromkeys((*declared, *self.required, *self.mentioned))

    @property
    def positions(self) -> int:
        """How many of a list's first items have a schema of their own."""
        return max((len(each) for each in self.said("items") if isinstance(each, list)), default=0)

    @cached_property
    def size(self) -> tuple[float, float]:
        """The fewest and the most characters, items or fields."""
        fewest = max([0, *self.said("min" + _SIZES[self.kind])])
        most = min([float("inf"), *self.said("max" + _SIZES[self.kind])])
        if self.kind == "object":
            fewest = max(fewest, len(self.required))
            if forbids(self.other_fields()):
                most = min(most, sum(not forbids(self.member(name)) for name in self.named))
        elif self.kind == "array":
            ends = (index for index in range(self.positions + 1) if forbids(self.member(index)))
            most = min(most, next(ends, most))
        return fewest, most

    def member(self, key: str | int) -> Terms:
        """What the field with this name, or the item at this index, must fit."""
        if isinstance(key, str):
            return tuple(each for term in self.terms for each in _field(term, key))
        return tuple(each for term in self.terms for each in _item(term, key))

    def other_fields(self) -> Terms:
        """What a field must fit at least, if no term names it."""
        return tuple(
            term.member("additionalProperties")
            for term in self.terms
            if "additionalProperties" in term.schema and "patternProperties" not in term.schema
        )

    def promises(self, key: str | int) -> bool:
        return key in self.required if isinstance(key, str) else key < self.size[0]


def shapes_of(terms: Terms) -> list[Shape]:
    """Raises TooIntricate."""
    found = []
    for choice in choices(terms):
        kinds = list(_KINDS)
        for term in choice.terms:
            if "type" in term.schema:
                names = {name.replace("integer", "number") for name in types_of(term)}
                kinds = [kind for kind in kinds if kind in names]
        found += [Shape(kind, *choice) for kind in kinds]
    return found


def is_untyped(terms: Terms) -> bool:
    return any(not choice.terms and not choice.rivals for choice in choices(terms))


def forbids(terms: Terms) -> bool:
    return any(term.schema is False for term in terms)


def types_of(term: Term) -> list[str]:
    return type_names(term.schema.get("type", list(_KINDS)))


def passes(keyword: str, demand: Json, value: Json) -> bool:
    """Asks the validator that will judge the run, so that the two cannot disagree."""
    return Schema({keyword: demand}).misfit(value, "") is None


def _field(term: Term, name: str) -> list[Term]:
    schema = term.schema
    found = [term.member("properties", name)] if name in schema.get("properties", ()) else []
    for pattern in schema.get("patternProperties", ()):
        if passes("pattern", pattern, name):
            found.append(term.member("patternProperties", pattern))
    if not found and "additionalProperties" in schema:
        return [term.member("additionalProperties")]
    return found


def _item(term: Term, index: int) -> list[Term]:
    items = term.schema.get("items")
    if not isinstance(items, list):
        return [] if items is None else [term.member("items")]
    if index < len(items):
        return [term.member("items", index)]
    return [term.member("additionalItems")] if "additionalItems" in term.schema else []
