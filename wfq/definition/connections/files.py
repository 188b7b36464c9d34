"""Which references give files."""

from wfq.definition.connections.origins import found_in, origins_of
from wfq.definition.connections.shapes import shapes_of
from wfq.definition.connections.terms import TooIntricate
from wfq.definition.draft import Draft
from wfq.definition.mappings import references_in
from wfq.model.artifacts import FORMAT
from wfq.model.values import Json


def gives_a_file(draft: Draft, mapping: Json, user: str) -> bool:
    """Whether a reference or its default does. Then no other text may come in its place."""
    paths = (str(holder["$ref"]) for _, holder in references_in(mapping, ()))
    origins = (origin for path in paths for origin in origins_of(draft, path, user))
    try:
        found = ([shapes_of(terms) for terms in found_in([each])[0]] for each in origins)
        given = ([one for each in shapes for one in each if one.kind != "null"] for shapes in found)
        return any(each and all(FORMAT in shape.said("format") for shape in each) for each in given)
    except (TooIntricate, RecursionError):
        return False
