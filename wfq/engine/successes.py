"""An instance has its output: it can now be undone, and its exit may send the work back."""

from wfq.engine import graph, rework
from wfq.engine.turn import Turn
from wfq.model import values
from wfq.model.instances import UNDO, whole_of


def succeed(turn: Turn, instance: str, output: values.Json) -> None:
    state, progress = turn.edit(instance), turn.progress
    step, is_whole = turn.plan.steps[state.step], whole_of(instance) == instance
    state.output, state.output_digest, state.error = output, values.digest(output), None
    # A fan-out is undone item by item.
    if step.id + UNDO in turn.plan.steps and not (step.for_each and is_whole):
        state.done_before, progress.last_done = progress.last_done, instance
        state.iterations = progress.iterations
    if step.exit and is_whole:
        rework.judge(turn, instance, step.exit)
    else:
        graph.end(turn, instance, "succeeded")
