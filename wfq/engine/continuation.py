"""The new run that continues an ended one, or the decisions that it needs first."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from wfq.engine import doubts, narrowing, remains, rules
from wfq.engine.decisions import Decisions
from wfq.engine.doubts import Undecided
from wfq.engine.takeover import Takeover, take_over
from wfq.model.errors import Refused
from wfq.model.events import Admitted
from wfq.model.instances import step_of
from wfq.model.plan import MAX_ITEMS, FanOut, Plan
from wfq.model.runs import Origin, RunState, StepState
from wfq.model.stored_runs import StoredRun
from wfq.model.values import Json


@dataclass(frozen=True)
class Continuation:
    run: RunState  # with no id yet
    plan: Plan
    reused: list[str]
    in_doubt: list[str]  # reused too, unless a step before them gives them another input
    same_input: list[str]  # the steps that are sure to be given what they were given before
    asked_again: dict[str, str]  # approvals that no longer stand, and why
    children: dict[str, "Continuation"] = field(default_factory=dict)  # by the step that calls each


def continuation_of(
    old: StoredRun,
    plan: Plan,
    workflow: str,
    bundle: str,
    revised: Collection[str],
    decisions: Decisions,
    old_plan: Plan,
) -> Continuation:
    """`workflow` is its name today, and `bundle` holds the plan. Raises Refused."""
    decisions.check_against(plan, [*remains.outputs_of(old)[1], *remains.reversals(old)[1]])
    found = take_over(old, old_plan, plan, revised, exact := narrowing.exact_part(decisions, plan))
    origin, value = _origin(old.state, workflow, bundle), _input(old.state, plan)
    start = _first_turn(plan, origin, value, found)
    if exact.steps != decisions.steps:
        exact = narrowing.narrowed(decisions, plan, old.state, found.undecided)
        found = take_over(old, old_plan, plan, revised, exact)
        start = _first_turn(plan, origin, value, found)
    if undecided := found.left_after({*exact.steps, *decisions.steps}, {*exact.assume}):
        raise Undecided.of(old.state.id, undecided)
    before = old.state.steps
    states = {name: start.get(name) or StepState(name) for name in _in_order(plan, found.carried)}
    keys = {name: state.idempotency_key for name, state in start.items() if state.idempotency_key}
    return Continuation(
        RunState("", origin, value, carried=found.carried, undone=found.undone),
        plan,
        [name for name, state in states.items() if state.reused_from],
        [name for name, state in states.items() if state.status == "pending"],
        [
            name
            for name, key in keys.items()
            if name in before and before[name].idempotency_key == key
        ],
        found.asked_again,
    )


def _first_turn(plan: Plan, origin: Origin, value: Json, found: Takeover) -> dict[str, StepState]:
    """With nothing to hold a step back, it reuses all that is certain to be reused.

    A step that it shows to have another input than it took effect with becomes undecided.
    """
    steps = {
        name: replace(step, for_each=FanOut(step.for_each.items, MAX_ITEMS))
        if step.for_each
        else step
        for name, step in plan.steps.items()
    }
    run = RunState("", origin, value, carried=found.carried, undone=found.undone)
    unbounded = replace(plan, steps=steps, concurrency=len(steps))
    start = rules.advance(unbounded, run, Admitted(""), 0).steps
    for name, each in found.carried.items():
        if plan.is_binding(plan.steps[step_of(name)]) and remains.was_refused(
            start.get(name), each
        ):
            found.undecided[name] = doubts.INPUT_CHANGED
    return start


def _in_order(plan: Plan, instances: Collection[str]) -> list[str]:
    places = {name: place for place, name in enumerate(plan.steps)}
    return sorted(instances, key=lambda name: places[step_of(name)])


def _origin(old: RunState, workflow: str, bundle: str) -> Origin:
    before = old.origin
    return Origin(
        workflow,
        bundle,
        f"retry:{old.id}",
        before.trigger,
        before.scheduled_for,
        retry_of=old.id,
        first_run=before.first_run or old.id,
        first_workflow=before.first_workflow or before.workflow,
        first_key=before.first_key or before.occurrence_key,
        upstream_run=before.upstream_run,
        chain_length=before.chain_length,
    )


def _input(old: RunState, plan: Plan) -> Json:
    if misfit := plan.input.misfit(old.input, "input"):
        raise Refused(
            "input",
            f"The input of run {old.id[:8]} does not fit the schema of {plan.name}: {misfit.line}. "
            "Mend the schema and give --latest, or start a new run.",
        )
    return old.input
