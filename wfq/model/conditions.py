"""Conditions: tests of one reference against a literal, and `all` or `any` of several."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from wfq.model import values
from wfq.model.references import MissingPath
from wfq.model.schema_types import type_of
from wfq.model.values import Json

Test = Literal["equals", "not_equals", "in", "exists", "gt", "gte", "lt", "lte", "all", "any"]

ORDERS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


class Incomparable(ValueError):
    """A value has no order beside the literal. The message quotes no value."""


@dataclass(frozen=True)
class Condition:
    ref: str = ""
    operand: Json = None
    test: Test = "equals"
    parts: tuple["Condition", ...] = ()  # of `all` and `any`

    @property
    def written(self) -> Json:
        if self.test in ("all", "any"):
            return {self.test: [part.written for part in self.parts]}
        return {"ref": self.ref, self.test: self.operand}

    def references(self) -> Iterator[str]:
        if self.ref:
            yield self.ref
        for part in self.parts:
            yield from part.references()

    def holds(self, resolve: Callable[[str], Json]) -> bool:
        """Parts are tried in order, and only as far as needed. Raises MissingPath, Incomparable."""
        if self.test in ("all", "any"):
            verdicts = (part.holds(resolve) for part in self.parts)
            return all(verdicts) if self.test == "all" else any(verdicts)
        try:
            value = resolve(self.ref)
        except MissingPath:
            if self.test != "exists":
                raise
            return not self.operand
        match self.test:
            case "exists":
                return bool(self.operand)
            case "equals" | "not_equals":
                return values.equal(value, self.operand) == (self.test == "equals")
            case "in":
                return any(values.equal(value, member) for member in self.operand)
        is_text = isinstance(self.operand, str)
        if type(value) not in ((str,) if is_text else (int, float)):
            wanted = "a string" if is_text else "a number"
            raise Incomparable(f"{self.test} takes {wanted}, and {self.ref} is {type_of(value)}")
        return bool(ORDERS[self.test](value, self.operand))
