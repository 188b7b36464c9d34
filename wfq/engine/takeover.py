"""What a new run takes over from the ended one that it continues.

An output is carried over under the idempotency key that it was made with, so the engine reuses it
exactly when the step's input is the same. Two kinds of step need a person's decision: one whose
outcome is unknown, and one that has sent, paid or deployed, or has an undo that has not reversed
it, and would now do its work differently.
A human step is carried over only as an approval, and only while what it approved stands.
What was undone is not carried over, and is done again under a new key.
"""

from collections import Counter
from collections.abc import Collection, Set
from dataclasses import dataclass

from wfq.engine import affinity, approvals, doubts, remains
from wfq.engine.decisions import Decisions, misfit_of
from wfq.engine.doubts import Doubt
from wfq.engine.revisions import Revised
from wfq.model.instances import step_of, whole_of
from wfq.model.plan import Plan, Step
from wfq.model.runs import Carried
from wfq.model.stored_runs import StoredRun


@dataclass(frozen=True)
class Takeover:
    carried: dict[str, Carried]
    undone: dict[str, int]
    undecided: dict[str, Doubt]  # whatever a person has said
    asked_again: dict[str, str]

    def left_after(self, named: Set[str], assumed: Set[str]) -> dict[str, Doubt]:
        """The output of a whole fan-out settles its items too."""
        return {
            name: doubt
            for name, doubt in self.undecided.items()
            if name not in named and whole_of(name) not in assumed
        }


def take_over(
    old: StoredRun, old_plan: Plan, plan: Plan, revised: Collection[str], decisions: Decisions
) -> Takeover:
    run, carried = old.state, {}
    known, unknown = remains.outputs_of(old)
    undone, maybe_undone = remains.reversals(old)
    undone += (name for name in maybe_undone if name in decisions.rerun)
    # An output that missed its schema counts only where a gated effect came with it.
    spoilt = (name for name, state in run.steps.items() if state.refused_output is not None)
    for name in (*undone, *(n for n in spoilt if not old_plan.steps[step_of(n)].gated_effects)):
        known.pop(name, None)
    assumed = decisions.assumed(plan, known, run.id)
    undecided = {n: doubts.UNKNOWN._replace(key=run.steps[n].idempotency_key) for n in unknown}
    undecided |= dict.fromkeys(maybe_undone, doubts.UNDO_UNKNOWN)
    undecided |= dict.fromkeys(remains.stand_ins(old_plan, plan, known), doubts.STAND_IN)
    for name in [*undecided, *known]:
        step = plan.steps.get(step_of(name))
        reshaped = _is_reshaped(old_plan, plan, step_of(name))
        if step and reshaped and (undecided.pop(name, None) or plan.is_binding(step)):
            undecided[step.id] = doubts.RESHAPED

    known |= remains.failures_acted_on(old_plan, run, known)
    for name, each in known.items():
        step = plan.step_at(name)
        if step is None or name in decisions.rerun or _is_reshaped(old_plan, plan, step.id):
            continue
        if each.error is not None:
            if step.on_error == "tolerate" and step.id not in revised:
                carried[name] = each
        elif step.id in revised or _misfits(step, name, each):
            if plan.is_binding(step):
                undecided[name] = doubts.REVISED if step.id in revised else doubts.MISFIT
        else:
            carried[name] = each
            if plan.is_binding(step) and remains.was_refused(run.steps.get(name), each):
                undecided[name] = doubts.INPUT_CHANGED
    for name in affinity.left_behind(plan, run, carried.keys() | assumed.keys()):
        step = plan.steps[step_of(name)]
        if carried.pop(name, None) and (step.gated_effects or not step.safe):
            undecided[name] = doubts.FILES_GONE
    carried |= assumed

    altered = {*revised, *map(step_of, (*assumed, *undone, *(known.keys() - carried.keys())))}
    altered.update(revised.suspect if isinstance(revised, Revised) else ())
    asked_again = approvals.drop_answers(old_plan, plan, run, carried, altered)
    return Takeover(carried, dict(Counter(run.undone) + Counter(undone)), undecided, asked_again)


def _misfits(step: Step, name: str, each: Carried) -> bool:
    """A person can always say no, whatever the schema."""
    is_decline = step.work.kind == "human" and not each.approved
    return not is_decline and misfit_of(step, name, each.output) is not None


def _is_reshaped(old: Plan, new: Plan, name: str) -> bool:
    """Its instances now have other names, so what it did would not be found."""
    shapes = {
        (name in p.loop_of, bool(p.steps[name].for_each)) for p in (old, new) if name in p.steps
    }
    return len(shapes) > 1
