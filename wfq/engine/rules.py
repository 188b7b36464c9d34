"""The engine: one event in, one change out.

Nothing here does I/O, reads a clock or draws a random number, and the state passed in is left as
it was. An event that is repeated or out of date changes nothing. The cost follows the steps that
the event touches; only halting and finishing look at the whole run, and only its start and its end
at the whole of a fan-out.
"""

from wfq.engine import attempts, children, ending, fan_outs, graph, joins, starting, waits
from wfq.engine.turn import Turn
from wfq.model.effects import Cancel, Change, ClearTimer, SetTimer
from wfq.model.events import Admitted, AttemptEnded, Event, StopRequested, TimerFired
from wfq.model.instances import step_of
from wfq.model.plan import Plan
from wfq.model.runs import DEADLINE, RunState
from wfq.model.times import format_duration

BROKEN_OFF = "wfq could not go on with this run: "


def advance(plan: Plan, run: RunState, event: Event, now: int) -> Change:
    turn = Turn(plan, run, now)
    progress = turn.progress
    if progress.finished_at is not None:
        return turn.change
    if progress.in_flight and not progress.open:
        _adopt(turn)

    match event:
        case Admitted() if progress.started_at is None:
            _start(turn)
        case StopRequested():
            why = event.successor and f" to make way for {event.successor}"
            graph.worsen(turn, "stopped", f"The run was stopped{why}")
            graph.halt(turn, cut=True)
        case TimerFired():
            _fire(turn, event.timer)
        case AttemptEnded():
            _settle(turn, event)
    _follow_through(turn)
    if progress.open == 0 and (progress.started_at is not None or progress.halted):
        ending.conclude(turn)
    children.name_new(turn)
    return turn.change


def break_off(plan: Plan | None, run: RunState, cause: str, now: int) -> Change:
    """Fail a run that `advance` cannot move, leaning on as little of its plan as possible."""
    # Without a plan the data class is unknown, and the values are treated as the most private.
    known = plan or Plan(run.origin.workflow, {}, data_class="restricted")
    turn = Turn(known, run, now)
    if turn.progress.finished_at is not None:
        return turn.change
    for instance, state in turn.instances():
        if state.status == "dispatched":
            turn.emit(Cancel(turn.attempt(instance, state), even_if_claimed=True))
            step = known.steps.get(state.step)
            cut = turn.edit(instance)
            cut.status, cut.error = "failed", "wfq could not go on with this run"
            cut.retryable = False
            cut.outcome_unknown = step is None or not (step.safe or step.work.kind == "human")
        elif not state.ended:
            turn.emit(ClearTimer(graph.RETRY + instance))
            turn.edit(instance).status = "skipped"
    message = BROKEN_OFF + cause
    graph.worsen(turn, "failed", message)
    turn.alert("engine_error", message)
    ending.finish(turn)
    return turn.change


def _adopt(turn: Turn) -> None:
    """A run that an earlier release began, which counted its places and not its open steps."""
    for instance, state in turn.instances():
        if state.status in ("ready", "dispatched", "delayed"):
            turn.progress.open += 1
            turn.edit(instance).placed = state.status != "ready"


def _settle(turn: Turn, event: AttemptEnded) -> None:
    state = turn.peek(event.instance)
    if state is None or state.status != "dispatched" or state.attempts != event.number:
        return
    if turn.run.origin.parent_step or turn.plan.steps[state.step].work.kind == "workflow":
        children.settle(turn, event)
    else:
        attempts.settle(turn, event)


def _start(turn: Turn) -> None:
    plan = turn.plan
    turn.progress.started_at = turn.now
    if misfit := plan.input.misfit(turn.run.input, "input"):
        graph.worsen(turn, "failed", f"The input does not fit its schema: {misfit.line}")
        return
    if turn.progress.halted:
        return
    if turn.deadline_ms is not None:
        turn.emit(SetTimer(DEADLINE, turn.now + turn.deadline_ms))
    turn.undecided += (turn.current(step.id) for step in plan.first_steps)


def _follow_through(turn: Turn) -> None:
    """Make every move that needs no further event. Places go last, to those who asked first."""
    while True:
        if turn.undecided:
            if not joins.admits(turn, undecided := turn.undecided.popleft()):
                continue
            if turn.plan.steps[step_of(undecided)].work.kind == "wait":
                _begin(turn, undecided)
            else:
                graph.ask_for_place(turn, undecided)
        elif turn.stirred:
            fan_outs.move(turn, turn.stirred.popitem()[0])
        elif placed := graph.give_place(turn):
            _begin(turn, placed)
        else:
            return


def _begin(turn: Turn, instance: str) -> None:
    state = turn.edit(instance)
    step = turn.plan.steps[state.step]
    if state.items is not None:
        state.status, turn.stirred[instance] = "fanned", None
    elif not turn.may_start(step):
        graph.end(turn, instance, "skipped")
    elif step.for_each:
        fan_outs.begin(turn, instance, step.for_each)
    else:
        starting.dispatch(turn, instance)


def _fire(turn: Turn, timer: str) -> None:
    if timer == DEADLINE:
        deadline = format_duration(turn.deadline_ms or 0)
        graph.worsen(turn, "timed_out", f"The run passed its deadline of {deadline}")
        graph.halt(turn, cut=True)
        return
    instance = timer.removeprefix(graph.RETRY)
    state = turn.peek(instance)
    if state is None or state.retry_at is None or state.retry_at > turn.now:
        return
    if state.status == "fanned":
        fan_outs.wake(turn, instance)
    elif turn.plan.steps[state.step].work.kind == "wait":
        waits.wake(turn, instance)
    else:
        starting.dispatch(turn, instance)
