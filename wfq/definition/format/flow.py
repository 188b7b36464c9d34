"""Conditions, the list of a fan-out, and the exit of a loop."""

import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator

from wfq.definition.format.fields import Check, Mistake, Part
from wfq.definition.issues import Place
from wfq.definition.phrases import listed, quoted, suggest
from wfq.model.conditions import Condition
from wfq.model.plan import MAX_ITEMS, MAX_ITERATIONS
from wfq.model.values import Json

TESTS = ("equals", "not_equals", "in", "exists", "gt", "gte", "lt", "lte")
GROUPS = ("all", "any")
MAX_NESTING = 5  # of `all` and `any`
ONLY_LITERALS = "A condition compares with a written value. Compare two values in a step."


def _ordered(bound: Json) -> Json:
    if type(bound) in (int, float, str):
        return bound
    is_reference = isinstance(bound, dict) and "$ref" in bound
    mend = ONLY_LITERALS if is_reference else "Write a number or a string."
    raise Mistake("invalid-type", f"is {quoted(bound)}, which has no order.", mend)


def _giving_a_list(written: Json) -> Json:
    items, subject = written, "is"
    while isinstance(items, dict) and "$ref" in items:
        if strangers := sorted(items.keys() - {"$ref", "default"}):
            mend = "Only default goes beside $ref. max_parallel and stagger are fields of the step."
            mend = suggest(strangers[0], ["default"], mend)
            raise Mistake("unknown-key", f"has the unknown key {quoted(strangers[0])}.", mend)
        items, subject = items.get("default", []), "has a default that is"
    if not isinstance(items, list):
        items = items.get("ref") if isinstance(items, dict) else items
        is_path = isinstance(items, str) and re.fullmatch(r"(input|steps)(\.[\w-]+)*", items)
        path = items if is_path else "steps.<id>.output"
        mend = f"Write {{ $ref: {path} }}{'' if is_path else ', or the items in [ ]'}."
        raise Mistake("invalid-type", f"{subject} neither a list nor a reference.", mend)
    if len(items) > MAX_ITEMS:
        cause = f"has more than the limit of {MAX_ITEMS:,} items."
        raise Mistake("out-of-range", cause, "Put several in each item, or split the step.")
    if written == []:
        raise Mistake("invalid-value", "is empty.", "Add an item, or remove the step.")
    return written


_Bound = Annotated[Json, Check(_ordered, type=["number", "string"])]
Items = Annotated[Json, Check(_giving_a_list, type=["array", "object"], required=["$ref"])]


class When(Part):
    any_json = ("equals", "not_equals")

    ref: str = ""
    equals: Json = None
    not_equals: Json = None
    among: Annotated[list[Json], Field(min_length=1)] = Field(default=[], alias="in")
    exists: bool | None = None
    gt: _Bound = None
    gte: _Bound = None
    lt: _Bound = None
    lte: _Bound = None
    all: Annotated[list["When"], Field(min_length=1)] = Field(default=[])
    any: Annotated[list["When"], Field(min_length=1)] = Field(default=[])

    @model_validator(mode="wrap")
    @classmethod
    def _is_one_test(cls, written: Json, read: Callable[[Json], Self]) -> Self:
        """The faults of its shape are reported together with those of its fields."""
        if _nesting(written) > MAX_NESTING:
            cause = f"nests all and any deeper than the limit of {MAX_NESTING} levels."
            raise Mistake("out-of-range", cause, "Flatten it, or let a step decide.")
        faults = list(_faults(written)) if isinstance(written, dict) else []
        try:
            when = read(written)
        except ValidationError as refusal:
            faults += refusal.errors(include_url=False)
        if faults:
            raise ValidationError.from_exception_data(cls.__name__, faults)
        return when

    @property
    def condition(self) -> Condition:
        if self.all or self.any:
            parts = tuple(part.condition for part in self.all or self.any)
            return Condition(test="all" if self.all else "any", parts=parts)
        [field] = self.model_fields_set - {"ref"}
        test: Any = "in" if field == "among" else field
        return Condition(self.ref, getattr(self, field), test)

    def tests(self, at: Place) -> Iterator[tuple[Place, Condition]]:
        """Each test of a reference, at any depth, with its place."""
        for index, part in enumerate(self.all or self.any):
            yield from part.tests((*at, "all" if self.all else "any", index))
        if not (self.all or self.any):
            yield at, self.condition


class Exit(Part):
    when: When
    rework: str
    max_iterations: Annotated[int, Field(ge=1, le=MAX_ITERATIONS)]


def _nesting(written: Json) -> int:
    groups = (written.get(key) for key in GROUPS) if isinstance(written, dict) else ()
    parts = (part for group in groups if isinstance(group, list) for part in group)
    return max((1 + _nesting(part) for part in parts), default=0)


def _faults(written: dict[str, Json]) -> Iterator[Any]:
    """In the form of pydantic's own."""
    tests = [key for key in written if key in (*TESTS, *GROUPS)]
    is_group = not written.keys().isdisjoint(GROUPS)
    if len(tests) > 1:
        cause = f"has {listed(tests)}, and a condition is one test."
        mend = (
            "Give each a condition of its own, as in all: [{ ref: …, gt: 0 }, { ref: …, lt: 9 }]."
        )
        yield _fault((), Mistake("conflicting-fields", cause, mend))
    elif is_group and "ref" in written:
        cause, mend = f"stands beside {tests[0]}.", f"Move it into each condition of {tests[0]}."
        yield _fault(("ref",), Mistake("conflicting-fields", cause, mend))
    if not is_group and "ref" not in written:
        yield {"type": "missing", "loc": ("ref",), "input": written}
    if not tests:
        yield {"type": "missing", "loc": ("equals",), "input": written}


def _fault(at: Place, mistake: Mistake) -> Any:
    return {"type": "value_error", "loc": at, "input": None, "ctx": {"error": mistake}}
