"""The side-effect rule, as a step is about to start.

A join may run a step whatever became of those before it, so nothing here leans on the graph: each
human step above is asked for its own record. Only a `when` excuses one from approving.
"""

from wfq.engine.scope import Scope
from wfq.model.plan import Step
from wfq.model.runs import StepState

NOT_APPROVED = "effect is not approved"


def lack_of_approval(scope: Scope, step: Step) -> str | None:
    if step.approvers and (cause := _cause(scope, step)):
        return f"its {' and '.join(step.gated_effects)} {NOT_APPROVED}: {cause}"
    return None


def _cause(scope: Scope, step: Step) -> str | None:
    states = {name: scope.state_of(name) for name in step.approvers}
    for name, state in states.items():
        if objection := _objection(state):
            return f"step {name} {objection}"
    approved = [name for name, state in states.items() if state.approved]
    if not approved:
        return "nobody was asked"
    plan = scope.turn.plan
    loop = plan.loop_of.get(scope.own.step)
    if loop and not any(name in plan.loops[loop] for name in approved):
        return "nobody was asked in this iteration"
    return None


def _objection(state: StepState) -> str | None:
    if state.status == "failed":
        return "failed"
    if state.skipped_for or not state.ended:
        return "was not reached, because of a failure"
    if state.status == "skipped" or state.approved:
        return None
    if state.items == 0:  # A `default` can empty a list, and so must not excuse whoever reads it.
        return "had no items to approve"
    return "was not approved for every item" if state.items else "was declined"
