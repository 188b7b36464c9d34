"""A plan: a valid definition with its defaults filled in and its contracts looked up.

Plans are stored in bundles, so a deployed workflow keeps its meaning whatever later releases
make of its text. A new field needs a default, and a field is never renamed.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from wfq.model.artifacts import names_files
from wfq.model.conditions import Condition
from wfq.model.instances import UNDO, Instance
from wfq.model.kinds.action import Action
from wfq.model.kinds.agent import Agent
from wfq.model.kinds.asking import Judgment, Model
from wfq.model.kinds.command import Command
from wfq.model.kinds.human import Human
from wfq.model.kinds.wait import Wait
from wfq.model.kinds.workflow import Child
from wfq.model.needs import queue_of
from wfq.model.schemas import Schema
from wfq.model.severities import Severity
from wfq.model.times import MINUTE
from wfq.model.triggers import AfterTrigger, EventTrigger, ManualTrigger, QueueTrigger, TimeTrigger
from wfq.model.values import Json

DataClass = Literal["public", "internal", "confidential", "restricted"]

CONFIDENTIAL_CLASSES = ("confidential", "restricted")
DEFAULT_TIMEOUT = 10 * MINUTE
MAX_ITEMS = 50_000  # in one fan-out
MAX_PARALLEL = 1000
MAX_ITERATIONS = 100
MAX_INSTANCES = 200_000  # the items and further iterations of one run
SCORER = ".evaluate"  # ends the name of a workflow's scorer. No written name has a dot.


Work: TypeAlias = Command | Action | Model | Agent | Judgment | Human | Child | Wait


@dataclass(frozen=True)
class FanOut:
    items: Json  # a mapping that gives the list
    max_parallel: int = 16
    stagger_ms: int | None = None


@dataclass(frozen=True)
class Exit:
    when: Condition
    rework: str
    max_iterations: int


@dataclass(frozen=True)
class Step:
    id: str
    work: Work
    needs: tuple[str, ...] = ()
    worker_needs: tuple[str, ...] = ()
    mapping: Json = field(default_factory=lambda: {"$ref": "input"})
    when: Condition | None = None
    input_schema: Json = True
    output_schema: Json = True
    safe: bool = False  # safe to repeat when its worker is lost
    authorities: tuple[str, ...] = ()
    timeout_ms: int = DEFAULT_TIMEOUT
    max_wait_ms: int | None = None
    retries: int = 0
    retry_delay_ms: int = 0
    retry_backoff: Literal["fixed", "exponential"] = "fixed"
    retry_delay_max_ms: int | None = None
    retry_on_timeout: bool = False
    on_error: Literal["stop", "continue", "tolerate"] = "stop"
    gated_effects: tuple[str, ...] = ()  # those of outbound, money and deploy that it has
    granted_effects: tuple[str, ...] = ()  # those of them that only its authorities approve
    approvers: tuple[str, ...] = ()  # the human steps that must have approved before it starts
    join: Literal["all", "any", "always"] = "all"
    for_each: FanOut | None = None
    exit: Exit | None = None
    limits: tuple[str, ...] = ()
    same_worker_as: str | None = None
    writes: bool = field(default=False, compare=False)  # only to tell people

    @property
    def is_undo(self) -> bool:
        """An undo is the step `<id>.undo`, which needs `<id>` and is no part of the graph."""
        return self.id.endswith(UNDO)

    @cached_property
    def picks_items(self) -> bool:
        """Whether its `when` is for each item, and not for the whole fan-out."""
        roots = {ref.partition(".")[0] for ref in self.when.references()} if self.when else set()
        return self.for_each is not None and not roots.isdisjoint(("item", "index"))

    @cached_property
    def declares_files(self) -> bool:
        return names_files(self.output_schema) or names_files(self.input_schema)

    @cached_property
    def queue(self) -> str:
        return queue_of(self.worker_needs)

    @cached_property
    def input(self) -> Schema:
        return Schema(self.input_schema)

    @cached_property
    def output(self) -> Schema:
        return Schema(self.output_schema)


@dataclass(frozen=True)
class Sampling:
    """Which of a workflow's runs are scored."""

    rate: float
    min_runs: int = 0


