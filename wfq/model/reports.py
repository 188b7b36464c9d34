"""A run as a person sees it, whichever driver has it."""

from collections.abc import Callable
from typing import Any, TypeAlias

from wfq.model.effects import LedgerLine
from wfq.model.errors import RunFailed, WfqError
from wfq.model.plan import Plan, Step
from wfq.model.runs import RunState, StepState
from wfq.model.times import format_instant
from wfq.model.values import Json

Report: TypeAlias = dict[str, Any]  # as `wfq inspect --json` prints it; docs/cli.md has the fields

OUTAGE_SECONDS = 30.0  # how long a wait outlasts a Redis that does not answer
MOST_AWAITED = 10_000  # runs, by one request

_BLANK_STEP: Report = {
    "status": "pending",
    "attempts": 0,
    "output": None,
    "error": None,
    "timed_out": False,
    "outcome_unknown": False,
    "stderr": None,
    "worker": None,
    "waiting_for": None,
    "started_at": None,
    "duration_ms": None,
    "idempotency_key": None,
    "reused_from": None,
    "assumed": False,
}


def ended_report(line: LedgerLine, run: RunState | None = None) -> Report:
    """With `run`, its values are shown."""
    steps = {instance: _BLANK_STEP | step for instance, step in line["steps"].items()}
    for instance, state in run.steps.items() if run else ():
        if instance not in steps:
            continue
        steps[instance] |= {
            "output": state.output,
            "stderr": state.stderr,
            "idempotency_key": state.idempotency_key,
        }
    return {
        "workflow": line["workflow"],
        "run_id": line["run_id"],
        "occurrence_key": line["occurrence_key"],
        "trigger": line["trigger"],
        "retry_of": line.get("retry_of"),
        "continued_by": None,
        "status": line["status"],
        "success": line["status"] == "succeeded",
        "output": run.progress.output if run else None,
        "error": line["error"],
        "waiting_for": None,
        "start_at": None,
        "held_by": [],
        "started_at": line["started_at"],
        "finished_at": line["finished_at"],
        "values_shown": run is not None,
        "steps": steps,
    }


def live_report(plan: Plan, run: RunState, attempt: Callable[[Step, StepState], Report]) -> Report:
    """`attempt` gives what only the driver knows of a dispatched step."""
    steps = {}
    for name, step in plan.steps.items():
        state = run.steps.get(name) or StepState(name)
        live = attempt(step, state) if state.status == "dispatched" else _rest(plan, run, state)
        steps[name] = _step(plan, state) | live
    moving = any(step["status"] == "running" for step in steps.values())
    started_at = run.progress.started_at
    return {
        "workflow": run.origin.workflow,
        "run_id": run.id,
        "occurrence_key": run.origin.occurrence_key,
        "trigger": run.origin.trigger,
        "retry_of": run.origin.retry_of,
        "continued_by": None,
        "status": "running" if moving else "waiting" if started_at else "queued",
        "success": False,
        "output": None,
        "error": run.progress.error,
        "waiting_for": None,
        "start_at": None,
        "held_by": [],
        "started_at": started_at and format_instant(started_at),
        "finished_at": None,
        "values_shown": not plan.confidential,
        "steps": steps,
    }


def output_of(report: Report) -> Json:
    """The output of a run that has ended. Raises RunFailed."""
    run = f"Run {report['run_id']}"
    if not report["success"]:
        message = f"{run} of {report['workflow']} {report['status']}: {report['error']}"
        failed = (step for step in report["steps"].values() if step["status"] == "failed")
        said = next((step["stderr"] for step in failed if step["stderr"]), "")
        raise RunFailed(f"{message}\n{said}".rstrip(), report)
    if not report["values_shown"]:
        raise WfqError(
            f"{run} succeeded, but its output is gone: it has passed its retention, or "
            "it was confidential and has been handed over."
        )
    return report["output"]


def _step(plan: Plan, state: StepState) -> Report:
    return _BLANK_STEP | {
        "status": state.status,
        "attempts": state.attempts,
        "output": None if plan.confidential else state.output,
        "error": state.error,
        "timed_out": state.timed_out,
        "outcome_unknown": state.outcome_unknown,
        "stderr": state.stderr,
        "worker": state.worker,
        "started_at": state.started_at and format_instant(state.started_at),
        "idempotency_key": state.idempotency_key,
        "reused_from": state.reused_from,
        "assumed": state.assumed,
    }


def _rest(plan: Plan, run: RunState, state: StepState) -> Report:
    if state.ended:
        began, ended = state.started_at, state.ended_at
        return {"duration_ms": ended - began} if began and ended else {}
    if state.retry_at:
        retry = f"its next attempt, at {format_instant(state.retry_at)}"
        return {"status": "waiting", "waiting_for": retry}
    return {"status": "pending", "waiting_for": _held_back_by(plan, run, state)}


def _held_back_by(plan: Plan, run: RunState, state: StepState) -> str | None:
    if run.progress.halted or run.progress.started_at is None:
        return None
    if state.status == "ready":
        return f"another step to end, since concurrency is {plan.concurrency}"
    known, step = run.steps, plan.steps[state.step]
    needs = [need for need in step.needs if not (need in known and known[need].ended)]
    return f"step{'s' * (len(needs) > 1)} {', '.join(needs)}"
