"""Values checked against draft-07 schemas.

Most values fit, and most schemas are plain. A plain schema is compiled to a test that can only
say "fits", so the usual case neither imports nor calls `jsonschema`, which judges all the rest.
"""

import json
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from types import EllipsisType, NoneType
from typing import TYPE_CHECKING, Any

from wfq.model.values import Json

if TYPE_CHECKING:
    from jsonschema import ValidationError

UNKNOWN = ...
"""Stands for a part of a value that exists only once a run starts. It is assumed to fit."""

ANNOTATIONS = frozenset(
    {"$schema", "$comment", "title", "description", "default", "examples", "definitions"}
    | {"readOnly", "writeOnly", "contentMediaType", "contentEncoding"}
)
TYPES = {
    "object": "an object",
    "array": "a list",
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "a boolean",
    "null": "null",
}
_CLASSES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (NoneType,),
}
_PLAIN = ANNOTATIONS | {"type", "properties", "required", "additionalProperties", "items"}
_BY_CONTENT = {"enum", "const", "uniqueItems", "contains", "not", "anyOf", "oneOf"}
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


class Schema:
    def __init__(self, document: Json) -> None:
        self.document = document
        self._surely_fits = _quick_test(document)

    def misfit(self, value: Json, subject: str) -> Misfit | None:
        """None if the value fits. `subject` names the value, such as `input`."""
        return None if self._surely_fits(value) else next(self.misfits(value, subject), None)

    def misfits(self, value: Json, subject: str) -> Iterator[Misfit]:
        """Each way in which the value breaks the schema, whatever its UNKNOWN parts may be."""
        if self._surely_fits(value):
            return
        from referencing.exceptions import Unresolvable

        partial = cache(lambda: _holds_unknown(value))
        try:
            for error in self._validator.iter_errors(value):
                if not (partial() and _depends_on_unknown(error)):
                    yield _describe(error, subject)
            return
        except RecursionError:
            cause = f"{subject} and its schema are nested too deeply to be checked"
        except Unresolvable:
            cause = f"{subject} cannot be checked: its schema has a $ref that is not local"
        yield Misfit(cause, cause)

    @cached_property
    def _validator(self) -> Any:
        from referencing import Registry

        document = self.document
        if isinstance(document, dict):
            # Meeting `$schema` again through a `$ref`, jsonschema would revert to its own keywords.
            document = {key: member for key, member in document.items() if key != "$schema"}
        return _validator_class()(document, registry=Registry())  # An empty one fetches nothing.


def type_of(value: Json) -> str:
    """The value's JSON type in words, such as `an integer`."""
    names = (name for name, classes in _CLASSES.items() if type(value) in classes)
    return TYPES.get(next(names, ""), "not JSON")


def _quick_test(schema: Json) -> Callable[[Json], bool]:
    """A test that passes only values that fit. One that it does not pass may fit too."""
    if schema is True or (isinstance(schema, dict) and schema.keys() <= ANNOTATIONS):
        return lambda value: True
    if schema is False or not schema.keys() <= _PLAIN or isinstance(schema.get("items"), list):
        return lambda value: False
    names = _type_names(schema.get("type", list(TYPES)))
    classes = {EllipsisType, *(each for name in names for each in _CLASSES[name])}
    required = frozenset(schema.get("required", ()))
    fields = {name: _quick_test(member) for name, member in schema.get("properties", {}).items()}
    other = _quick_test(schema.get("additionalProperties", True))
    item = _quick_test(schema["items"]) if "items" in schema else None

    def test(value: Json) -> bool:
        kind = type(value)
        if kind not in classes:
            return False
        if kind is dict:
            for name, member in value.items():
                if not fields.get(name, other)(member):
                    return False
            return bool(value.keys() >= required)
        return kind is not list or item is None or all(map(item, value))

    return test


def _type_names(written: str | list[str]) -> list[str]:
    return [written] if isinstance(written, str) else written


def _holds_unknown(value: Json) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_unknown, value.values() if isinstance(value, dict) else value))
    return value is UNKNOWN


def _depends_on_unknown(error: "ValidationError") -> bool:
    instance: Json = error.instance
    return (
        (instance is UNKNOWN and error.validator != "additionalProperties")
        or not {"then", "else"}.isdisjoint(error.schema_path)
        or (str(error.validator) in _BY_CONTENT and _holds_unknown(instance))
    )


