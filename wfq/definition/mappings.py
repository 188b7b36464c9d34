"""The references inside a mapping."""

from collections.abc import Iterator

from wfq.definition.issues import Place
from wfq.model.values import Json


def references_in(mapping: Json, at: Place) -> Iterator[tuple[Place, dict[str, Json]]]:
    """Each object that has a `$ref` key, well formed or not, with its place."""
    if isinstance(mapping, dict):
        if "$ref" in mapping:
            yield at, mapping
        for key, member in mapping.items():
            yield from references_in(member, (*at, key))
    elif isinstance(mapping, list):
        for index, member in enumerate(mapping):
            yield from references_in(member, (*at, index))
