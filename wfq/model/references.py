"""References: `{$ref: path}` inside a mapping, and the paths that they follow."""

from collections.abc import Callable, Sequence

from wfq.model.values import Json


class MissingPath(LookupError):
    """A reference leads nowhere. The message names the reference and quotes no value."""


def reference_in(mapping: Json) -> Json:
    """The path if the mapping is exactly `{$ref: path}`, else None."""
    return mapping.get("$ref") if isinstance(mapping, dict) and len(mapping) == 1 else None


def substitute(mapping: Json, resolve: Callable[[str], Json]) -> Json:
    """The mapping with each reference replaced by its value, which is not searched in turn."""
    if isinstance(reference := reference_in(mapping), str):
        return resolve(reference)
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
