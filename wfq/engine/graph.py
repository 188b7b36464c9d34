"""Moves through a run's graph: which steps become ready, start, or are skipped.

A step is decided once, when the last of its needs ends. From its first dispatch to its end, retry
delays included, it holds one of the run's `concurrency` places.
"""

import uuid

from wfq.engine.turn import Turn
from wfq.model import values
from wfq.model.effects import Alert, Cancel, ClearTimer, Dispatch
from wfq.model.kinds.human import Human
from wfq.model.plan import Step
from wfq.model.references import MissingPath, substitute
from wfq.model.runs import Carried, EndStatus, Origin, StepStatus

MAX_ERROR = 300
MAX_PROMPT = 500  # of it, in an alert
MAX_STDERR = 4096
RETRY = "retry:"

_KEY_NAMESPACE = uuid.UUID("0b9c4f0e-6f7d-4c53-9a41-77d1f3a5e2c8")
# A later ending replaces an earlier one only if it ranks higher.
_RANK = {"succeeded": 0, "failed": 1, "abandoned": 2, "timed_out": 3, "stopped": 3}


def consider(turn: Turn, step: Step) -> None:
    """Decide a step whose needs have all ended, and then each step that this decides in turn."""
    undecided = [step]
    while undecided and not turn.progress.halted:
        step = undecided.pop()
        state = turn.edit(step.id)
        try:
            wanted = all(
                turn.edit(n).status == "succeeded" for n in step.needs
            ) and _condition_holds(turn, step)
        except MissingPath as missing:
            record_failure(turn, step.id, f"when: {missing}")
        else:
            if wanted:
                _push_ready(turn, step.id)
                continue
            state.status = "skipped"
        undecided += _release_dependants(turn, step.id)


def fill(turn: Turn) -> None:
    """Start ready steps, oldest first, while the run has places."""
    progress = turn.progress
    while (
        not progress.halted
        and (instance := progress.first_ready) is not None
        and progress.in_flight < turn.plan.concurrency
    ):
        state = turn.edit(instance)
        progress.first_ready, state.next_ready = state.next_ready, None
        if progress.first_ready is None:
            progress.last_ready = None
        progress.in_flight += 1
        dispatch(turn, instance)


def dispatch(turn: Turn, instance: str) -> None:
    """Send the next attempt of an instance that holds a place, or fail it if it cannot start."""
    state = turn.edit(instance)
    step = turn.plan.steps[state.step]
    if refusal := _lack_of_approval(turn, step):
        return fail(turn, instance, refusal)
    try:
        value = substitute(step.mapping, turn.resolve)
        data = values.within_limit(values.dump(value))
    except MissingPath as missing:
        return fail(turn, instance, f"with: {missing}")
    except values.NotJson as error:
        return fail(turn, instance, f"its input cannot be passed on: {error}")
    if misfit := step.input.misfit(value, "input"):
        return fail(turn, instance, misfit.line, misfit.detail)

    origin = turn.run.origin
    key = state.idempotency_key = _idempotency_key(origin, instance, value)
    if carried := turn.run.carried.get(instance):
        if carried.idempotency_key in (None, key):
            return _reuse(turn, instance, carried)
        if step.gated_effects:
            return fail(
                turn,
                instance,
                f"its input has changed since it took effect in run {carried.source[:8]}, and "
                "only --rerun or --assume can settle that",
            )

    state.status, state.retry_at = "dispatched", None
    state.attempts += 1
    max_wait = step.max_wait_ms
    if isinstance(step.work, Human):
        turn.emit(_request(turn, instance, step.work))
    elif max_wait is not None and not step.needs and state.attempts == 1:
        max_wait = max(0, max_wait - origin.waited_ms)
    return turn.emit(Dispatch(turn.attempt(instance, state), step, data, key, max_wait))


def end(turn: Turn, instance: str, status: StepStatus) -> None:
    """End an instance that holds a place."""
    turn.edit(instance).status = status
    turn.progress.in_flight -= 1
    for step in _release_dependants(turn, instance):
        consider(turn, step)


