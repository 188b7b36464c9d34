"""The report on a run that is live on a fleet, with what each of its steps waits for."""

from dataclasses import asdict
from functools import cached_property

from wfq.client import holding
from wfq.client.children import standing_of
from wfq.ledger import approvals, attempts, members, runs, slot_keys, waits
from wfq.ledger.approvals import Parked
from wfq.ledger.bundles import Bundles, DamagedBundle
from wfq.ledger.mirrors import Mirror
from wfq.ledger.store import Store
from wfq.model.instances import step_of
from wfq.model.kinds.wait import awaited_in_words, event_of
from wfq.model.limits import describe_limits
from wfq.model.needs import describe_worker
from wfq.model.plan import Plan, Step
from wfq.model.reports import Report, live_report
from wfq.model.runs import AttemptId, RunState, StepState
from wfq.model.times import format_instant


class Onlooker:
    """For one thread. Each look reads only what has changed, in the run and in its children."""

    def __init__(self, store: Store, bundles: Bundles, run_id: str) -> None:
        self._store, self._bundles = store, bundles
        self._mirror = Mirror(store, run_id)
        self._children: dict[str, Onlooker] = {}
        self._asks = False
        self.run: RunState | None = None  # as of the last look

    def look(self, *, items: bool = False) -> Report | None:
        """None unless the run is live."""
        run = self.run = self._mirror.read()
        if run is None or run.progress.finished_at is not None:
            return None
        try:
            plan = self._bundles.manifest(run.origin.bundle).plan
        except DamagedBundle:
            plan = Plan(run.origin.workflow, {})
        out = {name: state for name, state in run.steps.items() if state.status == "dispatched"}
        self._children = {
            child: self._children.get(child) or Onlooker(self._store, self._bundles, child)
            for state in out.values()
            if (child := state.child_run)
        }
        children = {child: standing_of(each.look()) for child, each in self._children.items()}
        own = [
            AttemptId(run.id, n, state.attempts) for n, state in out.items() if not state.child_run
        ]
        live = _LiveRun(self._store, plan, run, own, children)
        self._asks = bool(live.parked) or any(child._asks for child in self._children.values())
        return live.report(self._asks, items)


def _asking(parked: Parked) -> Report:
    which = f"{parked.attempt.run[:8]} {parked.attempt.instance}"
    until = f", until {format_instant(parked.expires_at)}" if parked.expires_at else ""
    return {
        "status": "waiting",
        "started_at": format_instant(parked.since),
        "waiting_for": f"a person{until}: `wfq approve {which}` or `wfq decline {which}`",
    }


class _LiveRun:
    def __init__(
        self,
        store: Store,
        plan: Plan,
        run: RunState,
        dispatched: list[AttemptId],
        children: dict[str, Report],
    ) -> None:
        self._store, self._plan, self._run, self._children = store, plan, run, children
        self._moving = False
        asked = [each for each in dispatched if self._kind_of(each) == "human"]
        self.parked = {each.attempt.instance: each for each in approvals.parked(store, asked)}
        waiting = [each for each in dispatched if self._kind_of(each) == "wait"]
        self._listening = waits.standings(store, waiting)
        known = self.parked.keys() | self._listening.keys()
        others = [each for each in dispatched if each.instance not in known]
        self._standings = attempts.standings(store, others)

    def report(self, asks: bool, items: bool) -> Report:
        origin = self._run.origin
        report = live_report(self._plan, self._run, self._attempt, items=items)
        if origin.parent_run:
            report |= {"parent_run_id": origin.parent_run, "parent_step": origin.parent_step}
        person = f"a person: `wfq approvals {self._run.id[:8]}` shows what is asked"
        if self._moving:
            report["status"] = "running"
        report |= self._in_queue() or {"waiting_for": person if asks else None}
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
        if key := slot_keys.standing(self._store, name, run=self._run.id):
            return {"waiting_for": key.awaited}
        limit = self._plan.max_concurrent_runs
        return {"waiting_for": f"a free slot: {in_line}, and max_concurrent_runs is {limit}"}

    def _kind_of(self, attempt: AttemptId) -> str | None:
        step = self._plan.steps.get(step_of(attempt.instance))
        return step.work.kind if step else None

    def _attempt(self, instance: str, step: Step, state: StepState) -> Report:
        if state.child_run:
            return self._children[state.child_run]
        if parked := self.parked.get(instance):
            return _asking(parked)
        if listening := self._listening.get(instance):
            key = None if self._plan.confidential else listening.key
            awaited = awaited_in_words(str(event_of(step.work)), key, listening.expires_at)
            began = format_instant(listening.since)
            return {"status": "waiting", "started_at": began, "waiting_for": awaited}
        standing = self._standings.get(instance)
        if standing and standing.state == "pending":
            wanted = describe_worker(standing.queue)
            if any(worker.takes(standing.queue) for worker in self._workers):
                limits = standing.awaited_limits
                wanted = describe_limits(limits) if limits else f"a free slot on {wanted}"
                self._moving |= not limits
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
    def _workers(self) -> list[members.Member]:
        return members.living(self._store, "worker")
