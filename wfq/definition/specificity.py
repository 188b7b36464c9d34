"""Whether a contract says more than "some object"."""

from typing import Literal

from wfq.definition.draft7 import pointer
from wfq.model.schema_types import ANNOTATIONS
from wfq.model.values import Json

Specificity = Literal["untyped", "any-object", "specific"]

_RANKS: tuple[Specificity, ...] = ("untyped", "any-object", "specific")


def specificity(schema: Json) -> Specificity:
    """The schema has passed `check_schema`."""
    return _RANKS[_Ranking(schema).of(schema)]


class _Ranking:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._targets: dict[str, int] = {}

    def of(self, schema: Json) -> int:
        if not isinstance(schema, dict):
            return 0 if schema else 2
        if "$ref" in schema:
            return self._of_target(schema["$ref"])
        return max((self._of_keyword(*entry) for entry in schema.items()), default=0)

    def _of_keyword(self, keyword: str, value: Json) -> int:
        match keyword:
            case "type":
                return 1 if "object" in ([value] if isinstance(value, str) else value) else 2
            case "allOf":
                return max(map(self.of, value))
            case "anyOf" | "oneOf":
                return min(map(self.of, value))
            case "properties" | "patternProperties":
                return 2 if any(map(self.of, value.values())) else 0
            case "additionalProperties" | "propertyNames":
                return 2 if self.of(value) else 0
            case "required" | "minProperties" | "dependencies":
                return 2 if value else 0
        return 0 if keyword in ANNOTATIONS else 2

    def _of_target(self, reference: str) -> int:
        if reference not in self._targets:
            self._targets[reference] = 1  # A schema that recurs does so through a container.
            target = self._root
            for key in pointer(reference) or ():
                target = target[int(key) if isinstance(target, list) else key]
            self._targets[reference] = self.of(target)
        return self._targets[reference]
