"""The run that a workflow step, or a `StartRun`, brings about."""

import json
from dataclasses import replace

from wfq.engine.decisions import Decisions
from wfq.engine.resuming import Records, resume
from wfq.model.effects import Change, Dispatch, StartRun
from wfq.model.kinds.workflow import Child
from wfq.model.runs import Origin, RunState, child_id
from wfq.model.values import Json


def child_of(
    records: Records, parent: RunState, change: Change, effect: Dispatch | StartRun
) -> RunState:
    """`change` is the one that has the effect."""
    if isinstance(effect, StartRun):
        run_id = child_id(f"{parent.id}:{effect.pinned}")
        return _new(records, parent, run_id, effect.pinned, effect.occurrence_key, effect.input)

    attempt, work, key = effect.attempt, effect.step.work, f"child:{effect.idempotency_key}"
    assert isinstance(work, Child)
    child = _new(records, parent, child_id(attempt), work.workflow, key, json.loads(effect.input))
    origin = replace(
        child.origin,
        parent_step=attempt.instance,
        timeout_ms=work.timeout_ms,
        waited_ms=0 if effect.step.needs or attempt.number > 1 else parent.origin.waited_ms,
    )
    before = parent.resumed.get(attempt.instance)
    if attempt.number > 1:
        last = records.ended_child(child_id(attempt._replace(number=attempt.number - 1)))
        before = resume(records, last, origin.bundle, Decisions()).run

    # A key starts one run, so a later child has another. Its steps still see the first, and so
    # keep their idempotency keys for as long as the step that calls them keeps its own.
    if before:
        child.carried, child.resumed, child.undone = before.carried, before.resumed, before.undone
        known = before.origin
        origin = replace(
            origin,
            retry_of=known.retry_of,
            first_run=known.first_run,
            first_workflow=known.first_workflow,
            rerun=known.rerun,
        )
    if origin.retry_of:
        origin = replace(origin, occurrence_key=f"retry:{origin.retry_of}", first_key=key)
    elif origin.rerun or parent.origin.rerun:
        origin = replace(origin, occurrence_key=f"rerun:{attempt}", first_key=key, rerun=True)
    child.origin = origin
    return child


def _new(
    records: Records, parent: RunState, run_id: str, pinned: str, key: str, value: Json
) -> RunState:
    above = parent.origin
    bundle = records.manifest(above.bundle).pinned[pinned]
    origin = Origin(
        records.manifest(bundle).plan.name,
        bundle,
        key,
        above.trigger,
        above.scheduled_for,
        parent_run=parent.id,
        root_run=above.root_run or parent.id,
        upstream_run=above.upstream_run,
    )
    return RunState(run_id, origin, value)
