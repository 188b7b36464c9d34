"""How a value breaks its schema, in words."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from wfq.model.schema_types import TYPES, type_names, type_of
from wfq.model.values import Json

_DEMANDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have a length of at least {}",
    "maxLength": "must have a length of at most {}",
    "minItems": "must have {} or more items",
    "maxItems": "must have {} or fewer items",
    "minProperties": "must have {} or more fields",
    "maxProperties": "must have {} or fewer fields",
    "pattern": "must match the pattern {}",
    "format": "must have the format {}",
    "const": "must be {}",
    "enum": "must be one of {}",
    "uniqueItems": "must not repeat an item",
    "contains": "must have an item that fits its schema's `contains`",
    "not": "must not fit its schema's `not`",
    "anyOf": "must fit one of the choices in its schema's `anyOf`",
    "oneOf": "must fit exactly one of the choices in its schema's `oneOf`",
}


@dataclass(frozen=True)
class Misfit:
    """How a value breaks its schema, as two one-line clauses that start with the subject.

    `line` quotes nothing of the value, not even a key that the schema does not declare, so it may
    enter the ledger. `detail` is for the value's owner, and so is `path`, the way to the culprit.
    """

    line: str
    detail: str
    path: tuple[str | int, ...] = field(default=(), compare=False)
    clause: str = field(default="", compare=False)  # `detail` without its subject, if it has one
    missing: str | None = field(default=None, compare=False)  # a field that the culprit lacks


def describe(error: Any, subject: str) -> Misfit:
    wanted = error.validator_value
    keyword = error.validator
    if error.context:
        # Of a union's choices, only those of the value's own type say anything useful.
        unlike = [each for each in error.context if each.validator == "type" and not each.path]
        ruled_out = {each.schema_path[0] for each in unlike}
        alike = [each for each in error.context if not ruled_out & set(list(each.schema_path)[:1])]
        if not alike:
            keyword = "type"
            wanted = [name for each in unlike for name in type_names(each.validator_value)]
        elif len(ruled_out) == len(wanted) - 1:
            return describe(alike[0], subject)

    path = tuple(error.absolute_path)
    declared = set(error.absolute_schema_path)
    public = [key if isinstance(key, int) or key in declared else "*" for key in path]
    value = error.instance
    if keyword in ("required", "dependencies"):
        name = error.message
        line = f"lacks the required field {_key(name)}"
        strangers = [key for key in value if key not in error.schema.get("properties", ())]
        near = _nearest(name, strangers)
        detail = line + (f"; it has {_key(near)}" if near else "")
    elif keyword == "additionalProperties":
        near = _nearest(path[-1], error.schema.get("properties", ()))
        hint = f"; did you mean {_key(near)}?" if near else ""
        return Misfit(
            f"{_dotted(subject, public[:-1])} has a field that its schema does not allow",
            f"{_dotted(subject, path[:-1])} has the field {_key(path[-1])}, "
            f"which its schema does not allow{hint}",
            path,
        )
    elif keyword == "propertyNames":
        line = "has a field whose name its schema does not allow"
        detail = f"{line}: {_brief(error.message)}"
    elif keyword == "type":
        expected = " or ".join(TYPES[name] for name in dict.fromkeys(type_names(wanted)))
        line = f"must be {expected}, and is {type_of(value)}"
        detail = line + (f" ({_brief(value)})" if isinstance(value, str | int | float) else "")
    else:
        line = _DEMANDS.get(keyword, "is not allowed by its schema").format(_brief(wanted, 120))
        detail = line if isinstance(value, dict | list) else f"{line}, and is {_brief(value)}"
    missing = error.message if keyword in ("required", "dependencies") else None
    told = f"{_dotted(subject, public)} {line}", f"{_dotted(subject, path)} {detail}"
    return Misfit(*told, path, detail, missing)


def _dotted(subject: str, path: Iterable[str | int]) -> str:
    return ".".join([subject, *(_key(str(key)) for key in path)])


def _key(name: str) -> str:
    return name if 0 < len(name) <= 60 and name.isprintable() else _brief(name)


def _brief(value: Json, limit: int = 60) -> str:
    text = json.dumps(value[:limit] if isinstance(value, str) else value, ensure_ascii=False)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _nearest(name: str, candidates: Iterable[str]) -> str | None:
    from difflib import get_close_matches
    from itertools import islice

    folded = {key[:60].lower(): key for key in islice(candidates, 1000)}
    return next((folded[key] for key in get_close_matches(name[:60].lower(), folded, 1, 0.7)), None)
