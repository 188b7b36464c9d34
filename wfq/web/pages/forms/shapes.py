"""A schema as a form sees it: with references followed, and `allOf` and null folded in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from wfq.model.schema_types import type_names
from wfq.model.values import Json

_MOST_PARTS = 30  # of one shape, since references can double them at each level
_IMPLIED = {"properties": "object", "items": "array"}


@dataclass(frozen=True)
class Shape:
    """With no keywords it says nothing that a form can use."""

    keywords: dict[str, Any] = field(default_factory=dict)
    nullable: bool = False
    references: frozenset[str] = frozenset()  # that were followed to get here
    constants: Sequence[Json] = ()  # the choices of a union, if each is a `const`

    @property
    def type(self) -> str | None:
        """None unless there is just one, null aside."""
        implied = [name for keyword, name in _IMPLIED.items() if keyword in self.keywords]
        names = {*type_names(self.keywords.get("type", implied))} - {"null"}
        names -= {"integer"} if "number" in names else set()
        return names.pop() if len(names) == 1 else None


def shape_of(schema: Json, document: Json, within: frozenset[str] = frozenset()) -> Shape:
    """A reference that is `within` would recur, so it is not followed."""
    merged: dict[str, Any] = {}
    constants: list[Json] = []
    followed, nullable, parts = set(within), False, [schema]
    for number, part in enumerate(parts):
        if number >= _MOST_PARTS:
            return Shape()
        if not isinstance(part, dict):
            continue
        if isinstance(reference := part.get("$ref"), str):
            if reference not in followed:
                parts.extend(_target(document, reference))
            followed.add(reference)
            part = {key: part[key] for key in ("title", "description", "default") if key in part}
        parts.extend(part.get("allOf", ()))
        choices = part.get("anyOf") or part.get("oneOf") or []
        others = [each for each in choices if not _is_null(each)]
        nullable |= len(others) < len(choices) or "null" in type_names(part.get("type", []))
        if len(others) == 1:
            parts.extend(others)
        elif others and all(isinstance(each, dict) and "const" in each for each in others):
            constants = constants or others
        merged = part | merged | _joined(merged, part)
    return Shape(merged, nullable, frozenset(followed), constants)


def _joined(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    joined: dict[str, Any] = {}
    if "required" in first and "required" in second:
        joined["required"] = [*first["required"], *second["required"]]
    if "properties" in first and "properties" in second:
        one, other = first["properties"], second["properties"]
        both = {name: {"allOf": [one[name], other[name]]} for name in one if name in other}
        joined["properties"] = one | other | both
    return joined


def _is_null(schema: Json) -> bool:
    return isinstance(schema, dict) and schema.get("type") == "null"


def _target(document: Json, reference: str) -> Iterator[Json]:
    """Nothing for a reference that is not a pointer into the document."""
    start, *tokens = unquote(reference).split("/")
    try:
        for token in tokens:
            key = token.replace("~1", "/").replace("~0", "~")
            document = document[int(key) if isinstance(document, list) else key]
    except (LookupError, TypeError, ValueError):
        return
    if start == "#":
        yield document
