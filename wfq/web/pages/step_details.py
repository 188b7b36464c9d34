"""What the page of a run shows of the step that is selected."""

from dataclasses import dataclass
from functools import cached_property

from wfq.client.run_records import RunRecord
from wfq.engine.step_inputs import input_of
from wfq.ledger import run_parts
from wfq.model.instances import UNDO, Instance, step_of, whole_of
from wfq.model.plan import Step
from wfq.model.runs import StepState
from wfq.model.step_reports import Report, id_in, instance_at, key_of, step_report
from wfq.model.stored_runs import LateReport
from wfq.model.typed_names import parsed
from wfq.model.values import Json

ITEMS_PER_PAGE = 20


@dataclass(frozen=True)
class Items:
    rows: dict[str, Report]
    page: int
    pages: int
    choices: list[str]  # the statuses by which they can be narrowed


@dataclass(frozen=True)
class StepDetails:
    record: RunRecord
    instance: str
    step: Report

    @staticmethod
    def of(record: RunRecord, typed: str) -> "StepDetails | None":
        """None if the run has no such instance, or no longer knows of it."""
        steps = record.report["steps"]
        if parsed(typed) is None:
            return None
        if (key := key_of(steps, typed)) in steps:
            return StepDetails(record, instance_at(key, steps[key]), steps[key])
        whole, own = steps.get(key_of(steps, whole_of(key)), {}), Instance.parse(key)
        if record.state is None or own.item is None or own.item >= whole.get("items", 0):
            return None
        state = record.state.steps.get(key)
        return None if own.undo and not state else StepDetails(record, key, _item(state, whole))

    @property
    def name(self) -> Instance:
        return Instance.parse(self.instance)

    @property
    def lane(self) -> str:
        """Its row in the timeline."""
        name = self.name
        return self.instance if name.undo and name.item is None else name.step

    @property
    def planned(self) -> Step | None:
        return self.record.plan.steps.get(step_of(self.instance)) if self.record.plan else None

    @cached_property
    def state(self) -> StepState | None:
        """With its values, so None wherever those may not be shown."""
        return self.record.state.steps.get(self.instance) if self.record.state else None

    @property
    def usage(self) -> Report:
        return self.step | dict((self.state and self.state.usage) or {})

    @property
    def input(self) -> list[Json]:
        plan, run = self.record.plan, self.record.state
        return input_of(plan, run, self.instance) if plan and run else []

    @property
    def late(self) -> LateReport | None:
        store, run = self.record.store, self.record.state
        return run_parts.late_report(store, run.id, self.instance) if run else None

    @property
    def iterations(self) -> Report:
        steps = self.record.report["steps"].items()
        own = ((key, step) for key, step in steps if "iteration" in step)
        return {instance_at(key, step): step for key, step in own if id_in(key) == self.name.step}

    @property
    def undo(self) -> "StepDetails | None":
        return None if self.name.undo else StepDetails.of(self.record, self.instance + UNDO)

    def items(self, status: str, page: int) -> Items:
        """A report has each item that did not simply succeed. The others are read for the page."""
        record, prefix = self.record, f"{self.instance}."
        told = {
            name: step
            for name, step in record.report["steps"].items()
            if name.startswith(prefix) and not name.endswith(UNDO)
        }
        choices = sorted({step["status"] for step in told.values()} - {"succeeded", "skipped"})
        if status in choices or record.state is None:
            names = [n for n in told if status not in choices or told[n]["status"] == status]
        else:
            names = [f"{prefix}{index}" for index in range(self.step["items"])]
        pages = max(1, -(-len(names) // ITEMS_PER_PAGE))
        page = min(max(1, page), pages)
        names = names[(page - 1) * ITEMS_PER_PAGE : page * ITEMS_PER_PAGE]
        states = run_parts.steps(record.store, record.id, [n for n in names if n not in told])
        rows = {name: told.get(name) or _item(states.get(name), self.step) for name in names}
        return Items(rows, page, pages, choices)


def _item(state: StepState | None, whole: Report) -> Report:
    if state and state.ended:
        return step_report(state)
    is_over = whole["status"] in ("succeeded", "failed", "skipped")
    return step_report(StepState("", "skipped" if is_over else "pending"))
