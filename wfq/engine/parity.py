"""How a run that was played through another plan differs from its record. It quotes no value."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from wfq.engine.gates import NOT_APPROVED
from wfq.model import values
from wfq.model.instances import step_of
from wfq.model.plan import Plan
from wfq.model.runs import ITEMS_FAILED, RunState, StepState

Kind: TypeAlias = Literal["caught", "blocked", "changed"]

KINDS: tuple[Kind, ...] = ("caught", "blocked", "changed")  # A run is known by its first of these.

_FAILS = "would fail"


@dataclass(frozen=True)
class Finding:
    kind: Kind
    step: str | None
    message: str


def compare(plan: Plan, old: RunState, new: RunState, revised: Collection[str]) -> list[Finding]:
    """`revised` steps have other code, so their recorded answers prove nothing of them."""
    found = []
    for name in dict.fromkeys((*new.steps, *old.steps)):
        was, now = (run.steps.get(name) or StepState(step_of(name)) for run in (old, new))
        if about := _of_step(plan, was, now, revised):
            found.append(Finding(about[0], name, about[1]))
    found += _of_run(old, new, any(each.message.startswith(_FAILS) for each in found))
    return sorted(found, key=lambda each: KINDS.index(each.kind))


def _of_step(
    plan: Plan, was: StepState, now: StepState, revised: Collection[str]
) -> tuple[Kind, str] | None:
    step, ran = plan.steps.get(now.step), bool(was.attempts or was.reused_from or was.items)
    if step is None:
        return ("changed", "is gone") if ran else None
    if now.status == "dispatched":
        if step.work.kind == "human":
            return "blocked", "would wait for a decision that nobody has made"
        return "changed", "would run, and the record has no answer for it"
    if now.items and all(ITEMS_FAILED in (each.error or "") for each in (was, now)):
        return None  # It failed before too, and its items say what is different.
    if now.status == "failed" and (was.status, was.error) != (now.status, now.error):
        refused = NOT_APPROVED in (now.error or "")
        return "blocked" if refused else "caught", f"{_FAILS}: {now.error}"
    if ran and now.status == "skipped" != was.status:
        return "blocked", "would be skipped"
    if not (now.ended and now.idempotency_key):
        return None
    if was.status != now.status or not was.idempotency_key:
        return "changed", f"would end {now.status}, and had ended {was.status}"
    if was.idempotency_key != now.idempotency_key:
        return "changed", "would get another input"
    if ran and step.id in revised:
        return "changed", "has other code, which a replay does not run"
    return None


def _of_run(old: RunState, new: RunState, explained: bool) -> Iterator[Finding]:
    """It is `explained` if some step's new failure has been found."""
    was, now = old.progress, new.progress
    # With the first failure mended, the error is that of another step which had failed too.
    explained |= was.status == now.status == "failed" and (now.error or "").startswith("Step ")
    if now.finished_at is None:
        yield Finding("changed", None, "The record does not say how the run would end")
    elif now.status != was.status or (now.error != was.error and not explained):
        is_new = now.status != "succeeded" and not explained
        cause = f": {now.error}" if is_new else ""
        message = f"The run would end {now.status}, and had ended {was.status}{cause}"
        yield Finding("caught" if is_new else "changed", None, message)
    elif not values.equal(was.output, now.output):
        yield Finding("changed", None, "The result would differ")
    elif gone := old.steps.keys() - new.steps.keys():
        yield Finding("changed", None, f"The run would have no step {min(gone)}")
