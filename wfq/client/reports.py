"""A run as a person sees it: each step's state, and for a live one, what it waits for."""

from functools import cached_property
from typing import Any, TypeAlias

from wfq.ledger import attempts, lines, members, runs
from wfq.ledger.attempts import Standing
from wfq.ledger.bundles import Bundles, DamagedBundle
from wfq.ledger.runs import StoredRun
from wfq.ledger.store import Store
from wfq.model.effects import LedgerLine
from wfq.model.errors import UnknownRun
from wfq.model.needs import describe_worker
from wfq.model.plan import Plan, Step
from wfq.model.runs import AttemptId, RunState, StepState
from wfq.model.times import format_instant

Report: TypeAlias = dict[str, Any]  # as `wfq inspect --json` prints it; docs/cli.md has the fields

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
}


def report_on(store: Store, bundles: Bundles, run_id: str, *, hand_over: bool = False) -> Report:
    """A confidential run's values are shown only by `hand_over`, which then deletes them."""
    stored = runs.read(store, run_id)
    if stored and stored.state.progress.finished_at is None:
        try:
            plan = bundles.manifest(stored.state.origin.bundle).plan
        except DamagedBundle:
            plan = Plan(stored.state.origin.workflow, {})
        return _LiveRun(store, plan, stored.state).report()
    line = lines.line_of(store, run_id)
    if line is None:
        raise UnknownRun(f"The fleet at {store.address} has no run {run_id}.")
    if line["data_class"] not in ("confidential", "restricted"):
        return report_of_line(line, stored)
    if hand_over:
        runs.delete_values(store, run_id)
    return report_of_line(line, stored if hand_over else None)


def report_of_line(line: LedgerLine, stored: StoredRun | None = None) -> Report:
    steps = {instance: _BLANK_STEP | step for instance, step in line["steps"].items()}
    if stored:
        for instance, state in stored.state.steps.items():
            steps[instance] |= {"output": state.output, "stderr": state.stderr}
        for instance, late in stored.late.items():
            steps[instance]["late_report"] = {
                "status": late.status,
                "worker": late.worker,
                "at": format_instant(late.at),
                "error": late.error or None,
                "output": late.output,
            }
    return {
        "workflow": line["workflow"],
        "run_id": line["run_id"],
        "occurrence_key": line["occurrence_key"],
        "trigger": line["trigger"],
        "status": line["status"],
        "success": line["status"] == "succeeded",
        "output": stored.state.progress.output if stored else None,
        "error": line["error"],
        "waiting_for": None,
        "started_at": line["started_at"],
        "finished_at": line["finished_at"],
        "values_shown": stored is not None,
        "steps": steps,
    }


class _LiveRun:
    def __init__(self, store: Store, plan: Plan, run: RunState) -> None:
        self._store = store
        self._plan = plan
        self._run = run
        self._moving = False

    def report(self) -> Report:
        run, started_at = self._run, self._run.progress.started_at
        dispatched = [
            AttemptId(run.id, instance, state.attempts)
            for instance, state in run.steps.items()
            if state.status == "dispatched"
        ]
        standings = attempts.standings(self._store, dispatched)
        steps = {
            name: self._step(step, run.steps.get(name) or StepState(name), standings.get(name))
            for name, step in self._plan.steps.items()
        }
        return {
            "workflow": run.origin.workflow,
            "run_id": run.id,
            "occurrence_key": run.origin.occurrence_key,
            "trigger": run.origin.trigger,
            "status": "running" if self._moving else "waiting" if started_at else "queued",
            "success": False,
            "output": None,
            "error": run.progress.error,
            "waiting_for": self._run_waits_for(),
            "started_at": started_at and format_instant(started_at),
            "finished_at": None,
            "values_shown": not self._plan.confidential,
            "steps": steps,
        }

    def _run_waits_for(self) -> str | None:
        if not members.living(self._store, "coordinator"):
            return "a coordinator, and none is alive"
        if place := runs.place_in_queue(self._store, self._plan.name, self._run.id):
            limit = self._plan.max_concurrent_runs
            return f"a free slot: it is number {place} in line, and max_concurrent_runs is {limit}"
        return None

    def _step(self, step: Step, state: StepState, standing: Standing | None) -> Report:
        shown = _BLANK_STEP | {
            "status": state.status,
            "attempts": state.attempts,
            "output": None if self._plan.confidential else state.output,
            "error": state.error,
            "timed_out": state.timed_out,
            "outcome_unknown": state.outcome_unknown,
            "stderr": state.stderr,
            "worker": state.worker,
            "started_at": state.started_at and format_instant(state.started_at),
        }
        if state.ended:
            if state.started_at and state.ended_at:
                shown["duration_ms"] = state.ended_at - state.started_at
            return shown
        if state.status == "dispatched":
            return shown | self._attempt(step, state, standing)
        if state.retry_at:
            retry = f"its next attempt, at {format_instant(state.retry_at)}"
            return shown | {"status": "waiting", "waiting_for": retry}
        return shown | {"status": "pending", "waiting_for": self._held_back_by(step, state)}

    def _attempt(self, step: Step, state: StepState, standing: Standing | None) -> Report:
        if standing and standing.state == "pending":
            wanted = describe_worker(step.queue)
            if any(worker.takes(step.queue) for worker in self._workers):
                self._moving, wanted = True, f"a free slot on {wanted}"
            return {"status": "waiting", "attempts": state.attempts - 1, "waiting_for": wanted}
        held: Report = {"status": "running"}
        if standing and standing.claimed_at:
            started_at = format_instant(state.started_at or standing.claimed_at)
            held |= {"worker": standing.worker, "started_at": started_at}
        if standing and standing.state == "unknown":
            until = format_instant(standing.unknown_until or 0)
            word = f"word from worker {standing.worker}, which went silent, until {until}"
            return held | {"status": "unknown", "waiting_for": word}
        self._moving = True
        return held

    def _held_back_by(self, step: Step, state: StepState) -> str | None:
        if self._run.progress.halted or self._run.progress.started_at is None:
            return None
        if state.status == "ready":
            return f"another step to end, since concurrency is {self._plan.concurrency}"
        known = self._run.steps
        needs = [need for need in step.needs if not (need in known and known[need].ended)]
        return f"step{'s' * (len(needs) > 1)} {', '.join(needs)}"

    @cached_property
    def _workers(self) -> list[members.Member]:
        return members.living(self._store, "worker")
