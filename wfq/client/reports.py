"""A run as a person sees it: each step's state, and for a live one, what it waits for."""

from dataclasses import asdict
from functools import cached_property

from wfq.client import holding
from wfq.client.approvals import parked_under
from wfq.client.children import ended_kin, live_kin
from wfq.ledger import attempts, continuations, lines, members, runs
from wfq.ledger.approvals import Parked
from wfq.ledger.attempts import Standing
from wfq.ledger.bundles import Bundles, DamagedBundle
from wfq.ledger.store import Store
from wfq.model.effects import LedgerLine
from wfq.model.limits import describe_limits
from wfq.model.needs import describe_worker
from wfq.model.plan import CONFIDENTIAL_CLASSES, Plan, Step
from wfq.model.reports import Report, ended_report, live_report
from wfq.model.runs import RETRY_STATUSES, AttemptId, RunState, StepState
from wfq.model.stored_runs import StoredRun
from wfq.model.times import format_instant


def report_on(
    store: Store, bundles: Bundles, run_id: str, *, hand_over: bool = False, keep: bool = False
) -> Report:
    """A confidential run's values are shown only by `hand_over`, which then deletes them.

    With `keep` that is left to `release_values`, so that a reply may be lost on the way.
    """
    stored = runs.read(store, run_id)
    if stored and stored.state.progress.finished_at is None:
        try:
            plan = bundles.manifest(stored.state.origin.bundle).plan
        except DamagedBundle:
            plan = Plan(stored.state.origin.workflow, {})
        report = _LiveRun(store, plan, stored.state).report()
        return live_kin(report, stored.state, lambda child: report_on(store, bundles, child))
    line = lines.line_of(store, run_id)
    if line is None:
        raise runs.gone(store, run_id)
    handing = hand_over and _is_to_hand_over(line, stored)
    shown = handing or line["data_class"] not in CONFIDENTIAL_CLASSES
    report = _ended(line, stored if shown else None)
    if line["status"] in RETRY_STATUSES:
        [report["continued_by"]] = continuations.of(store, [run_id])
    if handing and keep:
        report["values_kept"] = True
    elif handing:
        runs.delete_values(store, run_id)
    return ended_kin(report, line)


def release_values(store: Store, run_id: str) -> None:
    line = lines.line_of(store, run_id)
    if line and _is_to_hand_over(line, runs.read(store, run_id)):
        runs.delete_values(store, run_id)


def _is_to_hand_over(line: LedgerLine, stored: StoredRun | None) -> bool:
    confidential = line["data_class"] in CONFIDENTIAL_CLASSES
    return confidential and stored is not None and not stored.state.progress.kept_for_retry


def _ended(line: LedgerLine, stored: StoredRun | None) -> Report:
    report = ended_report(line, stored.state if stored else None)
    for instance, late in stored.late.items() if stored else ():
        report["steps"][instance]["late_report"] = {
            "status": late.status,
            "worker": late.worker,
            "at": format_instant(late.at),
            "error": late.error or None,
            "output": late.output,
        }
    return report


def _asking(parked: Parked) -> Report:
    which = f"{parked.attempt.run[:8]} {parked.attempt.instance}"
    until = f", until {format_instant(parked.expires_at)}" if parked.expires_at else ""
    return {
        "status": "waiting",
        "started_at": format_instant(parked.since),
        "waiting_for": f"a person{until}: `wfq approve {which}` or `wfq decline {which}`",
    }


class _LiveRun:
    def __init__(self, store: Store, plan: Plan, run: RunState) -> None:
        self._store = store
        self._plan = plan
        self._run = run
        self._moving = False

    def report(self) -> Report:
        dispatched = [
            AttemptId(self._run.id, instance, state.attempts)
            for instance, state in self._run.steps.items()
            if state.status == "dispatched"
        ]
        standings = attempts.standings(self._store, dispatched)
        report = live_report(
            self._plan,
            self._run,
            lambda step, state: self._attempt(step, state, standings.get(step.id)),
        )
        for instance, state in self._run.steps.items():
            if state.decision and instance in report["steps"]:
                report["steps"][instance]["decision"] = state.decision
        if self._moving:
            report["status"] = "running"
        report |= self._in_queue() or {"waiting_for": self._person()}
        if not (report["start_at"] or report["held_by"] or self._has_coordinator()):
            report["waiting_for"] = "a coordinator, and none is alive"
        return report

    def _has_coordinator(self) -> bool:
        return bool(members.living(self._store, "coordinator"))

    def _in_queue(self) -> Report | None:
        name = self._run.origin.workflow
        if not (found := runs.place_in_queue(self._store, name, self._run.id)):
            return None
        place, start_at = found
        if start_at:
            at = format_instant(start_at)
            return {"start_at": at, "waiting_for": f"its time, {at}"}
        queue, in_line = holding.queue_of(self._store, name), f"it is number {place} in line"
        if queue.holds:
            under = ", and of ".join(hold.describe() for hold in queue.holds)
            return {
                "held_by": list(map(asdict, queue.holds)),
                "waiting_for": f"the end of {under}",
            }
        if queue.rate:
            return {"waiting_for": f"its turn: {in_line}, which is being released at {queue.rate}"}
        limit = self._plan.max_concurrent_runs
        return {"waiting_for": f"a free slot: {in_line}, and max_concurrent_runs is {limit}"}

    def _person(self) -> str | None:
        if self._parked:
            return f"a person: `wfq approvals {self._run.id[:8]}` shows what is asked"
        return None

    def _attempt(self, step: Step, state: StepState, standing: Standing | None) -> Report:
        for parked in self._parked:
            if parked.attempt[:2] == (self._run.id, step.id):
                return _asking(parked)
        if standing and standing.state == "pending":
            wanted = describe_worker(step.queue)
            if any(worker.takes(step.queue) for worker in self._workers):
                self._moving, wanted = True, f"a free slot on {wanted}"
                if standing.awaited_limits:
                    wanted = describe_limits(standing.awaited_limits)
            return {"status": "waiting", "attempts": state.attempts - 1, "waiting_for": wanted}
        held: Report = {"status": "running"}
        if standing and standing.claimed_at:
            started_at = format_instant(state.started_at or standing.claimed_at)
            held |= {"worker": standing.worker, "started_at": started_at}
        if standing and standing.state == "unknown":
            until = format_instant(standing.unknown_until or 0)
            word = f"word from worker {standing.worker}, which went silent, until {until}"
            return held | {"status": "unknown", "waiting_for": word}
        return held

    @cached_property
    def _parked(self) -> list[Parked]:
        kinds = {step.work.kind for step in self._plan.steps.values()}
        return parked_under(self._store, self._run) if kinds & {"human", "workflow"} else []

    @cached_property
    def _workers(self) -> list[members.Member]:
        return members.living(self._store, "worker")
