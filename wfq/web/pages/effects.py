"""What steps will do to the world, for a person who is about to let them."""

import json
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from wfq.ledger.bundles import Bundles
from wfq.model import values
from wfq.model.conditions import Condition
from wfq.model.errors import one_line
from wfq.model.kinds.action import Action
from wfq.model.kinds.command import Command
from wfq.model.kinds.workflow import Child
from wfq.model.plan import Plan, Step

_TESTS = {
    "equals": "is",
    "not_equals": "is not",
    "in": "is in",
    "exists": "exists:",
    "gt": ">",
    "gte": "≥",
    "lt": "<",
    "lte": "≤",
}


@dataclass(frozen=True)
class Deed:
    step: Step
    effects: tuple[str, ...]  # for a step that calls a workflow, those of that workflow's steps

    def runs(self, with_arguments: bool) -> str:
        """A command line may hold a secret."""
        match self.step.work:
            case Command(argv=[program, _, *_]) if not with_arguments:
                return f"{one_line(program, 160)} …"
            case Command(argv=argv):
                return one_line(shlex.join(argv), 160)
            case Action(name=name):
                return f"action {name}"
            case Child(workflow=name):
                return f"workflow {name}"
        kind = self.step.work.kind
        return "asks a person" if kind == "human" else f"{kind} step"

    @property
    def condition(self) -> str:
        when = self.step.when
        if when is None or when.parts:
            return "its condition holds"
        test = _TESTS.get(when.test, when.test)
        return one_line(f"{when.ref} {test} {json.dumps(when.operand, ensure_ascii=False)}", 160)


def deeds(bundles: Bundles, bundle: str, steps: Iterable[Step]) -> list[Deed]:
    """The gravest first, and otherwise in the order written."""
    found = [Deed(step, _effects(bundles, bundle, step)) for step in steps]
    return sorted(found, key=lambda deed: (set(deed.effects) <= {"write"}, not deed.effects))


def digest_of(deeds: Iterable[Deed]) -> str:
    """Of their effects alone, so that a harmless deployment leaves an open form good."""
    return values.digest({deed.step.id: list(deed.effects) for deed in deeds if deed.effects})


def following(bundles: Bundles, bundle: str, step: str) -> Iterator[Step]:
    """The steps after a human step, but for those that are plainly for a decline."""
    declined = Condition(f"steps.{step}.output.approved", False)
    plan = bundles.manifest(bundle).plan
    reached = _reached(plan, [step])
    return (each for each in plan.graph.values() if each.id in reached and each.when != declined)


def despite_a_decline(bundles: Bundles, bundle: str, step: str) -> list[str]:
    """A declined step has succeeded, so these go ahead: no gate or condition is on their way."""
    plan = bundles.manifest(bundle).plan
    reached = _reached(plan, [step])
    after = [each for each in plan.graph.values() if each.id in reached]
    held = [each.id for each in after if each.when or step in each.approvers]
    loops = [each.id for each in (plan.graph[step], *after) if each.exit]
    behind = _reached(plan, [*held, *loops]).union(held)
    return [each.id for each in after if each.id not in behind]


def _reached(plan: Plan, frontier: list[str]) -> set[str]:
    reached = set[str]()
    while frontier:
        new = {each.id for each in plan.dependants[frontier.pop()]} - reached
        reached |= new
        frontier += new
    return reached


def _effects(bundles: Bundles, bundle: str, step: Step) -> tuple[str, ...]:
    steps = [step]
    if isinstance(step.work, Child):
        family = bundles.family(bundles.manifest(bundle).pinned[step.work.workflow])
        steps += [each for manifest in family.values() for each in manifest.plan.steps.values()]
    found = {effect for each in steps for effect in (*each.gated_effects, *["write"] * each.writes)}
    return tuple(sorted(found))
