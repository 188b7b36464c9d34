"""Draft-07's types and annotations, and a quick test for schemas that use little else."""

from collections.abc import Callable
from types import EllipsisType, NoneType

from wfq.model.values import Json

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


def type_of(value: Json) -> str:
    """The value's JSON type in words, such as `an integer`."""
    names = (name for name, classes in _CLASSES.items() if type(value) in classes)
    return TYPES.get(next(names, ""), "not JSON")


def quick_test(schema: Json) -> Callable[[Json], bool]:
    """A test that passes only values that fit. One that it does not pass may fit too."""
    if schema is True or (isinstance(schema, dict) and schema.keys() <= ANNOTATIONS):
        return lambda value: True
    if schema is False or not schema.keys() <= _PLAIN or isinstance(schema.get("items"), list):
        return lambda value: False
    names = type_names(schema.get("type", list(TYPES)))
    classes = {EllipsisType, *(each for name in names for each in _CLASSES[name])}
    required = frozenset(schema.get("required", ()))
    fields = {name: quick_test(member) for name, member in schema.get("properties", {}).items()}
    other = quick_test(schema.get("additionalProperties", True))
    item = quick_test(schema["items"]) if "items" in schema else None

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


def type_names(written: str | list[str]) -> list[str]:
    return [written] if isinstance(written, str) else written
