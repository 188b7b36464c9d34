"""The steps of a live run, under the names that its ledger line will give them."""

from collections import Counter
from collections.abc import Callable
from typing import TypeAlias

from wfq.model.instances import UNDO, step_of, whole_of
from wfq.model.plan import Plan, Step
from wfq.model.runs import RunState, StepState
from wfq.model.step_reports import UNDER_WAY, Report, in_order, step_report
from wfq.model.times import format_instant

# What only the driver knows of an instance that is dispatched.
Standing: TypeAlias = Callable[[str, Step, StepState], Report]


class LiveSteps:
    def __init__(self, plan: Plan, run: RunState, standing: Standing, items: bool) -> None:
        """Without `items`, a fan-out shows those that are under way or that a line would have."""
        self._plan, self._run, self._standing, self._items = plan, run, standing, items
        self._parts: dict[str, list[str]] = {}
        for name in run.steps:
            if "." in name:
                self._parts.setdefault(whole_of(name), []).append(name)

    def report(self) -> Report:
        steps: Report = {}
        for step in self._plan.graph:
            latest = self._current(step)
            if latest == step:
                steps |= self._whole(step, step, {})
                continue
            last = int(latest.partition("@")[2])
            for number in range(1, last + 1):
                name = f"{step}@{number}"
                steps |= self._whole(name, step if number == last else name, {"iteration": number})
        return in_order(steps)

    def _whole(self, name: str, key: str, iteration: Report) -> Report:
        state, parts = self._state(name), self._parts.get(name, [])
        whole = self._instance(name) | iteration
        undos, undo_counts = self._some([part for part in parts if part.endswith(UNDO)], state)
        if undo_counts:
            under_way = any(status in undo_counts for status in UNDER_WAY)
            ending = "failed" if "failed" in undo_counts else "succeeded"
            whole["undo"] = "running" if under_way else ending
        if state.items is None:
            return {key: whole, **undos}
        names = [part for part in parts if not part.endswith(UNDO)]
        if self._items:
            names = [f"{name}.{index}" for index in range(state.items)]
        items, counts = self._some(names, state)
        counts["skipped" if state.ended else "pending"] += state.items - len(names)
        attempts = sum(
            items[n]["attempts"] if n in items else self._state(n).attempts for n in names
        )
        whole |= {"items": state.items, "item_counts": dict(+counts), "attempts": attempts}
        if undo_counts:
            whole["undo_counts"] = dict(undo_counts)
        if not state.ended:
            whole |= self._as_its_items(name, items)
        return {key: whole, **items, **undos}

    def _some(self, names: list[str], whole: StepState) -> tuple[Report, Counter[str]]:
        """Those that are to be shown, and how many of all have each status."""
        shown, counts = {}, Counter[str]()
        for name in names:
            state = self._state(name)
            plain = state.status in ("pending", "succeeded", "skipped")
            if self._items or whole.items is None or not plain or state.decision or state.assumed:
                shown[name] = self._instance(name)
            counts[shown[name]["status"] if name in shown else state.status] += 1
        return shown, counts

    def _as_its_items(self, name: str, items: Report) -> Report:
        state = self._state(name)
        following = None if state.next_item is None else f"{name}.{state.next_item}"
        cause = following and self._holds_item(following)
        told = {"next_item_waits_for": cause}
        begun = {item: each for item, each in items.items() if each["status"] in UNDER_WAY}
        if any(each["status"] == "running" for each in begun.values()):
            return told | {"status": "running", "waiting_for": None}
        if begun:
            first = next(iter(in_order(begun)))
            others = f", and {len(begun) - 1:,} more" * (len(begun) > 1)
            cause = f"{begun[first]['waiting_for']} ({first}{others})"
        return told | {"status": "waiting", "waiting_for": cause}

    def _instance(self, name: str) -> Report:
        state = self._state(name)
        step, report = self._plan.steps[state.step], step_report(state)
        if self._plan.confidential:
            report["output"] = None
        if state.status == "dispatched":
            return report | self._standing(name, step, state)
        if state.status == "delayed":
            awaited = "its time," if step.work.kind == "wait" else "its next attempt, at"
            at = format_instant(state.retry_at or 0)
            return report | {"status": "waiting", "waiting_for": f"{awaited} {at}"}
        if state.ended:
            return report
        if whole_of(name) == name:
            return report | {"status": "pending", "waiting_for": self._holds_step(step, state)}
        if self._state(whole_of(name)).ended:
            return report | {"status": "skipped"}
        return report | {"waiting_for": self._holds_item(name)}

    def _holds_step(self, step: Step, state: StepState) -> str | None:
        if not self._may_start(step):
            return None
        if state.status == "ready":
            return f"another step to end, since concurrency is {self._plan.concurrency}"
        needs = [need for need in step.needs if not self._state(self._current(need)).ended]
        return f"step{'s' * (len(needs) > 1)} {', '.join(needs)}" if needs else None

    def _holds_item(self, name: str) -> str | None:
        state, whole = self._state(name), self._state(whole_of(name))
        step = self._plan.steps[state.step]
        if whole.status == "ready" or not self._may_start(step) or step.for_each is None:
            return self._holds_step(step, whole)
        is_next = name.endswith(f".{whole.next_item}")
        if state.retry_at and not (is_next and whole.items_open >= step.for_each.max_parallel):
            return f"its turn in the stagger, at {format_instant(state.retry_at)}"
        return f"another item to end, since max_parallel is {step.for_each.max_parallel}"

    def _may_start(self, step: Step) -> bool:
        progress = self._run.progress
        goes_on = step.join == "always" and progress.status not in ("stopped", "timed_out")
        return progress.started_at is not None and (goes_on or not progress.halted)

    def _current(self, step: str) -> str:
        return self._plan.instance_of(step, self._run.progress.iterations)

    def _state(self, name: str) -> StepState:
        return self._run.steps.get(name) or StepState(step_of(name))
