"""The continuation of a run together with those of its children that did not succeed.

Each generation is continued by the same rules. A person names a child's step by its path, as in
`bill/charge`, and all that needs a decision is reported at once.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from wfq.engine.continuation import Continuation, continuation_of
from wfq.engine.decisions import Decisions
from wfq.engine.doubts import Doubt, Undecided
from wfq.engine.narrowing import covers
from wfq.engine.revised_families import revised_with_children
from wfq.model.bundle import Manifest
from wfq.model.errors import Refused
from wfq.model.instances import step_of
from wfq.model.kinds.workflow import Child
from wfq.model.runs import Origin, RunState, StepState
from wfq.model.stored_runs import StoredRun


@dataclass(frozen=True)
class Records:
    manifest: Callable[[str], Manifest]  # by the bundle's hash
    run: Callable[[str], StoredRun | None]

    def ended_child(self, run_id: str) -> StoredRun:
        stored, child = self.run(run_id), f"The child run {run_id[:8]}"
        if stored is None:
            mend = "--assume the step that called it, or start a new run."
            raise Refused("not-runnable", f"{child} no longer has its values. {mend}")
        if stored.state.progress.finished_at is None:
            raise Refused("not-runnable", f"{child} is still being stopped. Try again.")
        return stored


def resume(
    records: Records, old: StoredRun, bundle: str, decisions: Decisions, workflow: str | None = None
) -> Continuation:
    """`workflow` is its name today, unless it is a child. Raises Refused."""
    before, after = records.manifest(old.state.origin.bundle), records.manifest(bundle)
    called = {n: s.work.workflow for n, s in after.plan.steps.items() if isinstance(s.work, Child)}
    doubts, children = dict[str, Doubt](), {}
    steps, left = dict(old.state.steps), _unfinished(old.state)
    for name in left:
        state = steps.get(name)
        if any(covers(each, name) for each in decisions.assume):
            continue
        if step_of(name) not in called or not after.plan.step_at(name):
            # What it had done is out of sight of whatever takes its place.
            if before.plan.steps[step_of(name)].gated_effects:
                steps[name] = replace(state or StepState(name), outcome_unknown=True)
            continue
        if state:
            steps[name] = replace(state, outcome_unknown=False)
        child, inner = _last_child(records, old.state, name), _within(decisions, name)
        pinned = after.pinned[called[step_of(name)]]
        rerun = any(covers(each, name) for each in decisions.rerun)
        try:
            children[name] = _resume_child(records, child, pinned, inner, rerun)
        except Undecided as refusal:
            doubts |= {f"{name}/{path}": doubt for path, doubt in refusal.doubts.items()}

    own = _without(decisions, [name for name in left if step_of(name) in called])
    _check_paths(own, called)
    revised = revised_with_children(records.manifest, old.state.origin.bundle, bundle)
    changed = {name for name in left if _within(decisions, name).steps}
    revised.update(name for name in changed if name in called)
    revised.suspect |= set(map(step_of, changed))  # Its other items stand.
    # A child's input is made anew, and is checked when it starts.
    plan = after.plan if workflow else replace(after.plan, input_schema=True)
    seen = replace(old, state=replace(old.state, steps=steps))
    workflow = workflow or plan.name
    try:
        found = continuation_of(seen, plan, workflow, bundle, revised, own, before.plan)
    except Undecided as refusal:
        doubts |= refusal.doubts
    if doubts:
        raise Undecided.of(old.state.id, doubts)

    resumed = {name: child.run for name, child in children.items()}
    seen_before = {*old.state.steps, *old.state.carried, *old.state.resumed}
    for name in sorted(seen_before - resumed.keys() - found.run.carried.keys()):
        if step_of(name) in called and _has_used_its_key(old.state, name):
            resumed[name] = RunState("", Origin(called[step_of(name)], "", "", rerun=True), None)
    found.run.origin = replace(found.run.origin, rerun=old.state.origin.rerun)
    found.run.resumed = resumed
    return replace(found, children=children)


def _resume_child(
    records: Records, child: StoredRun, bundle: str, decisions: Decisions, rerun: bool
) -> Continuation:
    """To rerun the step that called it is to rerun what is in doubt, and not what is finished."""
    try:
        return resume(records, child, bundle, decisions)
    except Undecided as refusal:
        if not rerun:
            raise
        wider = replace(decisions, rerun=[*decisions.rerun, *refusal.steps])
        return resume(records, child, bundle, wider)


def _unfinished(run: RunState) -> list[str]:
    """The steps that have a child to go on from: their own, or one that was never taken up."""
    waiting = [name for name, child in run.resumed.items() if child.origin.retry_of]
    begun = [name for name, state in run.steps.items() if state.child_run]
    over = {
        name
        for name, state in run.steps.items()
        if state.output_digest or (state.outcome_unknown and not state.child_run)
    }
    return [name for name in dict.fromkeys((*begun, *waiting)) if name not in over]


def _last_child(records: Records, run: RunState, name: str) -> StoredRun:
    if (state := run.steps.get(name)) and state.child_run:
        return records.ended_child(state.child_run)
    prepared = run.resumed[name]
    return StoredRun(replace(prepared, id=prepared.origin.retry_of or ""), {})


def _has_used_its_key(run: RunState, name: str) -> bool:
    state = run.steps.get(name)
    return name in run.carried or name in run.resumed or bool(state and state.attempts)


def _check_paths(decisions: Decisions, called: Collection[str]) -> None:
    for path in map(str, decisions.steps):
        if "/" in path and step_of(step := path.partition("/")[0]) in called:
            step, path = decisions.within + step, decisions.within + path
            raise Refused(
                "invalid",
                f"Step {step} has no unfinished child, so {path} names nothing. "
                f"--rerun {step} runs the whole child again.",
            )


def _within(decisions: Decisions, step: str) -> Decisions:
    def inside(names: Iterable[str]) -> dict[str, str]:
        return {n.partition("/")[2]: n for n in map(str, names) if n.startswith(f"{step}/")}

    assume = {name: decisions.assume[path] for name, path in inside(decisions.assume).items()}
    rerun, keep = list(inside(decisions.rerun)), list(inside(decisions.keep))
    return Decisions(rerun, assume, keep, f"{decisions.within}{step}/")


def _without(decisions: Decisions, steps: Collection[str]) -> Decisions:
    def outside(names: Iterable[str]) -> list[str]:
        return [name for name in names if "/" not in str(name) or name.split("/")[0] not in steps]

    assume = {name: decisions.assume[name] for name in outside(decisions.assume)}
    return Decisions(outside(decisions.rerun), assume, outside(decisions.keep), decisions.within)
