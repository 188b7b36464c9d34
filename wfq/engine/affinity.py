"""Which worker a step with `same_worker_as` runs on, and what a retry must make again for it."""

from collections.abc import Collection

from wfq.engine.scope import Scope
from wfq.model.affinity import groups_in, leaders_of
from wfq.model.instances import Instance, step_of
from wfq.model.plan import Plan, Step
from wfq.model.runs import RunState, StepState


def worker_for(scope: Scope, step: Step) -> str | None:
    """None if any will do, as when its leader was skipped and follows no other."""
    steps = scope.turn.plan.steps
    for leader in leaders_of(steps, step.id):
        instance = scope.instance_of(leader)
        if steps[leader].for_each:
            instance = f"{instance}.{scope.own.item}"
        if (state := scope.turn.peek(instance)) and state.worker:
            return state.worker
    return None


def left_behind(plan: Plan, old: RunState, carried: Collection[str]) -> list[str]:
    """The carried instances whose files a follower that is still to run may read.

    A continuation has an empty scratch folder. So it does again the steps of the follower's group
    that came before it: its ancestors and, in a loop, the earlier iterations.
    """
    whole: set[str] = set()
    items: set[tuple[str, int | None]] = set()
    for group in groups_in(plan.steps):
        for follower in (plan.steps[name] for name in group[1:] if name in plan.graph):
            # A loop that has not ended may send it round again, to the files from before that loop.
            loops = (
                c for c, loop in plan.loops.items() if follower.id in loop and group[0] not in loop
            )
            may_repeat = any(_to_do(plan, old, carried, plan.steps[closer]) for closer in loops)
            if not (to_do := [None] if may_repeat else _to_do(plan, old, carried, follower)):
                continue
            own_line = {follower.id, *leaders_of(plan.steps, follower.id)}
            for name in _before(plan, follower).intersection(group):
                if name in own_line and plan.steps[name].for_each and None not in to_do:
                    items.update((name, item) for item in to_do)
                else:
                    whole.add(name)
    steps = {name: step_of(name) for name in carried}
    return [
        name
        for name, step in steps.items()
        if step in whole or (step, Instance.parse(name).item) in items
    ]


def _to_do(plan: Plan, old: RunState, carried: Collection[str], step: Step) -> list[int | None]:
    """The items that are still to run. None stands for the whole step."""
    instance = plan.instance_of(step.id, old.progress.iterations)
    state = old.steps.get(instance) or StepState(step.id)
    if state.capped and not state.tolerated:
        return [None]
    if state.items is None:
        unwanted = _was_unwanted(state) and state.needs_ended == len(step.needs)
        return [] if instance in carried or unwanted else [None]
    names = (f"{instance}.{item}" for item in range(state.items))
    return [
        item
        for item, name in enumerate(names)
        if name not in carried and not (step.picks_items and _was_unwanted(old.steps.get(name)))
    ]


def _was_unwanted(state: StepState | None) -> bool:
    return state is not None and state.status == "skipped" and not state.skipped_for


def _before(plan: Plan, step: Step) -> set[str]:
    beside = {name for loop in plan.loops.values() if step.id in loop for name in loop}
    return beside | plan.ancestors_of([step.id, *beside])
