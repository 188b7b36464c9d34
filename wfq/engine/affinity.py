"""Which worker a step with `same_worker_as` must run on."""

from wfq.engine.scope import Scope
from wfq.model.plan import Step


def worker_for(scope: Scope, step: Step) -> str | None:
    """None if any will do, as when the other step was skipped."""
    if step.same_worker_as is None:
        return None
    leader = scope.instance_of(step.same_worker_as)
    if scope.turn.plan.steps[step.same_worker_as].for_each:
        leader = f"{leader}.{scope.own.item}"
    state = scope.turn.peek(leader)
    return state.worker if state else None
