"""Tests in `when` and `exit.when` whose verdict is settled before any run, or that must fail."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from wfq.definition.connections.certainty import Known
from wfq.definition.connections.classifying import Target
from wfq.definition.connections.fit import Fit
from wfq.definition.connections.gaps import gap_in, list_taken_for_an_item
from wfq.definition.connections.origins import Origin, found_in, origins_of
from wfq.definition.connections.terms import TooIntricate
from wfq.definition.draft import Draft
from wfq.definition.format.flow import When
from wfq.definition.issues import Place, dotted
from wfq.definition.phrases import quoted
from wfq.definition.rules.types import mend_for_a_list
from wfq.model.conditions import ORDERS, Condition
from wfq.model.values import Json

_BOUNDS = {"gt": "exclusiveMinimum", "gte": "minimum", "lt": "exclusiveMaximum", "lte": "maximum"}
_MOST_RIVALS = 20  # tests of one reference that are compared with one another


@dataclass(frozen=True)
class _Test:
    draft: Draft
    step: str
    place: Place
    condition: Condition
    known: Known

    def fit(self, wanted: Json, origins: list[Origin]) -> Fit:
        return Target(wanted).fit_found(lambda: found_in(origins))

    def never_holds(self, why: str, mend: str) -> None:
        if "any" in self.place[2:]:
            effect = "This test never holds"
        elif self.place[2] == "exit":
            effect = f"{self.step} never leaves its loop"
        else:
            effect = f"{self.step} is always skipped"
        self.warn(f"{effect}: {why}.", mend)

    def warn(self, cause: str, mend: str) -> None:
        self.draft.findings.warn((*self.place, self.condition.test), "type-mismatch", cause, mend)


def conditions_can_hold(draft: Draft) -> None:
    warned = {issue.path for issue in (*draft.findings.errors, *draft.findings.warnings)}
    for tests in _conditions(draft):
        earlier: dict[str, list[Json]] = {}
        for test in tests:
            origins = origins_of(draft, test.condition.ref, test.step)
            if not origins or dotted((*test.place, "ref")) in warned or _cannot_be_read(test):
                continue
            with suppress(TooIntricate, RecursionError):
                if not _is_settled(test, origins):
                    _contradicts(test, earlier.setdefault(test.condition.ref, []))


def _conditions(draft: Draft) -> Iterator[list[_Test]]:
    def tests(name: str, when: When, at: Place, known: Known) -> list[_Test]:
        each = zip(when.tests(at), draft.certainty.tests(known, name, when.condition), strict=False)
        return [_Test(draft, name, place, *found) for (place, _), found in each]

    for name, step in draft.graph_steps.items():
        if step.when:
            yield tests(name, step.when, ("steps", name, "when"), draft.certainty.judging(name))
        if step.exit:
            at = ("steps", name, "exit", "when")
            yield tests(name, step.exit.when, at, draft.certainty.finished(name))


def _cannot_be_read(test: _Test) -> bool:
    draft, ref, place = test.draft, test.condition.ref, (*test.place, "ref")
    gap = gap_in(draft, ref, test.step, test.known)
    if fan_out := list_taken_for_an_item(draft, ref, test.step):
        cause = f"{ref} is never there."
        draft.findings.error(place, "type-mismatch", cause, mend_for_a_list(fan_out))
    elif test.condition.test != "exists" and ref.startswith("steps.") and gap:
        cause = f"{ref} is missing {gap.when}, and this test then fails {test.step}."
        mend = f"Put it after a guard, as in all: [{gap.guard}, …]."
        draft.findings.warn(place, "invalid-reference", cause, mend)
    return fan_out is not None


def _is_settled(test: _Test, origins: list[Origin]) -> bool:
    """By the schema of what it reads."""
    ref, operand, word = test.condition.ref, test.condition.operand, test.condition.test
    if word == "exists":
        return _presence_is_settled(test, origins)
    if word in ORDERS:
        kind = "string" if isinstance(operand, str) else "number"
        if (fit := test.fit({"type": kind}, origins)).total:
            cause = f"{word}: {quoted(operand)} takes a {kind}, but {ref} {fit.found}."
            mend = "Compare a number with a number, or a string with a string."
            test.draft.findings.error((*test.place, word), "type-mismatch", cause, mend)
            return True
    if (fit := test.fit(_allowed(test.condition), origins)).total:
        mend = f"Compare it with a value that it can have, not {quoted(operand)}."
        if word in (*ORDERS, "not_equals"):
            mend = f"Change {word}: {quoted(operand)}, or the schema."
        test.never_holds(f"{dotted((ref, *fit.path))} {fit.found}", mend)
        return True
    for value in {"in": operand, "not_equals": [operand]}.get(word, ()):
        if (fit := test.fit({"const": value}, origins)).total:
            cause = f"{ref} is never {quoted(value)}: {dotted((ref, *fit.path))} {fit.found}."
            test.warn(cause, "Name a value that it can have.")
            return True
    return False


def _presence_is_settled(test: _Test, origins: list[Origin]) -> bool:
    ref, (found, promised) = test.condition.ref, found_in(origins)
    if test.condition.operand and not found:
        test.never_holds(f"the schema allows no {ref}", "Change the path, or the schema.")
    elif not test.condition.operand and promised and found and not _may_be_absent(test):
        mend = "Null is not missing: for that, write equals: null."
        test.never_holds(f"{ref} is always there", mend)
    return True


def _may_be_absent(test: _Test) -> bool:
    """Whatever its schema promises."""
    draft, ref = test.draft, test.condition.ref
    match ref.split("."):
        case ["trigger", *_] | ["loop", "previous", *_]:
            return True
        case ["steps", name, "output", *_]:
            return not test.known.succeeded & draft.graph.group([name])
    return False


def _contradicts(test: _Test, earlier: list[Json]) -> None:
    """Among the tests that must all hold."""
    if "any" in test.place[2:] or len(earlier) >= _MOST_RIVALS:
        return
    allowed = _allowed(test.condition)
    if earlier and Target(allowed).fit({"allOf": list(earlier)}).total:
        why = f"{test.condition.ref} cannot pass both this test and those before it"
        test.never_holds(why, "If one of them is enough, write any in place of all.")
    else:
        earlier.append(allowed)


def _allowed(test: Condition) -> Json:
    """The schema of the values that pass it, or of more."""
    match test.test:
        case "equals":
            return {"const": test.operand}
        case "not_equals":
            return {"not": {"const": test.operand}}
        case "in":
            return {"enum": test.operand}
    if isinstance(test.operand, str):
        return {"type": "string"}
    return {"type": "number", _BOUNDS[test.test]: test.operand}
