"""The end of a fan-out, from the ends of its items."""

from wfq.engine import graph, successes
from wfq.engine.turn import Turn
from wfq.model import values
from wfq.model.effects import ClearTimer
from wfq.model.plan import Step
from wfq.model.runs import ITEMS_FAILED, StepState


def close(turn: Turn, whole: str, step: Step) -> None:
    state = turn.edit(whole)
    if state.retry_at is not None:
        turn.emit(ClearTimer(graph.RETRY + whole))
    state.retry_at, state.next_item, state.ended_at = None, None, turn.now
    items = [_ended(turn, f"{whole}.{index}") for index in range(state.items or 0)]
    failed = [index for index, item in enumerate(items) if item.status == "failed"]
    complete = not any(item.skipped_for for item in items)
    if not (failed or complete):
        return graph.end(turn, whole, "skipped")
    output = [item.output for item in items]
    try:
        values.within_limit(values.dump(output))
    except values.NotJson as error:
        return graph.fail(turn, whole, f"the list of its results cannot be passed on: {error}")
    if not failed:
        state.approved = bool(items) and all(item.approved for item in items)
        return successes.succeed(turn, whole, output)
    state.outcome_unknown = any(item.outcome_unknown for item in items)
    state.retryable = True  # Its items answer for that.
    if complete and step.on_error == "tolerate":
        state.output, state.output_digest = output, values.digest(output)
    first = f"{whole}.{failed[0]}: {items[failed[0]].error}"
    return graph.fail(turn, whole, f"{len(failed):,} of {len(items):,}{ITEMS_FAILED}{first}")


def _ended(turn: Turn, item: str) -> StepState:
    """An item that never started is skipped, and is stored only if it had been lined up."""
    known = turn.peek(item)
    if known and known.ended:
        return known
    state = turn.edit(item) if known else StepState(item)
    state.status, state.skipped_for, state.retry_at = "skipped", "failure", None
    return state
