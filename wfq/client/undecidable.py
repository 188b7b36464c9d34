"""Why a human step cannot be decided, or can no longer be."""

from dataclasses import dataclass

from wfq.definition.phrases import listed
from wfq.ledger import approvals, histories, lines, runs
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model.errors import Refused
from wfq.model.instances import Instance
from wfq.model.kinds.human import Decision
from wfq.model.runs import AttemptId, RunState
from wfq.model.step_reports import id_in, key_of
from wfq.model.times import parse_instant
from wfq.model.typed_names import parsed

_EXPIRED = "it waited its max_wait"
TOO_LATE = {
    "expired": "it has passed its max_wait",
    "stopped": "the run has been stopped",
    "timed_out": "the run has passed its deadline",
}


@dataclass(frozen=True)
class Fate:
    """What became of an instance that does not wait."""

    refusal: Refused  # that a decision would meet
    decision: Decision | None = None
    note: str | None = None  # while the run's values are kept, and unless they are confidential
    expired_at: int | None = None  # or once its values are gone, the run's end


def fate_of(store: Store, bundles: Bundles, attempt: AttemptId) -> Fate:
    refusal, recent = not_waiting(store, bundles, attempt), approvals.decision_on(store, attempt)
    origin, _ = runs.outline(store, attempt.run, 0)
    if origin and (state := runs.read_step(store, attempt.run, attempt.instance)):
        own = state.output.get("note") if isinstance(state.output, dict) else None
        note = state.stderr or (own if isinstance(own, str) else None)
        note = None if bundles.manifest(origin.bundle).plan.confidential else note
        history = (
            histories.entries(store, attempt.run, 0) if _EXPIRED in (state.error or "") else []
        )
        own_entries = (entry for entry in history if entry.get("instance") == attempt.instance)
        expired_at = max((entry["at"] for entry in own_entries), default=None)
        return Fate(refusal, recent or state.decision, note, expired_at)
    line = lines.line_of(store, attempt.run)
    step = line["steps"].get(key_of(line["steps"], attempt.instance)) if line else None
    if line and step and _EXPIRED in step.get("error", ""):
        return Fate(refusal, expired_at=parse_instant(line["finished_at"]))
    return Fate(refusal, recent or (step.get("decision") if step else None))


def not_waiting(store: Store, bundles: Bundles, attempt: AttemptId) -> Refused:
    if first := approvals.decision_on(store, attempt):
        return _decided(attempt, first)
    stored = runs.read(store, attempt.run)
    if stored and (refusal := _by_state(store, bundles, stored.state, attempt)):
        return refusal
    line = lines.line_of(store, attempt.run)
    if line is None:
        raise runs.gone(store, attempt.run)
    step = line["steps"].get(key_of(line["steps"], attempt.instance))
    if step and "decision" in step:
        return _decided(attempt, step["decision"])
    cause = TOO_LATE.get(line["status"], f"the run has ended, and its status is {line['status']}")
    return too_late(attempt, cause)


def _by_state(store: Store, bundles: Bundles, run: RunState, attempt: AttemptId) -> Refused | None:
    """None where the run's end is the reason."""
    name, short = attempt.instance, run.id[:8]
    plan, typed = bundles.manifest(run.origin.bundle).plan, parsed(name)
    humans = [step.id for step in plan.steps.values() if step.work.kind == "human"]
    if typed is None or typed.undo or typed.step not in humans:
        mend = f"`wfq approvals {short}` lists what waits in it and in its child runs."
        call = plan.steps.get(id_in(name.partition("/")[0])) if "/" in name else None
        if call and call.work.kind == "workflow":
            return Refused("not-waiting", f"{_cannot(attempt)}: it is not waiting now. {mend}")
        has = f" It has {listed(humans)}." if humans else ""
        return Refused("invalid", f"Run {short} has no human step {name!r}.{has} {mend}")
    if typed.iteration is None:
        latest = Instance.parse(plan.instance_of(typed.step, run.progress.iterations))
        attempt = attempt._replace(instance=str(latest._replace(item=typed.item)))
    state = run.steps.get(attempt.instance)
    if first := (state and state.decision) or approvals.decision_on(store, attempt):
        return _decided(attempt, first)
    if state and state.items and state.status == "succeeded":
        return Refused("already-decided", f"{_cannot(attempt)}: none of its items is left.")
    if state and state.reused_from:
        cause = f"it was approved in run {state.reused_from[:8]}, which this one continues"
        return Refused("already-decided", f"{_cannot(attempt)}: {cause}.")
    if state and state.error:
        return too_late(attempt, state.error)
    if run.progress.finished_at is not None:
        return None
    if (run.progress.halted and plan.steps[typed.step].join != "always") or (state and state.ended):
        return too_late(attempt, "it was skipped")
    return Refused(
        "not-waiting", f"{_cannot(attempt)}: it is not waiting now. `wfq inspect {short}` says why."
    )


def _decided(attempt: AttemptId, first: Decision) -> Refused:
    verb = "approved" if first["approved"] else "declined"
    return Refused(
        "already-decided",
        f"Step {attempt.instance} of run {attempt.run[:8]} was already {verb} by {first['by']} at "
        f"{first['at']}. That decision stands, and this one was not recorded.",
    )


def too_late(attempt: AttemptId, cause: str) -> Refused:
    mend = f"`wfq inspect {attempt.run[:8]}` shows the run, and a `wfq retry` of it asks again."
    return Refused("not-waiting", f"{_cannot(attempt)}: {cause}. {mend}")


def _cannot(attempt: AttemptId) -> str:
    return f"Step {attempt.instance} of run {attempt.run[:8]} cannot be decided"
