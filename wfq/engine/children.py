"""Workflow steps: each attempt is a child run, and the child's end is the attempt's outcome.

A further attempt goes on from where the last child failed. So there is one only if every step that
failed in the child, at any depth, is safe to repeat and could do better.
"""

import re
from dataclasses import replace

from wfq.engine import attempts, graph
from wfq.engine.turn import Turn
from wfq.model import values
from wfq.model.effects import Dispatch
from wfq.model.events import AttemptEnded
from wfq.model.kinds.workflow import ChildEnd
from wfq.model.outcome import Outcome
from wfq.model.runs import StepState, child_id
from wfq.model.severities import higher


def name_new(turn: Turn) -> None:
    """Let each workflow step that has just been dispatched lead to its child."""
    for effect in turn.change.effects:
        if isinstance(effect, Dispatch) and effect.step.work.kind == "workflow":
            turn.edit(effect.attempt.instance).child_run = child_id(effect.attempt)


def settle(turn: Turn, event: AttemptEnded) -> None:
    """In place of `attempts.settle`, for a workflow step and for any step of a child."""
    state = turn.edit(event.instance)
    step = turn.plan.steps[state.step]
    state.child_run = event.child_run
    if event.child_end:
        _settle_unfinished(turn, event, event.child_end)
    elif step.work.kind == "workflow" and event.fate == "lost" and not event.worker:
        state.outcome_unknown = True  # No child was started: its key had been used.
        graph.fail(turn, event.instance, f"{event.error}, so its outcome is unknown")
    else:
        attempts.settle(turn, event)
        hopeless = ("succeeded",) if step.retry_on_timeout else ("succeeded", "timed_out")
        harmless = step.safe or (event.fate == "expired" and not state.attempts)
        state.retryable = harmless and not event.permanent and event.fate not in hopeless


def outcome_of(turn: Turn) -> Outcome:
    """Of a child that has ended, for the step that waits for it."""
    run, progress = turn.run, turn.progress
    if progress.status == "succeeded":
        return Outcome("succeeded", values.dump(progress.output), child_run=run.id)
    unfinished = [
        state
        for _, state in turn.instances()
        if state.status == "failed" or (state.child_run and state.status != "succeeded")
        if not state.tolerated
    ]
    timed_out = progress.status == "timed_out"
    has_cause = timed_out or progress.status == "stopped" or bool(unfinished)
    unknown = any(state.outcome_unknown for state in unfinished)
    # Only a person has steps done again that were undone.
    hopeful = has_cause and not progress.undoing and all(state.retryable for state in unfinished)
    return Outcome(
        "timed_out" if timed_out else "failed",
        error=_cause(turn, unfinished),
        stderr="\n".join(s.stderr for s in unfinished if s.stderr)[-graph.MAX_STDERR :],
        permanent=unknown or not hopeful,
        child_run=run.id,
        child_end={
            "status": progress.status,
            "unknown": unknown,
            "alerted": progress.alerted,
            "severity": higher(turn.plan.alert, progress.severity),
        },
    )


def _settle_unfinished(turn: Turn, event: AttemptEnded, end: ChildEnd) -> None:
    instance, progress = event.instance, turn.progress
    state = turn.edit(instance)
    timed_out, stopped = end["status"] == "timed_out", end["status"] == "stopped"
    state.outcome_unknown = end["unknown"]
    state.retryable = not event.permanent
    if stopped and turn.cut_short and not end["unknown"]:
        state.started_at, state.ended_at = state.started_at or event.claimed_at, event.ended_at
        graph.end(turn, instance, "skipped")
        return
    if stopped or (timed_out and not turn.plan.steps[state.step].retry_on_timeout):
        state.retryable = False
    if end["status"] == "abandoned":
        graph.worsen(turn, "abandoned", f"Step {instance} failed: {event.error}")
    attempts.settle(turn, replace(event, fate="failed", permanent=not state.retryable))
    state.timed_out = timed_out
    if state.ended and not state.tolerated:
        progress.alerted |= end["alerted"]
        progress.severity = higher(progress.severity, end["severity"])


def _cause(turn: Turn, unfinished: list[StepState]) -> str:
    """The deepest run's, since a line has no room for every generation's."""
    progress = turn.progress
    for state in unfinished:
        own = re.match(rf"Step {state.step}[0-9@.]* failed:", progress.error or "")
        if own and state.child_run and state.error:
            return state.error
    status = progress.status.replace("_", " ")
    return f"workflow {turn.run.origin.workflow} {status} (run {turn.run.id[:8]}): {progress.error}"
