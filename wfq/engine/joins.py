"""Whether a step runs, once its needs have all ended."""

from wfq.engine import graph
from wfq.engine.scope import Scope
from wfq.engine.turn import Turn
from wfq.model.conditions import Condition, Incomparable
from wfq.model.instances import whole_of
from wfq.model.references import MissingPath


def admits(turn: Turn, instance: str) -> bool:
    """Open the instance. If it is not to run, it has been ended."""
    state = turn.edit(instance)
    step = turn.plan.steps[state.step]
    turn.progress.open += 1
    needs = [need for name in step.needs if (need := turn.peek(turn.current(name)))]
    if any(need.outcome_unknown or need.skipped_for == "unknown" for need in needs):
        state.skipped_for = "unknown"
    elif step.join == "any" and not any(need.status == "succeeded" for need in needs):
        if any(need.status == "failed" or need.skipped_for for need in needs):
            state.skipped_for = "failure"
    elif step.join == "all" and (
        unmet := [need for need in needs if need.status != "succeeded" and not need.tolerated]
    ):
        if any(need.status == "failed" or need.skipped_for for need in unmet):
            state.skipped_for = "failure"
    elif turn.may_start(step):
        return step.picks_items or passes(turn, instance, step.when)
    graph.end(turn, instance, "skipped")
    return False


def passes(turn: Turn, instance: str, when: Condition | None) -> bool:
    """If not, the open instance has been ended."""
    try:
        if when is None or when.holds(Scope(turn, instance).resolve):
            return True
    except (MissingPath, Incomparable) as error:
        graph.fail(turn, instance, f"when: {error}")
    else:
        graph.end(turn, instance, "skipped")
        if whole_of(instance) != instance:  # Even in a halted run, its list is whole without it.
            turn.edit(instance).skipped_for = None
    return False
