"""One schema as a part of another."""

from collections.abc import Sequence

from wfq.definition.draft7 import BY_NAME
from wfq.model.values import Json

_DATA = ("const", "enum", "default", "examples")


def list_of(schema: Json, nullable: bool) -> Json:
    if nullable:
        return {"type": "array", "items": any_of([schema, {"type": "null"}], "#/items")}
    return {"type": "array", "items": moved(schema, "#/items")}


def any_of(schemas: Sequence[Json], root: str = "#") -> Json:
    return {"anyOf": [moved(each, f"{root}/anyOf/{index}") for index, each in enumerate(schemas)]}


def moved(schema: Json, root: str) -> Json:
    """The schema for the place `root`, with its local references still leading into itself."""
    if isinstance(schema, list):
        return [moved(member, root) for member in schema]
    if not isinstance(schema, dict):
        return schema
    found: dict[str, Json] = {}
    for word, value in schema.items():
        if word == "$ref":
            found[word] = root + value.removeprefix("#")
        elif word in BY_NAME:
            found[word] = {key: moved(member, root) for key, member in value.items()}
        elif word != "$schema":
            found[word] = value if word in _DATA else moved(value, root)
    return found
