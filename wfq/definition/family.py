"""The workflows that a definition calls, at any depth.

Each is validated and summed up once in a pass, however many paths lead to it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import prod
from typing import TYPE_CHECKING, TypeVar, get_args

from wfq.definition.draft import Draft
from wfq.definition.format.steps import WorkflowStep
from wfq.model.config import GATED_EFFECTS
from wfq.model.plan import CONFIDENTIAL_CLASSES, DataClass, FanOut

if TYPE_CHECKING:
    from wfq.definition.validate import Verdict

MAX_DEPTH = 10  # generations of children
MAX_RUNS = 10_000  # children of one run, at every depth together

_Known = TypeVar("_Known")


@dataclass(frozen=True)
class Conduct:
    """Of a workflow with all that it calls. A step is named as `workflow/step`."""

    runs: int = 1
    data_class: DataClass = "public"  # the strictest
    gated: dict[str, str] = field(default_factory=dict)  # a step that has each such effect


def calls(draft: Draft) -> Iterator[tuple[str, WorkflowStep]]:
    """The workflow steps that lead somewhere, and never back. Other rules report the rest."""
    for name, step in draft.steps_of(WorkflowStep):
        linked = draft.findings.readable(("steps", name, "workflow"))
        other = step.workflow
        if linked and draft.home.has(other) and draft.neighbours.ends(other, "steps"):
            yield name, step


def times_called(draft: Draft, name: str) -> int:
    """In one run. A list that only the run knows counts as the items that may be live at once."""
    step, times = draft.steps[name], 1
    if isinstance(step.for_each, list):
        times = len(step.for_each)
    elif step.for_each is not None:
        times = step.max_parallel or FanOut.max_parallel
    exits = (draft.steps[last].exit for last in draft.loops.around(name))
    return times * prod(each.max_iterations for each in exits if each)


def is_too_deep(draft: Draft, workflow: str, room: int = MAX_DEPTH) -> bool:
    """Whether it and its children make more generations than there is room for."""
    below = draft.neighbours.links(workflow, "steps")
    return not room or once(
        draft, ("deep", workflow, room), lambda: any(is_too_deep(draft, n, room - 1) for n in below)
    )


def verdict_of(draft: Draft, workflow: str) -> "Verdict":
    from wfq.definition.validate import validate  # It imports the rules, which lead here.

    def look() -> "Verdict":
        with draft.neighbours.shared():
            return validate(draft.home, draft.home.path_of(workflow), draft.config)

    return once(draft, ("verdict", workflow), look)


def descendants(*drafts: Draft) -> dict[str, "Verdict"]:
    """By name. It does not go on through one that is invalid."""
    found: dict[str, Verdict] = {}
    pending = list(drafts)
    while pending:
        caller = pending.pop()
        for _, step in caller.steps_of(WorkflowStep):
            if step.workflow not in found:
                verdict = found[step.workflow] = verdict_of(caller, step.workflow)
                if verdict.draft and verdict.valid:
                    pending.append(verdict.draft)
    return found


def conduct_of(draft: Draft, workflow: str) -> Conduct:
    """Of one of its `calls`."""

    def look() -> Conduct:
        child = None if is_too_deep(draft, workflow) else verdict_of(draft, workflow).draft
        return _conduct(child) if child else Conduct()

    return once(draft, ("conduct", workflow), look)


def data_class_of(draft: Draft) -> DataClass:
    """Values pass both ways, so one confidential member makes the whole family so."""
    below = [conduct_of(draft, step.workflow).data_class for _, step in calls(draft)]
    return stricter(draft.top.data_class, *below)


def stricter(own: DataClass, *others: DataClass) -> DataClass:
    binding = (other for other in others if other in CONFIDENTIAL_CLASSES)
    return max((own, *binding), key=get_args(DataClass).index)


def once(draft: Draft, key: tuple[object, ...], find: Callable[[], _Known]) -> _Known:
    known = draft.neighbours.known
    if key not in known:
        known[key] = find()
    found: _Known = known[key]
    return found


def _conduct(draft: Draft) -> Conduct:
    runs, gated = 1, dict[str, str]()
    for name, step in draft.steps.items():
        for effect in draft.effects_of(step).intersection(GATED_EFFECTS):
            gated.setdefault(effect, f"{draft.top.name}/{name}")
    for name, step in calls(draft):
        below = conduct_of(draft, step.workflow)
        runs, gated = runs + times_called(draft, name) * below.runs, below.gated | gated
    return Conduct(runs, data_class_of(draft), gated)
