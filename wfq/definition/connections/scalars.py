"""What a shape of strings, numbers, booleans or null allows."""

import math
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from wfq.definition.connections.shapes import Shape, passes, shapes_of, types_of
from wfq.model.values import Json

_KIND_OF = {str: "string", int: "number", float: "number", bool: "boolean", type(None): "null"}
_ASSERTED = {"string": ("pattern", "format"), "number": ("multipleOf",)}
_MOST_COUNTED = 64


class Bound(NamedTuple):
    """A lower bound, or a negated upper one: either way, the greater is the stricter."""

    at: float
    exclusive: bool = False


class Scalars:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.kind = shape.kind
        self.whole = self.kind == "number" and (
            any("number" not in types_of(term) for term in shape.terms)
            or any(step % 1 == 0 for step in shape.said("multipleOf"))
        )
        if self.kind == "string":
            self.low, self.high = Bound(shape.size[0]), Bound(-shape.size[1])
        else:
            self.low, self.high = self._bound("Minimum", 1), self._bound("Maximum", -1)

    @cached_property
    def values(self) -> list[Json] | None:
        """Every value, if they are listed or few."""
        candidates: list[Json] | None = None
        if self._lists:
            candidates = list(self._lists[0])
        elif self.kind in ("boolean", "null"):
            candidates = [True, False] if self.kind == "boolean" else [None]
        elif self.low.at > -self.high.at:
            candidates = []
        elif self.kind == "number" and self.low.at == -self.high.at:
            candidates = [self.low.at]
        elif self.whole and -math.inf not in (self.low.at, self.high.at):
            span = range(int(self.low.at), int(-self.high.at) + 1)
            candidates = None if span[_MOST_COUNTED:] else list(span)
        return None if candidates is None else list(filter(self.allows, candidates))

    def allows(self, value: Json) -> bool:
        if any(value not in each for each in self._lists) or (self.whole and value % 1):
            return False
        if self.kind in _ASSERTED:
            measure = len(value) if self.kind == "string" else value
            if Bound(measure) < self.low or Bound(-measure) < self.high:
                return False
        return all(passes(*each, value) for each in self.assertions) and not any(
            rival.allows(value) for rival in self._rivals
        )

    def covers(self, other: "Scalars") -> bool:
        """Whether all of the other's values, which are too many to try, meet the plain keywords."""
        return (
            not self._lists
            and other.whole >= self.whole
            and other.low >= self.low
            and other.high >= self.high
            and all(other._implies(*each) for each in self.assertions)
        )

    @cached_property
    def assertions(self) -> list[tuple[str, Json]]:
        words = _ASSERTED.get(self.kind, ())
        return [(word, demand) for word in words for demand in self.shape.said(word)]

    @cached_property
    def _lists(self) -> list[dict[Json, None]]:
        lists = [*self.shape.said("enum"), *([value] for value in self.shape.said("const"))]
        return [
            dict.fromkeys(value for value in each if _KIND_OF.get(type(value)) == self.kind)
            for each in lists
        ]

    @cached_property
    def _rivals(self) -> list["Scalars"]:
        shapes = (shape for rival in self.shape.rivals for shape in shapes_of((rival,)))
        return [Scalars(shape) for shape in shapes if shape.kind == self.kind]

    def _implies(self, keyword: str, demand: Json) -> bool:
        if keyword != "multipleOf":
            return demand in self.shape.said(keyword)
        steps = [*self.shape.said(keyword), *([1] if self.whole else [])]
        return any(Fraction(repr(step)) % Fraction(repr(demand)) == 0 for step in steps)

    def _bound(self, word: str, sign: int) -> Bound:
        bounds = [Bound(sign * at) for at in self.shape.said(word.lower())]
        bounds += [Bound(sign * at, True) for at in self.shape.said("exclusive" + word)]
        if not bounds:
            return Bound(-math.inf)
        at, exclusive = max(bounds)
        if self.whole:
            return Bound(math.floor(at) + 1 if exclusive else math.ceil(at))
        return Bound(at, exclusive)