def _describe(error: Any, subject: str) -> Misfit:
    wanted = error.validator_value
    keyword = error.validator
    if error.context:
        # Of a union's choices, only those of the value's own type say anything useful.
        unlike = [each for each in error.context if each.validator == "type" and not each.path]
        ruled_out = {each.schema_path[0] for each in unlike}
        alike = [each for each in error.context if not ruled_out & set(list(each.schema_path)[:1])]
        if not alike:
            keyword = "type"
            wanted = [name for each in unlike for name in _type_names(each.validator_value)]
        elif len(ruled_out) == len(wanted) - 1:
            return _describe(alike[0], subject)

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
        expected = " or ".join(TYPES[name] for name in dict.fromkeys(_type_names(wanted)))
        line = f"must be {expected}, and is {type_of(value)}"
        detail = line + (f" ({_brief(value)})" if isinstance(value, str | int | float) else "")
    else:
        line = _DEMANDS.get(keyword, "is not allowed by its schema").format(_brief(wanted, 120))
        detail = line if isinstance(value, dict | list) else f"{line}, and is {_brief(value)}"
    return Misfit(f"{_dotted(subject, public)} {line}", f"{_dotted(subject, path)} {detail}", path)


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


@cache
def _validator_class() -> Any:
    """Draft 7, with the keywords replaced that can raise, take quadratic time or hide a name.

    An error about one field carries that field's name as its message.
    """
    from fractions import Fraction

    from jsonschema import Draft7Validator, ValidationError
    from jsonschema.validators import extend

    stock: Any = Draft7Validator.VALIDATORS
    Errors = Iterator[ValidationError]

    def multiple_of(_: Any, divisor: float, value: Json, schema: Json) -> Errors:
        # By the digits as written: in binary, 0.07 is no multiple of 0.01.
        if type(value) in (int, float) and Fraction(repr(value)) % Fraction(repr(divisor)):
            yield ValidationError("")

    def unique_items(_: Any, unique: bool, value: Json, schema: Json) -> Errors:
        if unique and isinstance(value, list) and len(set(map(_frozen, value))) < len(value):
            yield ValidationError("")

    def required(_: Any, names: list[str], value: Json, schema: Json) -> Errors:
        if isinstance(value, dict):
            yield from (ValidationError(name) for name in names if name not in value)

    def dependencies(validator: Any, by_field: Json, value: Json, schema: Json) -> Errors:
        for name in by_field if isinstance(value, dict) else ():
            if name in value and isinstance(by_field[name], list):
                yield from required(validator, by_field[name], value, schema)
            elif name in value:
                yield from validator.descend(value, by_field[name], schema_path=name)

    def properties(validator: Any, fields: Json, value: Json, schema: Json) -> Errors:
        # jsonschema gives no path for what a `false` schema refuses.
        named = {name: {"false": 0} if sub is False else sub for name, sub in fields.items()}
        yield from stock["properties"](validator, named, value, schema)

    def other_fields(validator: Any, allowed: Json, value: Json, schema: Json) -> Errors:
        declared, patterns = schema.get("properties", ()), schema.get("patternProperties", ())
        for name in value if isinstance(value, dict) and allowed is not True else ():
            if name in declared or any(re.search(pattern, name) for pattern in patterns):
                continue
            if allowed is False:
                yield ValidationError(name, path=[name], instance=value[name])
            else:
                yield from validator.descend(value[name], allowed, path=name)

    def field_names(validator: Any, allowed: Json, value: Json, schema: Json) -> Errors:
        for name in value if isinstance(value, dict) else ():
            if any(validator.descend(name, allowed)):
                yield ValidationError(name)

    def other_items(validator: Any, allowed: Json, value: Json, schema: Json) -> Errors:
        if isinstance(schema.get("items"), list):
            allowed = {"false": 0} if allowed is False else allowed
            yield from stock["additionalItems"](validator, allowed, value, schema)

    def format_(_: Any, name: str, value: Json, schema: Json) -> Errors:
        if isinstance(value, str) and not _has_format(value, name):
            yield ValidationError("")

    keywords = {
        "multipleOf": multiple_of,
        "uniqueItems": unique_items,
        "required": required,
        "dependencies": dependencies,
        "properties": properties,
        "additionalProperties": other_fields,
        "propertyNames": field_names,
        "additionalItems": other_items,
        "format": format_,
        "false": lambda *_: [ValidationError("")],
    }
    return extend(Draft7Validator, keywords)  # type: ignore[no-untyped-call]


def _frozen(value: Json) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _frozen(member)) for key, member in value.items())
    if isinstance(value, list):
        return "list", tuple(map(_frozen, value))
    return isinstance(value, bool), value


def _has_format(text: str, name: str) -> bool:
    if name in ("email", "idn-email"):
        shaped = re.fullmatch(r'(?:[^\s@"]+|"[^\r\n]*")@[^\s@]+', text) is not None
        return shaped and (name == "idn-email" or text.isascii())
    if name == "uuid":
        return re.fullmatch(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text) is not None
    if name in ("iri", "iri-reference"):
        # An IRI is a URI in which non-ASCII text may stand wherever a percent escape may.
        name, text = "u" + name[1:], re.sub(r"[^\x00-\x9f]", "%20", text)
    from jsonschema import Draft7Validator

    try:
        return bool(Draft7Validator.FORMAT_CHECKER.conforms(text, name))
    except Exception:  # Each checker is another library, with its own ways to reject odd text.
        return False
