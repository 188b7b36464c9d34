"""What an attempt's fate means for its step: success, another attempt, or failure.

Only a step that is safe to repeat is ever dispatched twice. Any other step that may have begun,
and did not say how it ended, has an unknown outcome, and only a person takes it further.
"""

from wfq.engine import affinity, graph, starting, successes
from wfq.engine.scope import Scope
from wfq.engine.turn import Turn
from wfq.model import values
from wfq.model.effects import SetTimer
from wfq.model.errors import one_line
from wfq.model.events import AttemptEnded
from wfq.model.instances import whole_of
from wfq.model.kinds.wait import Wait
from wfq.model.limits import describe_limits
from wfq.model.needs import describe_worker, pinned
from wfq.model.plan import Step
from wfq.model.times import DAY, format_duration
from wfq.model.usage import added

MAX_LOSSES = 5
MAX_DEFERRALS = 100
LONGEST_DEFERRAL = DAY


def settle(turn: Turn, event: AttemptEnded) -> None:
    state = turn.edit(instance := event.instance)
    step = turn.plan.steps[state.step]
    if event.fate in ("withdrawn", "expired"):
        state.attempts -= 1
    else:
        state.worker, state.ended_at = event.worker, event.ended_at
        state.started_at = state.started_at or event.claimed_at
        state.stderr = event.stderr if event.stderr and not turn.plan.confidential else None
        state.timed_out = event.fate == "timed_out"
        state.usage = added(state.usage, event.usage)

    match event.fate:
        case "succeeded":
            state.approved, state.decision = event.approved, event.decision
            _accept(turn, instance, step, event.output)
        case "failed" if event.permanent:
            graph.fail(turn, instance, event.error)
        case "deferred":
            _defer(turn, instance, step, event)
        case "failed":
            _retry_or_fail(turn, instance, step, event.error)
        case "timed_out":
            _time_out(turn, instance, step)
        case "lost":
            _lose(
                turn, instance, step, event.error or f"worker {event.worker} was lost while it ran"
            )
        case "cut" if not step.safe:
            _fail_unknown(turn, instance, f"it was cut off on worker {event.worker}")
        case "cut" | "withdrawn":
            graph.end(turn, instance, "skipped")
        case "expired":
            _expire(turn, instance, step, event.error)


def _expire(turn: Turn, instance: str, step: Step, limits: str) -> None:
    queue = pinned(step.queue, affinity.worker_for(Scope(turn, instance), step))
    awaited, mend = describe_worker(queue), "Start such a worker"
    if limits:
        awaited, mend = describe_limits(limits.split(",")), "Raise the limit or max_wait"
    if isinstance(step.work, Wait):
        awaited, mend = f"the event {step.work.event}", "None came with its key"
    if step.work.kind == "human":
        awaited, mend = "a person to decide", "Nothing was approved"
    error = f"it waited its max_wait of {format_duration(step.max_wait_ms or 0)} for {awaited}"
    # The items of a fan-out tend to expire together, and one alert does for them all.
    repeats = whole_of(instance) != instance and turn.progress.alerted
    if not (repeats or step.on_error == "tolerate" or step.is_undo):
        turn.alert("max_wait", f"Step {instance} failed: {error}. {mend}.")
    graph.fail(turn, instance, error)


def _accept(turn: Turn, instance: str, step: Step, output: bytes) -> None:
    value, state = values.read(output), turn.edit(instance)
    # A person can always say no, even where the schema asks for what only a yes would give.
    declined = state.decision is not None and not state.approved
    if not declined and (misfit := step.output.misfit(value, "output")):
        state.refused_output = output.decode()
        graph.fail(turn, instance, misfit.line, misfit.detail)
        return
    successes.succeed(turn, instance, value)


def _retry_or_fail(turn: Turn, instance: str, step: Step, error: str) -> None:
    state = turn.edit(instance)
    failures = state.attempts - state.losses - state.deferrals
    if failures > step.retries or turn.cut_short:
        graph.fail(turn, instance, error)
        return
    state.error = one_line(error)
    delay = step.retry_delay_ms
    if step.retry_backoff == "exponential":
        delay *= 2 ** (failures - 1)
        if step.retry_delay_max_ms is not None:
            delay = min(delay, step.retry_delay_max_ms)
    _try_again(turn, instance, delay)


def _defer(turn: Turn, instance: str, step: Step, event: AttemptEnded) -> None:
    """A wait that the step asked for uses none of its retries."""
    state = turn.edit(instance)
    if turn.cut_short:
        graph.end(turn, instance, "skipped")
    elif not step.safe:
        mend = "It is not safe to repeat; if it is, write idempotent: true"
        graph.fail(turn, instance, f"{event.error}. {mend}")
    elif event.wait_ms > LONGEST_DEFERRAL:
        graph.fail(turn, instance, f"{event.error}. A step waits for a day at most")
    elif state.deferrals >= MAX_DEFERRALS:
        graph.fail(turn, instance, f"{event.error}. It has waited {MAX_DEFERRALS} times")
    else:
        state.deferrals += 1
        state.error = one_line(event.error)
        _try_again(turn, instance, event.wait_ms)


def _try_again(turn: Turn, instance: str, delay: int) -> None:
    state = turn.edit(instance)
    if delay:
        state.status, state.retry_at = "delayed", turn.now + delay
        turn.emit(SetTimer(graph.RETRY + instance, state.retry_at))
    else:
        starting.dispatch(turn, instance)


def _time_out(turn: Turn, instance: str, step: Step) -> None:
    error = f"it timed out after {format_duration(step.timeout_ms)}"
    if not step.safe:
        _fail_unknown(turn, instance, error)
    elif step.retry_on_timeout:
        _retry_or_fail(turn, instance, step, error)
    else:
        graph.fail(turn, instance, error)


def _lose(turn: Turn, instance: str, step: Step, cause: str) -> None:
    state = turn.edit(instance)
    state.losses += 1
    if not step.safe:
        graph.worsen(turn, "abandoned", f"The outcome of step {instance} is unknown: {cause}")
        _fail_unknown(turn, instance, cause)
    elif turn.cut_short:
        graph.end(turn, instance, "skipped")
    elif state.losses >= MAX_LOSSES:
        graph.fail(turn, instance, f"it was lost {MAX_LOSSES} times; the last time, {cause}")
    else:
        starting.dispatch(turn, instance)


def _fail_unknown(turn: Turn, instance: str, cause: str) -> None:
    turn.edit(instance).outcome_unknown = True
    turn.alert(
        "outcome_unknown",
        f"The outcome of step {instance} is unknown: {cause}. It is not safe to repeat, so check "
        "whether it took effect.",
    )
    graph.fail(turn, instance, f"{cause}, and whether it took effect is unknown")
