"""An instance's next attempt: its input, its key, and all that may stand in its way."""

import uuid

from wfq.engine import affinity, gates, graph, successes, waits
from wfq.engine.scope import Scope
from wfq.engine.turn import Turn
from wfq.model import values
from wfq.model.effects import Alert, Dispatch
from wfq.model.errors import one_line
from wfq.model.instances import UNDO, whole_of
from wfq.model.kinds.human import Human
from wfq.model.kinds.wait import Wait
from wfq.model.plan import Plan, Step
from wfq.model.references import MissingPath
from wfq.model.runs import Carried, RunState

MAX_PROMPT = 500  # of it, in an alert

_KEY_NAMESPACE = uuid.UUID("0b9c4f0e-6f7d-4c53-9a41-77d1f3a5e2c8")


def dispatch(turn: Turn, instance: str) -> None:
    """Send the next attempt of an open instance, or end it if it needs none or cannot have one."""
    state, scope = turn.edit(instance), Scope(turn, instance)
    step = turn.plan.steps[state.step]
    state.retry_at, is_a_wait = None, step.work.kind == "wait"
    if refusal := gates.lack_of_approval(scope, step):
        return graph.fail(turn, instance, refusal)
    try:
        value = scope.value_of(step.mapping)
        data = values.within_limit(values.dump(value))
    except MissingPath as missing:
        return graph.fail(turn, instance, f"{'wait' if is_a_wait else 'with'}: {missing}")
    except values.NotJson as error:
        return graph.fail(turn, instance, f"its input cannot be passed on: {error}")
    if misfit := step.input.misfit(value, "wait" if is_a_wait else "input"):
        return graph.fail(turn, instance, misfit.line, misfit.detail)

    key = state.idempotency_key = idempotency_key(turn.run, instance, value)
    if carried := turn.run.carried.get(instance):
        if carried.idempotency_key in (None, key):
            return reuse(turn, instance, carried)
        if refusal := changed_since(turn.plan, step, carried):
            return graph.fail(turn, instance, f"its input {refusal}")

    state.status = "dispatched"
    state.attempts += 1
    max_wait = step.max_wait_ms
    if isinstance(step.work, Wait) and step.work.event is None:
        return waits.sleep(turn, instance, step.work, value)
    if isinstance(step.work, Human):
        _request(turn, instance, step.work)
    elif max_wait is not None and not step.needs and state.attempts == 1:
        max_wait = max(0, max_wait - turn.run.origin.waited_ms)
    worker = affinity.worker_for(scope, step)
    attempt, confidential = turn.attempt(instance, state), turn.plan.confidential
    return turn.emit(Dispatch(attempt, step, data, key, max_wait, worker, confidential))


def idempotency_key(run: RunState, instance: str, value: values.Json) -> str:
    origin = run.origin
    workflow = origin.first_workflow or origin.workflow
    occurrence_key = origin.first_key or origin.occurrence_key
    if undone := run.undone.get(instance.removesuffix(UNDO)):
        instance = f"{instance} {undone}"
    identity = (workflow, instance, values.fingerprint(value), occurrence_key)
    return str(uuid.uuid5(_KEY_NAMESPACE, "\n".join(identity)))


def changed_since(plan: Plan, step: Step, carried: Carried) -> str | None:
    """Why a step may not go ahead with another input than it had before, if it may not."""
    if not plan.is_binding(step) or carried.error is not None:
        return None
    return (
        f"has changed since it took effect in run {carried.source[:8]}, and "
        "only --rerun or --assume can settle that"
    )


def reuse(turn: Turn, instance: str, carried: Carried) -> None:
    state = turn.edit(instance)
    state.reused_from, state.assumed = carried.source, carried.assumed
    if carried.error is not None:
        return graph.fail(turn, instance, carried.error)
    state.approved, state.worker, state.capped = carried.approved, carried.worker, carried.capped
    return successes.succeed(turn, instance, carried.output)


def _request(turn: Turn, instance: str, work: Human) -> None:
    """Not through `turn.alert`, which would count it as the word on why the run failed.

    An item that is asked while others of its fan-out still wait raises no alert of its own.
    """
    whole = turn.edit(whole_of(instance))
    if whole.items_open > 1:
        return
    among = f", one of {whole.items:,} items," if (whole.items or 0) > 1 else ""
    message = f"Step {instance}{among} asks: {one_line(work.prompt, MAX_PROMPT)}"
    turn.emit(
        Alert("approval_needed", message, turn.plan.alert, turn.run.origin.workflow, turn.run.id)
    )
