"""The names in a fixture's `steps`: an id for all of a step, or one item or iteration."""

from collections.abc import Collection

from wfq.model.instances import Instance, step_of
from wfq.model.plan import Plan
from wfq.model.typed_names import parsed


def stub_for(instance: str, stubs: Collection[str]) -> str | None:
    """The most exact, and of an item's and an iteration's, the item's."""
    own = Instance.parse(instance)
    looser = (own._replace(iteration=None), own._replace(item=None), step_of(instance))
    return next((name for name in map(str, (own, *looser)) if name in stubs), None)


def lack_of(plan: Plan, name: str) -> str | None:
    """Why the workflow can have no such instance of a step that it does have."""
    if (own := parsed(name)) is None:
        return (
            "Items are named as in send.0, iterations as in draft@1, and undos as in charge.undo."
        )
    if own.item is not None and plan.steps[own.step].for_each is None:
        return f"Step {own.step} has no for_each, so it has no items."
    if own.iteration is not None and own.step not in plan.loop_of:
        return f"No exit reworks step {own.step}, so it has no iterations."
    if step_of(name) not in plan.steps:
        return f"Step {own.step} has no undo."
    return None
