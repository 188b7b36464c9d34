"""Schemas as terms, and their combinators multiplied out into plain choices."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from wfq.definition.draft7 import pointer
from wfq.definition.issues import Place
from wfq.model.schema_types import ANNOTATIONS
from wfq.model.values import Json, equal

MOST_CHOICES = 256
_NOT_PLAIN = ANNOTATIONS | {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}
_SCALARS = {"type": ["string", "number", "boolean", "null"]}


class TooIntricate(Exception):
    """Comparing the schemas would take longer than an author should wait."""


@dataclass(frozen=True, eq=False, slots=True)
class Term:
    """A schema at a place inside the root that its `$ref`s start from."""

    schema: Json
    root: Json
    place: Place = ()

    def __hash__(self) -> int:
        return id(self.schema)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.schema is other.schema and self.root is other.root

    def member(self, *keys: str | int) -> "Term":
        schema = self.schema
        for key in keys:
            schema = schema[int(key) if isinstance(schema, list) else key]
        return Term(schema, self.root, (*self.place, *keys))

    def means(self, other: "Term") -> bool:
        """Whether the two are written alike, down to what they refer to."""
        if self.schema != other.schema or not equal(self.schema, other.schema):
            return False
        return "$ref" not in repr(self.schema) or equal(self.root, other.root)


Terms: TypeAlias = tuple[Term, ...]  # a value fits all of them, so none at all is any value


class Choice(NamedTuple):
    """One way to fit a schema: the plain keywords of all its terms, and none of its rivals."""

    terms: Terms = ()
    rivals: Terms = ()


def whole(schema: Json) -> Terms:
    return (Term(schema, schema),)


def choices(terms: Terms) -> list[Choice]:
    """Raises TooIntricate."""
    found = [Choice()]
    for term in terms:
        found = _both(found, _expand(term))
    return found


def spelt_out(value: Json, member: Json) -> Json:
    """The schema of exactly this object's keys or this list's length, with `member` for each."""
    if isinstance(value, list):
        items = [member(item) for item in value]
        return {"type": "array", "items": items, "minItems": len(items), "maxItems": len(items)}
    fields = {key: member(each) for key, each in value.items()}
    closed = {"required": list(value), "additionalProperties": False}
    return {"type": "object", "properties": fields, **closed}


def _expand(term: Term) -> list[Choice]:
    schema = term.schema
    if isinstance(schema, bool):
        return [Choice()] if schema else []
    if "$ref" in schema:
        return _expand(Term(term.root, term.root).member(*pointer(schema["$ref"]) or ()))
    found = [Choice() if schema.keys() <= _NOT_PLAIN else Choice((term,))]
    for options in _options(term):
        found = _both(found, options)
    return found


def _options(term: Term) -> Iterator[list[Choice]]:
    schema = term.schema

    def branches(word: str) -> Terms:
        return tuple(term.member(word, index) for index in range(len(schema[word])))

    def optional(word: str) -> Terms:
        return (term.member(word),) if word in schema else ()

    if "allOf" in schema:
        yield choices(branches("allOf"))
    if "anyOf" in schema:
        yield [choice for branch in branches("anyOf") for choice in _expand(branch)]
    if "oneOf" in schema:
        every = branches("oneOf")
        yield [
            Choice(choice.terms, choice.rivals + every[:index] + every[index + 1 :])
            for index, branch in enumerate(every)
            for choice in _expand(branch)
        ]
    if "not" in schema:
        yield [Choice(rivals=optional("not"))]
    if "if" in schema and ("then" in schema or "else" in schema):
        otherwise = _both([Choice(rivals=optional("if"))], choices(optional("else")))
        yield choices(optional("if") + optional("then")) + otherwise
    for word in ("enum", "const"):
        if word in schema:
            values = schema[word] if word == "enum" else [schema[word]]
            nested = (value for value in values if isinstance(value, dict | list))
            exact = [spelt_out(value, lambda each: {"const": each}) for value in nested]
            yield [Choice((Term(each, term.root, term.place),)) for each in (_SCALARS, *exact)]


def _both(left: list[Choice], right: list[Choice]) -> list[Choice]:
    if len(left) * len(right) > MOST_CHOICES:
        raise TooIntricate
    return [
        Choice(tuple(dict.fromkeys(one.terms + other.terms)), one.rivals + other.rivals)
        for one in left
        for other in right
    ]