@dataclass(frozen=True)
class Plan:
    name: str
    steps: dict[str, Step]  # in the order written
    definition_path: str = ""  # relative to the home, which is the bundle's root
    definition_hash: str = ""
    runs_on: Literal["local", "cloud"] = "local"
    data_class: DataClass = "internal"
    keep_for_retry_ms: int | None = None
    enabled: bool = True
    alert: Severity = "normal"
    concurrency: int = 1
    deadline_ms: int | None = None
    max_concurrent_runs: int = 1
    concurrency_key: Json = None  # a mapping over the input; `max_concurrent_runs` is then per key
    queue_size: int | None = None  # None where the definition does not say
    budget_usd_month: float | None = None
    sampling: Sampling | None = None
    gives_score: bool = False  # the plan that scores another's run
    secrets: tuple[str, ...] = ()
    input_schema: Json = True
    output_schema: Json = True
    has_result: bool = False  # null is a mapping too
    result: Json = None
    triggers: tuple[TimeTrigger, ...] = ()
    disabled_triggers: tuple[TimeTrigger, ...] = ()  # only for the list of schedules
    manual: ManualTrigger | None = None
    events: tuple[EventTrigger, ...] = ()
    links: tuple[AfterTrigger, ...] = ()
    queues: tuple[QueueTrigger, ...] = ()

    @property
    def confidential(self) -> bool:
        return self.data_class in CONFIDENTIAL_CLASSES

    @cached_property
    def input(self) -> Schema:
        return Schema(self.input_schema)

    @cached_property
    def output(self) -> Schema:
        return Schema(self.output_schema)

    @cached_property
    def graph(self) -> dict[str, Step]:
        """The steps without the undos."""
        return {name: step for name, step in self.steps.items() if not step.is_undo}

    @cached_property
    def leaders(self) -> set[str]:
        """The steps that a `same_worker_as` names."""
        return {step.same_worker_as for step in self.steps.values() if step.same_worker_as}

    @cached_property
    def first_steps(self) -> list[Step]:
        return [step for step in self.steps.values() if not step.needs]

    @cached_property
    def dependants(self) -> dict[str, list[Step]]:
        found: dict[str, list[Step]] = {name: [] for name in self.graph}
        for step in self.graph.values():
            for need in step.needs:
                found[need].append(step)
        return found

    @cached_property
    def loops(self) -> dict[str, list[str]]:
        """By each step that has an `exit`, the steps that it reworks. Loops nest, or are apart."""
        closers = ((name, step.exit.rework) for name, step in self.graph.items() if step.exit)
        return {name: self._between(target, name) for name, target in closers}

    @cached_property
    def loop_of(self) -> dict[str, str]:
        """For each step that can be reworked, the last step of the innermost loop around it."""
        widest_first = sorted(self.loops, key=lambda closer: -len(self.loops[closer]))
        return {name: closer for closer in widest_first for name in self.loops[closer]}

    def is_binding(self, step: Step) -> bool:
        """Whether what it has done must stand, until it is undone or a person says otherwise."""
        return bool(step.gated_effects) or step.id + UNDO in self.steps

    def instance_of(self, step: str, iterations: Mapping[str, int] | None) -> str:
        """`iterations` is a run's `Progress.iterations`."""
        if (loop := self.loop_of.get(step)) is None:
            return step
        return f"{step}@{(iterations or {}).get(loop, 1)}"

    def step_at(self, instance: str) -> Step | None:
        """The step of which this can be an instance, other than an undo. Any text may be given."""
        try:
            name = Instance.parse(instance)
        except ValueError:
            return None
        step = self.graph.get(name.step)
        if step is None or name.undo or str(name) != instance:
            return None
        fits = bool(name.iteration) == (step.id in self.loop_of)
        return step if fits and (name.item is None or step.for_each) else None

    def ancestors_of(self, steps: Iterable[str]) -> set[str]:
        needs = (need for name in steps for need in self.steps[name].needs)
        return _reached(needs, lambda name: self.steps[name].needs)

    def _between(self, first: str, last: str) -> list[str]:
        after = _reached([first], lambda name: (step.id for step in self.dependants[name]))
        within = _reached([last], lambda name: (n for n in self.steps[name].needs if n in after))
        return [name for name in self.graph if name in within]


def _reached(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    frontier = list(found := set(starts))
    while frontier:
        new = set(neighbours(frontier.pop())) - found
        found |= new
        frontier += new
    return found
