"""The end of a run: its result, and its ledger line."""

from wfq.engine import children, graph, scoring, undoing
from wfq.engine.scope import Scope
from wfq.engine.step_lines import step_lines
from wfq.engine.turn import Turn
from wfq.model import values
from wfq.model.effects import ClearTimer, Finish, LedgerLine
from wfq.model.openings import closed, opening
from wfq.model.references import MissingPath
from wfq.model.runs import DEADLINE
from wfq.model.values import Json


def conclude(turn: Turn) -> None:
    """For a run with no open step: settle how it ends, undo what that calls for, and finish."""
    progress = turn.progress
    if progress.status == "succeeded" and (error := _build_result(turn)):
        graph.worsen(turn, "failed", error)
    if undoing.is_due(turn) and not progress.undoing:
        progress.undoing = True
        _report_failure(turn)
    if progress.undoing:
        undoing.go_on(turn)
    if progress.undos_open == 0:
        finish(turn)


def finish(turn: Turn) -> None:
    plan, progress, origin = turn.plan, turn.progress, turn.run.origin
    for name in map(turn.current, plan.graph):
        if (state := turn.peek(name)) is None or not state.ended:
            turn.edit(name).status = "skipped"
    if progress.status == "succeeded":
        scoring.ask_for_score(turn)
    outcome = children.outcome_of(turn) if origin.parent_step else None
    _report_failure(turn)
    if turn.deadline_ms is not None:
        turn.emit(ClearTimer(DEADLINE))
    progress.finished_at = turn.now
    keep = plan.keep_for_retry_ms if plan.confidential and progress.status != "succeeded" else None
    if plan.confidential and origin.parent_run:
        progress.kept_for_retry = True  # Its values are handed over to its parent, and nobody else.
        keep = 0 if outcome and outcome.status == "succeeded" else None
    else:
        progress.kept_for_retry = keep is not None
    turn.emit(Finish(_ledger_line(turn), plan.confidential, keep, outcome))


def _report_failure(turn: Turn) -> None:
    """A child's failure is its parent's to retry or to report."""
    progress = turn.progress
    is_quiet = progress.alerted or turn.run.origin.parent_step
    if progress.status not in ("succeeded", "stopped") and not is_quiet:
        turn.alert("run_failed", progress.error or "The run failed")


def _build_result(turn: Turn) -> str | None:
    """Set the run's output, or give the reason why it has none."""
    plan = turn.plan
    try:
        result = Scope(turn).value_of(plan.result) if plan.has_result else _last_outputs(turn)
        values.within_limit(values.dump(result))
    except MissingPath as missing:
        return f"The result cannot be built: {missing}"
    except values.NotJson as error:
        return f"The result cannot be returned: {error}"
    if misfit := plan.output.misfit(result, "result"):
        return f"The result does not fit the output schema: {misfit.line}"
    turn.progress.output = result
    return None


def _last_outputs(turn: Turn) -> Json:
    last = (name for name, others in turn.plan.dependants.items() if not others)
    states = map(Scope(turn).state_of, last)
    return {state.step: state.output for state in states if state.has_output}


def _ledger_line(turn: Turn) -> LedgerLine:
    plan, progress, origin = turn.plan, turn.progress, turn.run.origin
    opened = opening(plan, turn.run.id, origin, progress.started_at or turn.now)
    line = closed(opened, progress.status, progress.error, turn.now)
    steps = line["steps"] = step_lines(plan, turn.instances())
    if progress.status == "succeeded":
        line["output_digest"] = values.digest(progress.output)
        if plan.gives_score:
            line["score"] = progress.output["score"]
    if progress.undoing:
        failed = progress.last_done or any(s.get("undo") == "failed" for s in steps.values())
        line["undo"] = "failed" if failed else "succeeded"
    if origin.retry_of:
        line["retry_of"] = origin.retry_of
    if origin.parent_run:
        line["parent_run_id"] = origin.parent_run
    if origin.parent_step:
        line["parent_step"] = origin.parent_step
    return line
