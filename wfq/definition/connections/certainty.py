"""What is certain of the earlier steps when one starts, given its join and its `when`."""

import operator
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

from wfq.definition.connections.origins import STATUSES
from wfq.model.conditions import Condition, Incomparable
from wfq.model.instances import UNDO
from wfq.model.values import Json

if TYPE_CHECKING:
    from wfq.definition.draft import Draft


class Known(NamedTuple):
    """Groups of the graph."""

    ran: int = 0  # and so succeeded or failed
    gave: int = 0  # an output, as a fan-out or a loop can though it fails
    succeeded: int = 0
    reworked: int = 0  # the last steps of loops that are past their first iteration


class Certainty:
    """One walk down the graph. Where the graph has a fault, little or nothing is known."""

    def __init__(self, draft: "Draft") -> None:
        self._draft = draft
        self._judging: dict[str, Known] = {}
        self._starting: dict[str, Known] = {}
        graph = draft.graph
        sure = filter(graph.is_sure, draft.graph_steps)
        self.order = sorted(sure, key=lambda name: graph.before(name).bit_count())  # needs first
        for name in self.order:
            known = self._judging[name] = self._joined(name)
            when = draft.steps[name].when
            self._starting[name] = self.given(known, name, when.condition) if when else known

    def judging(self, name: str) -> Known:
        """When its needs let it go on, and its `when` is yet to be judged."""
        return self._judging.get(name, Known())

    def listing(self, name: str) -> Known:
        """Of the step as a whole, which a `when` for each item tells nothing about."""
        return self.judging(name) if self._draft.picks_items(name) else self.starting(name)

    def starting(self, name: str) -> Known:
        step = name.removesuffix(UNDO)
        known = self._starting.get(step, Known())
        return known if step == name else _both(known, self.finished(step))

    def without(self, name: str, absent: int) -> Known:
        """What a `join: any` shows, given that the steps in `absent` gave no output."""
        step = self._draft.steps[name]
        needs = [need for need in step.step_needs if step.join == "any" and need in self._judging]
        left = [each for each in map(self._succeeded, needs) if not each.gave & absent]
        return _either(left) if left else Known()

    def statuses(self, known: Known, name: str) -> list[str]:
        bit = self._draft.graph.group([name])
        return list(STATUSES[: 1 if known.succeeded & bit else 2 if known.ran & bit else 3])

    def tests(
        self, known: Known, user: str, condition: Condition
    ) -> Iterator[tuple[Condition, Known]]:
        """Each test of a reference, with what those before it have shown if it is reached."""
        if condition.ref:
            yield condition, known
        for part in condition.parts:
            yield from self.tests(known, user, part)
            known = self.given(known, user, part, condition.test == "all")

    def given(self, known: Known, user: str, condition: Condition, held: bool = True) -> Known:
        """What is known once the condition has held, or has not."""
        if condition.ref:
            return _both(known, self._shown(known, user, condition, held))
        goes_on, stops = condition.test == "all", []
        for part in condition.parts:
            stops += [] if held == goes_on else [self.given(known, user, part, held)]
            known = self.given(known, user, part, goes_on)
        return _either(stops) if stops else known

    def _shown(self, known: Known, user: str, test: Condition, held: bool) -> Known:
        def allows(value: Json) -> bool:
            with suppress(Incomparable):
                return test.holds(lambda _: value) == held
            return True

        is_there = test.test != "exists" or test.operand == held
        steps = self._draft.graph_steps
        match test.ref.split("."):
            case ["steps", name, "output", *_] if name in steps and is_there:
                return self.finished(name)
            case ["steps", name, "status"] if name in steps:
                return self._ended(name, filter(allows, self.statuses(known, name)))
            case ["steps", name, "error"] if name in steps and test.operand is None:
                errors = {"succeeded": None, "failed": "a line", "skipped": None}
                possible = self.statuses(known, name)
                return self._ended(name, (each for each in possible if allows(errors[each])))
            case ["loop", "iteration"] if not allows(1):
                return Known(reworked=self.loop_of(user))
            case ["loop", "previous" | "steps", *_] if is_there:
                return Known(reworked=self.loop_of(user))
        return Known()

    def loop_of(self, name: str) -> int:
        last = self._draft.loops.innermost(name)
        return self._draft.graph.group([last] if last else [])

    def _joined(self, name: str) -> Known:
        draft = self._draft
        needs = [need for need in draft.steps[name].step_needs if need in self._judging]
        match draft.steps[name].join if needs else "always":
            case "all":
                each = (self._ran(n) if draft.tolerates(n) else self._succeeded(n) for n in needs)
                return reduce(_both, each)
            case "any":
                return _either(map(self._succeeded, needs))
        return Known()

    def _ended(self, name: str, possible: Iterable[str]) -> Known:
        statuses = set(possible)
        if statuses == {"succeeded"}:
            return self._succeeded(name)
        return Known() if "skipped" in statuses else self._ran(name)

    def _ran(self, name: str) -> Known:
        bit = self._draft.graph.group([name])
        has_a_list = self._draft.tolerates(name) and self._draft.steps[name].for_each is not None
        return _both(self.judging(name), Known(bit, bit if has_a_list else 0))

    def finished(self, name: str) -> Known:
        """Once it has an output."""
        step, bit = self._draft.steps[name], self._draft.graph.group([name])
        may_have_failed = step.for_each is not None or step.exit is not None
        return _both(self.listing(name), Known(bit, bit, 0 if may_have_failed else bit))

    def _succeeded(self, name: str) -> Known:
        bit = self._draft.graph.group([name])
        return _both(self.listing(name), Known(bit, bit, bit))


def _both(one: Known, other: Known) -> Known:
    return Known(*map(operator.or_, one, other))


def _either(several: Iterable[Known]) -> Known:
    return Known(*(reduce(operator.and_, groups) for groups in zip(*several, strict=True)))
