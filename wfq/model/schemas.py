"""Values checked against draft-07 schemas.

Most values fit, and most schemas are plain. A plain schema is compiled to a test that can only
say "fits", so the usual case neither imports nor calls `jsonschema`, which judges all the rest.
"""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from wfq.model.misfits import Misfit, describe
from wfq.model.schema_types import quick_test
from wfq.model.values import Json

if TYPE_CHECKING:
    from jsonschema import ValidationError

UNKNOWN = ...
"""Stands for a part of a value that exists only once a run starts. It is assumed to fit."""

_BY_CONTENT = {"enum", "const", "uniqueItems", "contains", "not", "anyOf", "oneOf"}


class Schema:
    def __init__(self, document: Json) -> None:
        self.document = document
        self._surely_fits = quick_test(document)

    def misfit(self, value: Json, subject: str) -> Misfit | None:
        """None if the value fits. `subject` names the value, such as `input`."""
        return None if self._surely_fits(value) else next(self.misfits(value, subject), None)

    def misfits(self, value: Json, subject: str) -> Iterator[Misfit]:
        """Each way in which the value breaks the schema, whatever its UNKNOWN parts may be."""
        if self._surely_fits(value):
            return
        from referencing.exceptions import Unresolvable

        partial = cache(lambda: _holds_unknown(value))
        try:
            for error in self._validator.iter_errors(value):
                if not (partial() and _depends_on_unknown(error)):
                    yield describe(error, subject)
            return
        except RecursionError:
            cause = f"{subject} and its schema are nested too deeply to be checked"
        except TimeoutError:
            cause = f"{subject} cannot be checked: a pattern in its schema backtracks too long"
        except Unresolvable:
            cause = f"{subject} cannot be checked: its schema has a $ref that is not local"
        yield Misfit(cause, cause)

    @cached_property
    def _validator(self) -> Any:
        from referencing import Registry

        from wfq.model.schema_keywords import validator_class

        document = self.document
        if isinstance(document, dict):
            # Meeting `$schema` again through a `$ref`, jsonschema would revert to its own keywords.
            document = {key: member for key, member in document.items() if key != "$schema"}
        return validator_class()(document, registry=Registry())  # An empty one fetches nothing.


def _holds_unknown(value: Json) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_unknown, value.values() if isinstance(value, dict) else value))
    return value is UNKNOWN


def _depends_on_unknown(error: "ValidationError") -> bool:
    instance: Json = error.instance
    return (
        (instance is UNKNOWN and error.validator != "additionalProperties")
        or not {"then", "else"}.isdisjoint(error.schema_path)
        or (str(error.validator) in _BY_CONTENT and _holds_unknown(instance))
    )
