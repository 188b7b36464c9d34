"""Which references give files."""

from wfq.definition.connections.origins import Origin, found_in, origins_of
from wfq.definition.connections.shapes import shapes_of
from wfq.definition.connections.terms import TooIntricate
from wfq.definition.draft import Draft
from wfq.definition.mappings import references_in
from wfq.model.artifacts import FORMAT
from wfq.model.values import Json


def gives_a_file(draft: Draft, mapping: Json, user: str) -> bool:
    """Whether a reference or its default does. Then no other text may come in its place."""
    paths = (str(holder["$ref"]) for _, holder in references_in(mapping, ()))
    return any(_is_a_file(each) for path in paths for each in origins_of(draft, path, user))


def _is_a_file(origin: Origin) -> bool:
    try:
        shapes = [shape for terms in found_in([origin])[0] for shape in shapes_of(terms)]
    except (TooIntricate, RecursionError):
        return False
    values = [shape for shape in shapes if shape.kind != "null"]
    return bool(values) and all(FORMAT in shape.said("format") for shape in values)
