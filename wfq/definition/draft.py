"""A definition under review, with what the rules look up about it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from wfq.definition.actions import ActionPackage, find_action
from wfq.definition.connections.certainty import Certainty
from wfq.definition.connections.neighbours import Neighbours, neighbours_in
from wfq.definition.connections.nesting import any_of, list_of
from wfq.definition.connections.origins import INSTANT, origins_of
from wfq.definition.connections.terms import spelt_out
from wfq.definition.draft7 import check_schema
from wfq.definition.format.steps import ActionStep, Step, TypedStep, WaitStep, WorkflowStep
from wfq.definition.format.triggers import Trigger
from wfq.definition.format.workflow import Workflow
from wfq.definition.graph import Graph
from wfq.definition.home import Home
from wfq.definition.issues import Findings, Place
from wfq.definition.loops import Loops
from wfq.definition.manifests import ActionManifest
from wfq.definition.tools import action_tools
from wfq.model.config import Config
from wfq.model.instances import UNDO
from wfq.model.lanes import BUILT_IN_LANES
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
            elif isinstance(step, WaitStep):
                self.contracts[name] = self._wait_contract(step, ("steps", name))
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
    def certainty(self) -> Certainty:
        return Certainty(self)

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

    @cached_property
    def lanes(self) -> list[str]:
        """Those that a step may name, configured or not."""
        return list(dict.fromkeys((*BUILT_IN_LANES, *self.config.lanes)))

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

    def tolerates(self, name: str) -> bool:
        return (self.steps[name].on_error or self.top.defaults.on_error) == "tolerate"

    def picks_items(self, name: str) -> bool:
        """Whether its `when` is for each item, and not for the whole fan-out."""
        step = self.steps[name]
        paths = step.when.condition.references() if step.when and step.for_each is not None else ()
        return any(path.partition(".")[0] in ("item", "index") for path in paths)

    def may_lack_items(self, name: str) -> bool:
        """Whether a fan-out's list may hold null, for an item that failed or was skipped."""
        return self.tolerates(name) or self.picks_items(name)

    def output_of(self, name: str) -> Json:
        """The schema of `steps.<name>.output`. A fan-out's contract is only that of one item."""
        return self._lists.get(name, self.contracts[name].output)

    def schema_at(self, reference: str, user: str | None = None) -> tuple[Json, list[str]]:
        """The schema of the value that a reference starts from, and the keys that it follows.

        `user` is the step or undo that holds it. For `item`, the keys lead through the list.
        """
        origins = origins_of(self, reference, user)
        if len(origins) == 1:
            return origins[0].schema, list(origins[0].keys)
        if len({origin.keys for origin in origins}) == 1:
            return any_of([origin.schema for origin in origins]), list(origins[0].keys)
        return True, []

    @cached_property
    def _lists(self) -> dict[str, Json]:
        fan_outs = (name for name, step in self.steps.items() if step.for_each is not None)
        return {n: list_of(self.contracts[n].output, self.may_lack_items(n)) for n in fan_outs}

    def _is_linked(self, name: str) -> bool:
        return self.findings.readable(("steps", name, "workflow"))

    def _wait_contract(self, step: WaitStep, at: Place) -> Contract:
        if step.duration or step.until is not None:
            return Contract(output=spelt_out({"until": INSTANT}, lambda schema: schema))
        is_usable = check_schema(step.output, (*at, "output"), self.findings)
        return Contract(output=step.output if is_usable else True)

    def _written_contract(self, part: Workflow | TypedStep, at: Place) -> Contract:
        schemas = {"input": part.input, "output": part.output}
        usable = (key for key in schemas if check_schema(schemas[key], (*at, key), self.findings))
        return Contract(**{key: schemas[key] for key in usable})
