"""A definition under review, with what the rules look up about it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from wfq.definition.actions import ActionManifest, ActionPackage, find_action
from wfq.definition.connections.neighbours import Neighbours, neighbours_in
from wfq.definition.draft7 import check_schema
from wfq.definition.format.steps import ActionStep, Step, TypedStep, WorkflowStep
from wfq.definition.format.triggers import Trigger
from wfq.definition.format.workflow import Workflow
from wfq.definition.graph import Graph
from wfq.definition.home import Home
from wfq.definition.issues import Findings, Place
from wfq.definition.loops import Loops
from wfq.definition.tools import action_tools
from wfq.model.config import Config
from wfq.model.instances import UNDO
from wfq.model.values import Json

_Step = TypeVar("_Step", bound=Step)
_Trigger = TypeVar("_Trigger", bound=Trigger)


@dataclass(frozen=True)
class Contract:
    """Schemas that are safe to use. One that is absent or broken accepts everything."""

    input: Json = True
    output: Json = True


@dataclass(eq=False)
class Draft:
    home: Home
    config: Config
    file: str  # relative to the home
    source: bytes
    top: Workflow
    steps: dict[str, Step]
    triggers: dict[int, Trigger]
    findings: Findings
    # Keyed by step id, and by None for the workflow's own.
    contracts: dict[str | None, Contract] = field(init=False)

    def __post_init__(self) -> None:
        self.contracts = {None: self._written_contract(self.top, ())}
        for name, step in self.steps.items():
            if isinstance(step, TypedStep):
                self.contracts[name] = self._written_contract(step, ("steps", name))
            elif isinstance(step, WorkflowStep) and self._is_linked(name):
                child = self.neighbours.outline(step.workflow)
                self.contracts[name] = Contract(child.input, child.output)
            elif manifest := self.manifest_of(step):
                self.contracts[name] = Contract(manifest.input, manifest.output)
            else:
                self.contracts[name] = Contract()

    @cached_property
    def graph(self) -> Graph:
        needs = {name: step.step_needs for name, step in self.steps.items()}
        unsure = {name for name in needs if not self.findings.readable(("steps", name, "needs"))}
        return Graph(needs, unsure)

    @cached_property
    def graph_steps(self) -> dict[str, Step]:
        """The steps without the undos."""
        return {name: step for name, step in self.steps.items() if not name.endswith(UNDO)}

    @cached_property
    def loops(self) -> Loops:
        exits = ((name, step.exit) for name, step in self.steps.items())
        return Loops(self.graph, {name: each.rework for name, each in exits if each})

    @cached_property
    def actions(self) -> dict[str, ActionPackage]:
        """The packages that the steps use or have as tools, as far as they exist."""
        return {name: found for name in self.action_uses if (found := find_action(self.home, name))}

    @cached_property
    def action_uses(self) -> dict[str, Place]:
        """Each action that is named, and one place that names it."""
        places: dict[str, Place] = {}
        for name, step in self.steps.items():
            if isinstance(step, ActionStep):
                places[step.uses] = ("steps", name, "uses")
            places |= dict.fromkeys(action_tools(step), ("steps", name, "tools"))
        return places

    @cached_property
    def neighbours(self) -> Neighbours:
        return neighbours_in(self.home)

    @cached_property
    def result(self) -> Json:
        """The mapping as written or, where only an output schema is, the one that is implied."""
        if self.top.has_result or self.contracts[None].output is True:
            return self.top.result
        steps = self.graph_steps
        if not all(self.findings.readable(("steps", name, "needs")) for name in steps):
            return None
        needed = {need for step in steps.values() for need in step.needs}
        return {name: {"$ref": f"steps.{name}.output"} for name in steps if name not in needed}

    @property
    def runs_on(self) -> str | None:
        return self.top.runs_on if self.findings.readable(("runs_on",)) else None

    def steps_of(self, kind: type[_Step]) -> Iterator[tuple[str, _Step]]:
        return ((name, step) for name, step in self.steps.items() if isinstance(step, kind))

    def triggers_of(self, variety: type[_Trigger]) -> Iterator[tuple[Place, _Trigger]]:
        for index, trigger in self.triggers.items():
            if isinstance(trigger, variety):
                yield ("triggers", index), trigger

    def manifest_of(self, step: Step) -> ActionManifest | None:
        package = self.actions.get(step.uses) if isinstance(step, ActionStep) else None
        return package.manifest if package and not package.errors else None

    def effects_of(self, step: Step) -> set[str]:
        """What the step and its action or tools declare together: a step cannot disown theirs."""
        manifest = self.manifest_of(step)
        effects: set[str] = {*(step.side_effects or ())}
        effects.update((manifest and manifest.side_effects) or ())
        for package in filter(None, map(self.actions.get, action_tools(step))):
            # A tool that declares nothing must not hide behind another's `read`.
            effects.update(package.manifest.side_effects or ["write"])
        return effects

    def is_idempotent(self, step: Step) -> bool:
        manifest = self.manifest_of(step)
        if step.idempotent is None:
            return manifest is not None and manifest.idempotent
        return step.idempotent

    def retries_of(self, step: Step) -> int:
        if step.retries is not None:
            return step.retries
        manifest = self.manifest_of(step)
        if manifest and manifest.retries is not None:
            return manifest.retries if manifest.vouches_for(step) else 0
        return self.top.defaults.retries

    def schema_at(self, reference: str) -> tuple[Json, list[str]]:
        """The schema of the value that a reference starts from, and the keys that it follows."""
        match reference.split("."):
            case ["input", *keys]:
                return self.contracts[None].input, keys
            case ["steps", name, "output", *keys] if name in self.steps:
                return self.contracts[name].output, keys
        return True, []

    def _is_linked(self, name: str) -> bool:
        return self.findings.readable(("steps", name, "workflow"))

    def _written_contract(self, part: Workflow | TypedStep, at: Place) -> Contract:
        schemas = {"input": part.input, "output": part.output}
        usable = (key for key in schemas if check_schema(schemas[key], (*at, key), self.findings))
        return Contract(**{key: schemas[key] for key in usable})
