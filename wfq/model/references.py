"""References: `{$ref: path}` inside a mapping, and the paths that they follow."""

from collections.abc import Callable, Sequence

from wfq.model.values import Json

ROOTS = ("input", "steps", "trigger", "payload", "item", "index", "loop")
PREVIOUS = "loop.previous"


class MissingPath(LookupError):
    """A reference leads nowhere. The message names the reference and quotes no value."""


def reference_in(mapping: Json) -> Json:
    """The path if the mapping is `{$ref: path}`, with or without a `default`, else None.

    Beside a default the path must have a known root, since a JSON Schema has those two keys too.
    """
    if not isinstance(mapping, dict) or len(mapping) > 2:
        return None
    path = mapping.get("$ref")
    if len(mapping) == 1:
        return path
    is_known = isinstance(path, str) and path.partition(".")[0] in ROOTS
    return path if is_known and "default" in mapping else None


def substitute(mapping: Json, resolve: Callable[[str], Json]) -> Json:
    """The mapping with each reference replaced by its value, which is not searched in turn."""
    if isinstance(reference := reference_in(mapping), str):
        try:
            return resolve(reference)
        except MissingPath:
            if "default" in mapping:
                return substitute(mapping["default"], resolve)
            if reference == PREVIOUS:
                return None
            raise
    if isinstance(mapping, dict):
        return {key: substitute(member, resolve) for key, member in mapping.items()}
    if isinstance(mapping, list):
        return [substitute(member, resolve) for member in mapping]
    return mapping


def follow(value: Json, segments: Sequence[str], start: int) -> Json:
    """Walk `segments[start:]` down from the value that the earlier segments name."""
    for depth in range(start, len(segments)):
        segment = segments[depth]
        if isinstance(value, dict) and segment in value:
            value = value[segment]
        elif isinstance(value, list) and _is_index(segment, len(value)):
            value = value[int(segment)]
        else:
            parent = ".".join(segments[:depth])
            member = "item" if isinstance(value, list) else "field"
            raise MissingPath(
                f"{'.'.join(segments)} is missing: {parent} has no {member} {segment}"
            )
    return value


def _is_index(segment: str, length: int) -> bool:
    return segment.isascii() and segment.isdigit() and len(segment) < 10 and int(segment) < length
