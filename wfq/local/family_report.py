"""The report on a family's root."""

from functools import partial

from wfq.local.family import Family
from wfq.local.work import worker_name
from wfq.model.kinds.wait import awaited_in_words, event_of, key_in
from wfq.model.limits import describe_limits
from wfq.model.plan import Step
from wfq.model.reports import Report, ended_report, live_report
from wfq.model.runs import AttemptId, StepState
from wfq.model.times import format_instant


def report_on(family: Family, items: bool = False) -> Report:
    plan, run = family.plan_of(family.root), family.runs[family.root]
    if family.line and family.kept_until:
        return ended_report(family.line, None if plan.confidential else run, items=items)
    busy = {family.path_of(each.run, each.instance)[0] for each in family.at_stage("running")}
    report = live_report(plan, run, partial(_standing, family, busy), items=items)
    if family.line:
        report["status"] = "running"  # Only its record is left to write.
    elif report["status"] == "queued":
        slot = "a free slot" + " of its concurrency_key" * (plan.concurrency_key is not None)
        report["waiting_for"] = f"{slot}: max_concurrent_runs is {plan.max_concurrent_runs}"
    elif family.at_stage("asked"):
        report["waiting_for"] = "a person"
    return report


def _standing(
    family: Family, busy: set[str], instance: str, step: Step, state: StepState
) -> Report:
    attempt = family.attempts[str(AttemptId(family.root, instance, state.attempts))]
    began = {"started_at": format_instant(state.started_at or attempt.since)}
    if attempt.stage == "running":
        return {"status": "running", "worker": worker_name(), **began}
    if limits := attempt.awaited_limits:
        return {"status": "waiting", "waiting_for": describe_limits(limits.split(","))}
    if attempt.stage == "ready":
        return {"status": "waiting", "waiting_for": "its turn to start"}
    if attempt.stage == "asked":
        until = f", until {format_instant(attempt.expires_at)}" if attempt.expires_at else ""
        return {"status": "waiting", "waiting_for": f"a person{until}", **began}
    if event := event_of(step.work):
        key = None if family.plan_of(attempt.run).confidential else key_in(attempt.input)
        awaited = awaited_in_words(event, key, attempt.expires_at)
        return {"status": "waiting", "waiting_for": awaited, **began}
    child = {"child_run_id": attempt.child, **began}
    if instance in busy:
        return {"status": "running", **child}
    return {"status": "waiting", "waiting_for": f"its child run {attempt.child}", **child}
