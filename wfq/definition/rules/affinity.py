"""`same_worker_as`. The step that has it *follows* the one that it names, its *leader*."""

from wfq.definition.draft import Draft
from wfq.definition.phrases import quoted
from wfq.model.instances import UNDO
from wfq.model.values import Json

_WITHOUT_A_WORKER = ("human", "wait", "workflow")


def leaders_can_be_followed(draft: Draft) -> None:
    for name, step in draft.steps.items():
        if step.same_worker_as is not None and (fault := _fault(draft, name, step.same_worker_as)):
            draft.findings.error(("steps", name, "same_worker_as"), *fault)


def _fault(draft: Draft, name: str, leader: str) -> tuple[str, str, str] | None:
    """Its code, cause and mend."""
    own = name.removesuffix(UNDO)
    if leader not in draft.steps or leader.endswith(UNDO):
        others = (each for each in draft.steps if each != name and not each.endswith(UNDO))
        mend = draft.findings.suggest(leader, others, "Name an earlier step, and not a worker.")
        return "unknown-step", f"There is no step {quoted(leader)}.", mend
    for each in (name, leader):
        if (kind := draft.steps[each].kind) in _WITHOUT_A_WORKER:
            cause = f"{each} is a {kind} step, which runs on no worker."
            mend = (
                "Remove same_worker_as." if each == name else "Name the step that makes the files."
            )
            return "conflicting-fields", cause, mend
    if leader == name or not draft.graph.follows(name, leader):
        cause = f"{name} is to run on the worker that ran {leader}, and does not wait for it."
        is_later = leader == own or draft.graph.follows(leader, own)
        mend = "Name an earlier step." if is_later else f"Add {leader} to the needs of {own}."
        return "ref-out-of-scope", cause, mend
    items = draft.steps[leader].for_each
    lists: list[Json] = [items, {"$ref": f"steps.{leader}.output"}]
    if items is not None and draft.steps[own].for_each not in lists:
        cause = (
            f"The items of {leader} may run on many workers, and {name} has other items or none."
        )
        mend = f"Give {own} the same for_each, or have both name one earlier step that runs once."
        return "conflicting-fields", cause, mend
    return None


RULES = (leaders_can_be_followed,)