def fail(turn: Turn, instance: str, error: str, detail: str = "") -> None:
    """Fail an instance that holds a place. `detail` may quote values, and joins its stderr."""
    state = turn.edit(instance)
    if detail and detail != error and not turn.plan.confidential:
        state.stderr = f"{state.stderr or ''}\n{detail}".strip()[-MAX_STDERR:]
    record_failure(turn, instance, error)
    end(turn, instance, "failed")


def record_failure(turn: Turn, instance: str, error: str) -> None:
    state = turn.edit(instance)
    state.status, state.error = "failed", one_line(error)
    worsen(turn, "failed", f"Step {instance} failed: {error}")
    if turn.plan.steps[state.step].on_error == "stop" and not turn.progress.halted:
        halt(turn, cut=False)


def worsen(turn: Turn, status: EndStatus, error: str) -> None:
    if _RANK[status] > _RANK[turn.progress.status]:
        turn.progress.status, turn.progress.error = status, one_line(error)


def halt(turn: Turn, *, cut: bool) -> None:
    """Start nothing more. Steps that have begun go on to their end, unless they are `cut`."""
    turn.progress.halted = True
    for instance, state in turn.instances():
        if state.status == "dispatched" and (cut or state.attempts == 1):
            turn.emit(Cancel(turn.attempt(instance, state), even_if_claimed=cut))
        elif state.status == "delayed" and cut:
            turn.emit(ClearTimer(RETRY + instance))
            turn.edit(instance).retry_at = None
            end(turn, instance, "skipped")


def one_line(error: str) -> str:
    line = " ".join(error.split())
    return line if len(line) <= MAX_ERROR else line[: MAX_ERROR - 3] + "..."


def _request(turn: Turn, instance: str, work: Human) -> Alert:
    """Not through `turn.alert`, which would count it as the word on why the run failed."""
    prompt = " ".join(work.prompt.split())
    prompt = prompt if len(prompt) <= MAX_PROMPT else prompt[: MAX_PROMPT - 3] + "..."
    message = f"Step {instance} asks: {prompt}"
    return Alert("approval_needed", message, turn.plan.alert, turn.run.origin.workflow, turn.run.id)


def _idempotency_key(origin: Origin, instance: str, value: values.Json) -> str:
    workflow = origin.first_workflow or origin.workflow
    occurrence_key = origin.first_key or origin.occurrence_key
    identity = (workflow, instance, values.fingerprint(value), occurrence_key)
    return str(uuid.uuid5(_KEY_NAMESPACE, "\n".join(identity)))


def _reuse(turn: Turn, instance: str, carried: Carried) -> None:
    state = turn.edit(instance)
    state.output, state.output_digest = carried.output, values.digest(carried.output)
    state.reused_from, state.assumed = carried.source, carried.assumed
    state.approved = carried.approved
    end(turn, instance, "succeeded")


def _condition_holds(turn: Turn, step: Step) -> bool:
    return step.when is None or step.when.holds(turn.resolve)


def _lack_of_approval(turn: Turn, step: Step) -> str | None:
    if not step.approvers:
        return None
    states = filter(None, map(turn.peek, step.approvers))
    asked = [state for state in states if state.attempts or state.reused_from]
    declined = next((state.step for state in asked if not state.approved), None)
    if asked and declined is None:
        return None
    cause = f"step {declined} was declined" if declined else "nobody was asked"
    return f"its {' and '.join(step.gated_effects)} effect is not approved: {cause}"


def _push_ready(turn: Turn, instance: str) -> None:
    progress = turn.progress
    turn.edit(instance).status = "ready"
    if progress.last_ready is None:
        progress.first_ready = instance
    else:
        turn.edit(progress.last_ready).next_ready = instance
    progress.last_ready = instance


def _release_dependants(turn: Turn, instance: str) -> list[Step]:
    """Count an ended instance against the steps that need it, and give those it completes."""
    ended = turn.edit(instance)
    completed = []
    for step in turn.plan.dependants[ended.step]:
        state = turn.edit(step.id)
        state.needs_ended += 1
        if state.needs_ended == len(step.needs):
            completed.append(step)
    return completed
