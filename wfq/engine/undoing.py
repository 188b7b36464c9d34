"""Reversing what a run has finished, once it is known not to succeed.

Instances are undone newest first, and a step finishes before its dependants start, so those go
first. Only the items of one fan-out are undone side by side. Nothing interrupts an undo.
"""

from wfq.engine import starting
from wfq.engine.turn import Turn
from wfq.model.instances import UNDO, whole_of


def is_due(turn: Turn) -> bool:
    """An abandoned run awaits a person, who may find that its lost step went well."""
    progress = turn.progress
    return progress.last_done is not None and progress.status not in ("succeeded", "abandoned")


def go_on(turn: Turn) -> None:
    progress = turn.progress
    while (instance := progress.last_done) is not None:
        state = turn.peek(instance)
        assert state is not None
        fan_out = turn.plan.steps[state.step].for_each
        beside = fan_out and whole_of(instance) == whole_of(progress.last_undo or "")
        if progress.undos_open >= (fan_out.max_parallel if fan_out and beside else 1):
            return
        progress.last_done, progress.last_undo = state.done_before, instance
        progress.undos_open += 1
        starting.dispatch(turn, instance + UNDO)
