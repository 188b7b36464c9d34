"""Effects that some runs would reach with no approval, and that the engine would then refuse."""

from collections.abc import Callable

from wfq.definition.draft import Draft
from wfq.definition.format.steps import HumanStep
from wfq.definition.phrases import listed
from wfq.definition.rules.effects import left_to_people


def no_join_passes_every_approver(draft: Draft) -> None:
    graph, humans = draft.graph, dict(draft.steps_of(HumanStep))
    optional = graph.group(n for n in humans if humans[n].when and not draft.picks_items(n))
    if not optional:
        return
    required, asked = graph.group(humans) & ~optional, _after_a_person(draft)
    for name in draft.certainty.order:
        step, before = draft.steps[name], graph.before(name)
        if name in asked or before & required or not before & optional:
            continue
        if effects := left_to_people(draft, step):
            skipped = listed(graph.members(before & optional))
            cause = f"{name} is reached even if {skipped} is skipped, and then fails, since "
            cause += f"nobody has approved its effect {listed(effects)}."
            mend = "For the runs that need no person, add a step with a standing authority."
            draft.findings.warn(("steps", name, "needs"), "missing-human-gate", cause, mend)


def approvers_see_every_item(draft: Draft) -> None:
    graph = draft.graph
    picky = graph.group(name for name, _ in draft.steps_of(HumanStep) if draft.picks_items(name))
    for name in draft.certainty.order if picky else ():
        if (found := graph.before(name) & picky) and left_to_people(draft, draft.steps[name]):
            picky &= ~found
            for human in graph.members(found):
                cause = f"An item that {human} skips is not approved, and then {name} fails."
                mend = f"Let an earlier step pick the items, and give {human} that list."
                draft.findings.warn(("steps", human, "when"), "missing-human-gate", cause, mend)


def _after_a_person(draft: Draft) -> set[str]:
    """Steps that start only once somebody was asked, or whose `when` may see to that."""
    found: set[str] = set()
    humans = draft.graph.group(name for name, _ in draft.steps_of(HumanStep))
    for name in draft.certainty.order:
        step = draft.steps[name]
        needs = [need in found for need in step.step_needs]
        if step.join == "all":
            follows = any(needs)
        else:  # Several branches are taken to cover every case.
            follows = all(needs) and (step.join == "any" or len(needs) > 1)
        if step.kind == "human" or follows or (step.when and draft.graph.before(name) & humans):
            found.add(name)
    return found


RULES: tuple[Callable[[Draft], None], ...] = (
    no_join_passes_every_approver,
    approvers_see_every_item,
)
