"""How an instance ends, and what that means for its run and for the steps that need it.

A step is decided once, when the last of its needs ends, and is *open* from then to its own end.
From its first dispatch, retry delays included, it holds one of the run's `concurrency` places. A
fan-out holds one for all its items. A wait holds none, nor does a fan-out between staggered items.
"""

from wfq.engine.turn import Turn
from wfq.model.effects import Alert, Cancel, ClearTimer
from wfq.model.errors import one_line
from wfq.model.instances import UNDO, whole_of
from wfq.model.runs import EndStatus, StepState, StepStatus

MAX_STDERR = 4096
RETRY = "retry:"  # begins the name of an instance's timer

# A later ending replaces an earlier one only if it ranks higher.
_RANK = {"succeeded": 0, "failed": 1, "abandoned": 2, "timed_out": 3, "stopped": 3}


def end(turn: Turn, instance: str, status: StepStatus, *, releasing: bool = True) -> None:
    """End an open instance. Without `releasing`, the steps that need it do not hear of it."""
    state, progress = turn.edit(instance), turn.progress
    state.status = status
    if status == "skipped" and progress.halted:
        state.skipped_for = state.skipped_for or "failure"
    if instance.endswith(UNDO):
        progress.undos_open -= 1
    elif (whole := whole_of(instance)) != instance:
        turn.edit(whole).items_open -= 1
        turn.stirred[whole] = None
    else:
        progress.open -= 1
        give_up_place(turn, state)
        for step in turn.plan.dependants[state.step] if releasing else ():
            dependant = turn.edit(name := turn.current(step.id))
            dependant.needs_ended += 1
            if dependant.needs_ended == len(step.needs):
                turn.undecided.append(name)


def fail(turn: Turn, instance: str, error: str, detail: str = "") -> None:
    """Fail an open instance. `detail` may quote values, and joins its stderr."""
    state = turn.edit(instance)
    step = turn.plan.steps[state.step]
    if detail and detail != error and not turn.plan.confidential:
        state.stderr = f"{state.stderr or ''}\n{detail}".strip()[-MAX_STDERR:]
    state.status, state.error = "failed", one_line(error)
    if step.is_undo:
        _report_failed_undo(turn, instance, state.error)
    elif step.on_error == "tolerate" and not (state.outcome_unknown or turn.cut_short):
        state.tolerated = True
    else:
        worsen(turn, "failed", f"Step {instance} failed: {error}")
        if step.on_error != "continue" and not turn.progress.halted:
            halt(turn, cut=False)
    end(turn, instance, "failed")


def worsen(turn: Turn, status: EndStatus, error: str) -> None:
    if _RANK[status] > _RANK[turn.progress.status] and not turn.progress.undoing:
        turn.progress.status, turn.progress.error = status, one_line(error)


def halt(turn: Turn, *, cut: bool) -> None:
    """Start nothing more. Steps that have begun go on to their end, unless they are `cut`."""
    if turn.progress.undoing:
        return
    turn.progress.halted = True
    for instance, state in turn.instances():
        if state.ended or turn.may_start(step := turn.plan.steps[state.step]):
            continue
        if state.status == "dispatched" and (cut or state.attempts == 1):
            turn.emit(Cancel(turn.attempt(instance, state), even_if_claimed=cut))
        elif state.status == "delayed" and (cut or step.work.kind == "wait"):
            turn.emit(ClearTimer(RETRY + instance))
            turn.edit(instance).retry_at = None
            end(turn, instance, "skipped")
        elif state.status == "fanned":
            turn.stirred[instance] = None


def ask_for_place(turn: Turn, instance: str) -> None:
    progress = turn.progress
    turn.edit(instance).status = "ready"
    if progress.last_ready is None:
        progress.first_ready = instance
    else:
        turn.edit(progress.last_ready).next_ready = instance
    progress.last_ready = instance


def give_place(turn: Turn) -> str | None:
    """To the instance that has waited longest, if one waits and a place is free."""
    progress = turn.progress
    if (instance := progress.first_ready) is None or progress.in_flight >= turn.plan.concurrency:
        return None
    state = turn.edit(instance)
    progress.first_ready, state.next_ready = state.next_ready, None
    if progress.first_ready is None:
        progress.last_ready = None
    progress.in_flight += 1
    state.placed = True
    return instance


def give_up_place(turn: Turn, state: StepState) -> None:
    turn.progress.in_flight -= state.placed
    state.placed = False


def _report_failed_undo(turn: Turn, instance: str, error: str) -> None:
    """Once for a fan-out, however many of its items follow."""
    whole = turn.edit(whole_of(instance))
    if not whole.undo_failed:
        whole.undo_failed = True
        message = (
            f"Step {instance.removesuffix(UNDO)} could not be undone: {error.rstrip('.')}. "
            "Its effect may still stand, so reverse it by hand."
        )
        turn.emit(
            Alert("undo_failed", message, turn.plan.alert, turn.run.origin.workflow, turn.run.id)
        )
