"""Which approvals a continuation may not take over.

An approval is for the effects that were to follow it, as they then stood. The engine reuses one
only for the same input. But an effect can change while that input stays the same, and once the
approval is reused it is too late to ask. So this is settled beforehand, and errs toward asking.
"""

from collections.abc import Collection, Iterable, Mapping

from wfq.engine.remains import is_past, last_iterations
from wfq.engine.revisions import is_rewired
from wfq.model.instances import UNDO, step_of, whole_of
from wfq.model.plan import Plan
from wfq.model.runs import Carried, RunState


def drop_answers(
    old: Plan, plan: Plan, run: RunState, carried: dict[str, Carried], altered: set[str]
) -> dict[str, str]:
    """Take out declines, and the approvals that no longer stand. Gives why those do not.

    A decline that sent the work back stays, since the iterations after it rest on it.
    """
    answered = [name for name in carried if plan.steps[step_of(name)].work.kind == "human"]
    approved = dict.fromkeys(step_of(name) for name in answered if carried[name].approved)
    # More items or iterations may follow those that are done, so only a plain step is ever done.
    done = {name for name, each in carried.items() if name in plan.steps and each.error is None}
    last = last_iterations(run)
    reworked = {name for name, iteration in last.items() if iteration > 1}
    lapsed = _lapsed(old, plan, approved, done, altered, reworked)
    capped = {name for name in answered if carried[name].capped}
    for name in answered:
        sent_back = is_past(name, last) or whole_of(name) in capped
        if step_of(name) in lapsed if carried[name].approved else not sent_back:
            del carried[name]
    return lapsed


def _lapsed(
    old: Plan,
    new: Plan,
    approved: Collection[str],
    done: Collection[str],
    altered: Collection[str],
    reworked: Collection[str],
) -> dict[str, str]:
    """Why each of the `approved` steps that must be asked again must be.

    `done` steps will not take effect again. `altered` ones may do or give what they did not.
    """
    if not approved:
        return {}
    to_come = {step.id for step in new.steps.values() if step.gated_effects} - {*done}
    gates = {name: to_come & _after(new, [name]).keys() for name in approved}
    changes = {name for name, step in new.steps.items() if is_rewired(old.steps.get(name), step)}
    changes.update(name for name in altered if name in new.steps)
    reasons: dict[str, str] = {}
    while True:
        # A person who is asked again may answer otherwise, which is a change to other approvers.
        reached = _after(new, sorted(changes | reasons.keys()), reworked)
        found = {
            name: _reason(min(hit), reached)
            for name, gated in gates.items()
            if name not in reasons and (hit := gated & reached.keys())
        }
        if not found:
            return reasons
        reasons |= found


def _reason(gated: str, reached: Mapping[str, str]) -> str:
    if reached[gated] == gated:
        return f"{gated} has changed, or is to be done again"
    return f"{gated} follows {reached[gated]}, which may now give something else"


def _after(plan: Plan, starts: Iterable[str], reworked: Collection[str] = ()) -> dict[str, str]:
    """These steps and all that follow them, each with one of these that leads to it.

    A step that has been `reworked` follows the one that sent the work back, and may read it.
    """
    reached = {name: name for name in starts}
    frontier = list(reached)
    while frontier:
        name = frontier.pop()
        undo = filter(None, [plan.steps.get(name + UNDO)])
        exit = plan.steps[name].exit
        back = [plan.steps[exit.rework]] if exit and exit.rework in reworked else []
        for step in (*plan.dependants.get(name, ()), *undo, *back):
            if step.id not in reached:
                reached[step.id] = reached[name]
                frontier.append(step.id)
    return reached
