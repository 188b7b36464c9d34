"""A run as a person sees it, whichever driver has it."""

from collections.abc import Iterator

from wfq.model.effects import LedgerLine
from wfq.model.errors import RunFailed, WfqError
from wfq.model.instances import UNDO, step_of
from wfq.model.live_steps import LiveSteps, Standing
from wfq.model.plan import Plan
from wfq.model.runs import RunState, StepState
from wfq.model.step_reports import BLANK_STEP, in_order, instance_at, step_report
from wfq.model.step_reports import Report as Report
from wfq.model.times import format_instant
from wfq.model.typed_names import some_of
from wfq.model.values import Json

OUTAGE_SECONDS = 30.0  # how long a wait outlasts a Redis that does not answer
MOST_AWAITED = 10_000  # runs, by one request


def ended_report(line: LedgerLine, run: RunState | None = None, *, items: bool = False) -> Report:
    """With `run`, its values are shown, and with `items` too, every item of its fan-outs."""
    steps = {key: BLANK_STEP | step for key, step in line["steps"].items()}
    for key, step in steps.items():
        if run and (state := run.steps.get(instance_at(key, step))):
            step["output"], step["stderr"] = state.output, state.stderr
            step["idempotency_key"] = state.idempotency_key
    if run and items:
        every = {name: steps.get(name, {}) | each for name, each in _items(run)}
        steps = in_order(steps | every)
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
        "undo": line.get("undo"),
        "waiting_for": None,
        "start_at": None,
        "held_by": [],
        "started_at": line["started_at"],
        "finished_at": line["finished_at"],
        "values_shown": run is not None,
        "steps": steps,
    }


def live_report(plan: Plan, run: RunState, standing: Standing, *, items: bool = False) -> Report:
    steps = LiveSteps(plan, run, standing, items).report()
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
        "undo": "running" if run.progress.undoing else None,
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
        said = next((step["stderr"] for step in causes_of(report).values() if step["stderr"]), "")
        lines = (message, said.rstrip(), undoing_of(report))
        raise RunFailed("\n".join(filter(None, lines)), report)
    if not report["values_shown"]:
        raise WfqError(
            f"{run} succeeded, but its output is gone: it has passed its retention, or "
            "it was confidential and has been handed over."
        )
    return report["output"]


def causes_of(report: Report) -> Report:
    """The steps whose failure failed the run."""
    return {
        name: step
        for name, step in report["steps"].items()
        if step["status"] == "failed" and not (step.get("tolerated") or name.endswith(UNDO))
    }


def undoing_of(report: Report) -> str:
    """What became of the work of an ended run that had some to undo."""
    sentences = []
    for outcome, start in (("succeeded", "Undone"), ("failed", "Not undone, so it may stand")):
        if names := [name for name, step in report["steps"].items() if step.get("undo") == outcome]:
            sentences.append(f"{start}: {some_of(names)}.")
    return " ".join(sentences)


def _items(run: RunState) -> Iterator[tuple[str, Report]]:
    for whole, count in ((name, state.items) for name, state in run.steps.items() if state.items):
        for item in (f"{whole}.{index}" for index in range(count)):
            state = run.steps.get(item) or StepState(step_of(item), "skipped")
            yield item, step_report(state) | (state.usage or {})
            if undo := run.steps.get(item + UNDO):
                yield item + UNDO, step_report(undo)
