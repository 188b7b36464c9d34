"""The draft-07 validator, with wfq's own versions of some keywords."""

import re
from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import cache, partial
from typing import Any

import regex
from jsonschema import Draft7Validator, ValidationError
from jsonschema.validators import extend

from wfq.model.values import Json


@cache
def validator_class() -> Any:
    """Draft 7, with the keywords replaced that can raise, take too long or hide a name.

    An error about one field carries that field's name as its message.
    """
    stock: Any = Draft7Validator.VALIDATORS
    Errors = Iterator[ValidationError]

    def pattern(_: Any, wanted: str, value: Json, schema: Json) -> Errors:
        if isinstance(value, str) and not _matches(wanted, value):
            yield ValidationError("")

    def pattern_fields(validator: Any, by_pattern: Json, value: Json, schema: Json) -> Errors:
        for wanted, member in by_pattern.items() if isinstance(value, dict) else ():
            for name in filter(partial(_matches, wanted), value):
                yield from validator.descend(value[name], member, path=name, schema_path=wanted)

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
            if name in declared or any(_matches(wanted, name) for wanted in patterns):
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
        "pattern": pattern,
        "patternProperties": pattern_fields,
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


def _matches(pattern: str, text: str) -> bool:
    """Raises TimeoutError, where `re` could backtrack for years and hang a coordinator."""
    return regex.search(pattern, text, timeout=1 + len(text) / 1_000_000) is not None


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
    try:
        return bool(Draft7Validator.FORMAT_CHECKER.conforms(text, name))
    except Exception:  # Each checker is another library, with its own ways to reject odd text.
        return False
