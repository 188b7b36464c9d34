"""What an ended run has left: the outputs that are known, and the effects that have been had."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace

from wfq.model.instances import UNDO, Instance, step_of
from wfq.model.plan import Plan
from wfq.model.runs import Carried, RunState, StepState
from wfq.model.stored_runs import StoredRun


def outputs_of(old: StoredRun) -> tuple[dict[str, Carried], list[str]]:
    """The outputs that are known, and the instances of which nobody knows whether they ran."""
    run = old.state
    carried, unknown = dict(run.carried), []
    for name, state in run.steps.items():
        late = old.late.get(name)
        if state.attempts or state.items is not None:
            carried.pop(name, None)
        if name.endswith(UNDO) or (state.items is not None and not state.capped):
            continue  # A fan-out is carried item by item.
        if state.output_digest:
            carried[name] = _made(run, state)
        elif state.refused_output is not None:
            carried[name] = Carried(json.loads(state.refused_output), run.id, state.idempotency_key)
        elif late and late.status == "succeeded":
            carried[name] = Carried(late.output, run.id, state.idempotency_key, worker=late.worker)
        elif _is_unknown(old, name):
            unknown.append(name)
    return carried, unknown


def reversals(old: StoredRun) -> tuple[list[str], list[str]]:
    """The instances that were undone, and those of which nobody knows whether they were."""
    undone, unknown = [], []
    for name, state in old.state.steps.items():
        if not name.endswith(UNDO):
            continue
        late = old.late.get(name)
        if state.output_digest or state.refused_output or (late and late.status == "succeeded"):
            undone.append(name.removesuffix(UNDO))
        elif _is_unknown(old, name):
            unknown.append(name.removesuffix(UNDO))
    return undone, unknown


def last_iterations(run: RunState) -> dict[str, int]:
    """For each step that can be reworked, how far this run and those before it have come."""
    found: dict[str, int] = {}
    for step, iteration, *_ in map(Instance.parse, (*run.steps, *run.carried)):
        if iteration:
            found[step] = max(iteration, found.get(step, 1))
    return found


def is_past(name: str, last: Mapping[str, int]) -> bool:
    """Whether a later iteration has taken this instance's place."""
    step, iteration, *_ = Instance.parse(name)
    return (iteration or 1) < last.get(step, 1)


def failures_acted_on(plan: Plan, run: RunState, known: Collection[str]) -> dict[str, Carried]:
    """Tolerated failures that later work rests on. To try one again could do a job in two ways."""
    tolerated = {name: state for name, state in run.steps.items() if state.tolerated}
    if not tolerated:
        return {}
    last = last_iterations(run)
    finished = {step_of(name) for name in known if not is_past(name, last)} & plan.steps.keys()
    above, found = plan.ancestors_of(finished), {}
    for name, state in tolerated.items():
        if not (is_past(name, last) or state.step in above):
            continue
        if state.capped:
            found[name] = replace(_made(run, state), capped=False)
        elif state.idempotency_key and not state.output_digest and name not in known:
            found[name] = replace(_made(run, state), error=state.error, approved=False)
    return found


def stand_ins(old: Plan, new: Plan, carried: Collection[str]) -> list[str]:
    """New steps that may be, under another name, ones that have sent, paid or deployed."""
    done = set(map(step_of, carried))
    gone = (step for name, step in old.steps.items() if name in done and name not in new.steps)
    effects = {effect for step in gone for effect in step.gated_effects}
    added = (step for name, step in new.graph.items() if name not in old.steps)
    return [step.id for step in added if effects.intersection(step.gated_effects)]


def was_refused(state: StepState | None, carried: Carried) -> bool:
    """Whether the step was reached with another input than its carried output was made from."""
    key = state and carried.error is None and state.idempotency_key
    return bool(key and carried.idempotency_key and key != carried.idempotency_key)


def _made(run: RunState, state: StepState) -> Carried:
    source, key = state.reused_from or run.id, state.idempotency_key
    return Carried(
        state.output, source, key, state.assumed, state.approved, state.worker, capped=state.capped
    )


def _is_unknown(old: StoredRun, name: str) -> bool:
    late = old.late.get(name)
    return old.state.steps[name].outcome_unknown and not (late and late.status == "failed")
