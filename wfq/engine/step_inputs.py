"""What an instance was given. That is not stored, but follows from the values that are."""

from contextlib import suppress

from wfq.engine.scope import Scope
from wfq.engine.starting import idempotency_key
from wfq.engine.turn import Turn
from wfq.model.instances import Instance
from wfq.model.plan import Plan
from wfq.model.references import MissingPath
from wfq.model.runs import RunState
from wfq.model.values import Json


def input_of(plan: Plan, run: RunState, instance: str) -> list[Json]:
    """Empty unless the instance's idempotency key proves that this is the input that it had."""
    state, own = run.steps.get(instance), Instance.parse(instance)
    if state is None or state.idempotency_key is None:
        return []
    turn = Turn(plan, run, 0)
    if own.iteration:
        as_it_was = {plan.loop_of[own.step]: own.iteration}
        turn.progress.iterations = state.iterations or (run.progress.iterations or {}) | as_it_was
    with suppress(MissingPath):
        value = Scope(turn, instance).value_of(plan.steps[state.step].mapping)
        if idempotency_key(run, instance, value) == state.idempotency_key:
            return [value]
    return []
