"""The steps in a run's ledger line.

A step's id stands for its last iteration, and the earlier ones keep their names. A fan-out is one
entry, with only those of its items beside it that a person may have to account for.
"""

from collections import Counter
from collections.abc import Iterable

from wfq.model.effects import StepLine
from wfq.model.instances import UNDO, Instance, whole_of
from wfq.model.plan import Plan, Step
from wfq.model.runs import StepState
from wfq.model.times import format_instant
from wfq.model.usage import added


def step_lines(plan: Plan, instances: Iterable[tuple[str, StepState]]) -> dict[str, StepLine]:
    by_step: dict[str, dict[str, list[tuple[str, StepState]]]] = {name: {} for name in plan.graph}
    for name, state in sorted(instances, key=lambda each: _rank(each[0])):
        whole = whole_of(name)
        by_step.setdefault(whole.partition("@")[0], {}).setdefault(whole, []).append((name, state))
    lines: dict[str, StepLine] = {}
    for step, iterations in by_step.items():
        for number, ((whole, state), *parts) in enumerate(iterations.values(), 1):
            line = _line(state, plan.steps.get(step))
            if whole != step:
                line["iteration"] = number
            lines[step if number == len(iterations) else whole] = line
            lines |= _parts(plan, line, state, parts)
    return lines


def _rank(name: str) -> tuple[int, int, bool]:
    _, iteration, item, undo = Instance.parse(name)
    return iteration or 0, -1 if item is None else item, undo


def _parts(
    plan: Plan, line: StepLine, whole: StepState, parts: list[tuple[str, StepState]]
) -> dict[str, StepLine]:
    """Sum a whole's items and undos into its line, and give those that have lines of their own."""
    own, usage = {}, None
    for name, state in parts:
        step = plan.steps.get(state.step)
        if name.endswith(UNDO):
            failed = state.status != "succeeded" or line.get("undo") == "failed"
            line["undo"] = "failed" if failed else "succeeded"
        else:
            line["attempts"] += state.attempts
            usage = added(usage, state.usage)
            if step and step.authorities and state.attempts:
                line["authority"] = list(step.authorities)
        if whole.items is None or state.status == "failed" or state.decision or state.assumed:
            own[name] = _line(state, step, with_usage=name.endswith(UNDO))
    line.update(usage or {})  # type: ignore[typeddict-item]
    if whole.items is not None:
        counts = Counter[str](state.status for name, state in parts if not name.endswith(UNDO))
        counts["skipped"] += whole.items - counts.total()  # Those never had their turn.
        line["item_counts"] = dict(+counts)
        if undos := Counter[str](state.status for name, state in parts if name.endswith(UNDO)):
            line["undo_counts"] = dict(undos)
    return own


def _line(state: StepState, step: Step | None, *, with_usage: bool = True) -> StepLine:
    line: StepLine = {"status": state.status, "attempts": state.attempts}
    if state.started_at is not None:
        line["started_at"] = format_instant(state.started_at)
        line["duration_ms"] = (state.ended_at or state.started_at) - state.started_at
    if state.output_digest:
        line["output_digest"] = state.output_digest
    if state.error:
        line["error"] = state.error
    if state.timed_out:
        line["timed_out"] = True
    if state.outcome_unknown:
        line["outcome_unknown"] = True
    if state.worker and not state.reused_from:
        line["worker"] = state.worker
    if step and step.authorities and state.attempts:
        line["authority"] = list(step.authorities)
    if state.reused_from:
        line["reused_from"] = state.reused_from
    if state.assumed:
        line["assumed"] = True
    if state.decision:
        line["decision"] = state.decision
    if state.child_run:
        line["child_run_id"] = state.child_run
    if state.tolerated:
        line["tolerated"] = True
    if state.items is not None:
        line["items"] = state.items
    if state.usage and with_usage:
        line.update(state.usage)  # type: ignore[typeddict-item]
    return line
