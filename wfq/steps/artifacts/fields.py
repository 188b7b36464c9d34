"""Where a value has files, and how to name such a field without quoting the value."""

from collections.abc import Iterator, Mapping

from wfq.model.artifacts import names_files
from wfq.model.values import Json, dump
from wfq.steps.artifacts.named_files import with_files


def declared(schema: Json, value: Json) -> list[str]:
    """Each different text that is in a field of `format: artifact-ref`."""
    found: dict[str, str] = {}
    if names_files(schema):
        with_files(schema, value, lambda text: found.setdefault(text, text))
    return list(found)


def swapped(value: Json, swaps: Mapping[str, str]) -> Json:
    if isinstance(value, dict):
        return {key: swapped(member, swaps) for key, member in value.items()}
    if isinstance(value, list):
        return [swapped(member, swaps) for member in value]
    return swaps.get(value, value) if isinstance(value, str) else value


def field_of(text: str, value: Json, subject: str, known: Json) -> str:
    """A key may be data, so only those that are in `known`, a part of the definition, are named."""
    written = dump(known)
    keys = next(_places(text, value), ())
    shown = (k if isinstance(k, int) or dump(k) + b":" in written else "*" for k in keys)
    return ".".join([subject, *map(str, shown)])


def _places(text: str, value: Json) -> Iterator[tuple[str | int, ...]]:
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from ((key, *rest) for rest in _places(text, member))
    elif value == text:
        yield ()
