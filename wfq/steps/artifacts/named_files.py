"""The files that a value names in fields of `format: artifact-ref`."""

from collections.abc import Callable
from urllib.parse import unquote

import regex

from wfq.model.artifacts import FORMAT
from wfq.model.values import Json


def with_files(schema: Json, value: Json, place: Callable[[str], str]) -> Json:
    """The value with `place` applied to each text that any branch of the schema calls a file."""
    return _walk(schema, [schema], value, place)


def _walk(root: Json, schemas: list[Json], value: Json, place: Callable[[str], str]) -> Json:
    if not (branches := _branches(root, schemas)):
        return value
    if isinstance(value, str):
        is_file = any(each.get("format") == FORMAT for each in branches)
        return place(value) if is_file else value
    if isinstance(value, dict):
        return {k: _walk(root, _of_field(branches, k), v, place) for k, v in value.items()}
    if isinstance(value, list):
        return [_walk(root, _of_item(branches, n), v, place) for n, v in enumerate(value)]
    return value


def _branches(root: Json, schemas: list[Json]) -> list[dict[str, Json]]:
    found: dict[int, dict[str, Json]] = {}
    pending = list(schemas)
    while pending:
        if isinstance(schema := pending.pop(), dict) and id(schema) not in found:
            found[id(schema)] = schema
            pending += (each for key in ("allOf", "anyOf", "oneOf") for each in schema.get(key, ()))
            pending += (schema.get("then"), schema.get("else"))
            pending += schema.get("dependencies", {}).values()
            if "$ref" in schema:
                pending.append(_target(root, schema["$ref"]))
    return list(found.values())


def _target(schema: Json, reference: str) -> Json:
    for token in unquote(reference).split("/")[1:]:
        key = token.replace("~1", "/").replace("~0", "~")
        schema = schema[int(key) if isinstance(schema, list) else key]
    return schema


def _of_field(branches: list[dict[str, Json]], key: str) -> list[Json]:
    found = []
    for schema in branches:
        patterns = schema.get("patternProperties", {})
        own = [patterns[each] for each in patterns if regex.search(each, key, timeout=1)]
        if key in schema.get("properties", ()):
            own.append(schema["properties"][key])
        found += own or [schema.get("additionalProperties")]
    return found


def _of_item(branches: list[dict[str, Json]], index: int) -> list[Json]:
    found: list[Json] = []
    for schema in branches:
        if isinstance(items := schema.get("items"), list):
            items = items[index] if index < len(items) else schema.get("additionalItems")
        found += (items, schema.get("contains"))
    return found
