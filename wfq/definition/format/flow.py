"""Conditions, and the exit of a loop."""

from typing import Annotated

from pydantic import Field

from wfq.definition.format.fields import Part
from wfq.model.conditions import Condition
from wfq.model.plan import MAX_ITERATIONS
from wfq.model.values import Json


class When(Part):
    any_json = ("equals", "not_equals")

    ref: str = ""
    equals: Json = None
    not_equals: Json = None
    among: list[Json] = Field(default=[], alias="in")
    exists: bool = True
    gt: Json = None
    gte: Json = None
    lt: Json = None
    lte: Json = None
    all: list["When"] = Field(default=[])
    any: list["When"] = Field(default=[])

    @property
    def condition(self) -> Condition:
        if self.all or self.any:
            parts = tuple(part.condition for part in self.all or self.any)
            return Condition(test="all" if self.all else "any", parts=parts)
        [(test, operand)] = self.model_dump(
            by_alias=True, exclude_unset=True, exclude={"ref"}
        ).items()
        return Condition(self.ref, operand, test)  # type: ignore[arg-type]


class Exit(Part):
    when: When
    rework: str
    max_iterations: Annotated[int, Field(ge=1, le=MAX_ITERATIONS)]
