"""The shapes of loops: each goes back to an ancestor, and is left only by its last step."""

from collections.abc import Callable

from wfq.definition.draft import Draft
from wfq.definition.loops import MAX_DEPTH, MAX_LOOPS
from wfq.definition.phrases import quoted


def rework_goes_back(draft: Draft) -> None:
    findings, steps = draft.findings, draft.graph_steps
    for name, step in steps.items():
        if step.exit is None or (first := step.exit.rework) == name:
            continue
        place = ("steps", name, "exit", "rework")
        if first not in steps:
            mend = findings.suggest(first, steps, f"Name {name}, or a step that it follows.")
            findings.error(place, "unknown-step", f"There is no step {quoted(first)}.", mend)
        elif not draft.graph.follows(name, first):
            cause = f"{name} would go back to {first}, and does not follow it."
            mend = f"Add {first} to the needs of {name}, or name a step that it follows."
            if draft.graph.follows(first, name):
                mend = f"Put the exit on the loop's last step, {first}, with rework: {name}."
            findings.error(place, "invalid-loop", cause, mend)


def loops_nest_or_are_apart(draft: Draft) -> None:
    loops = draft.loops
    for one, other in loops.crossings:
        shared = next(draft.graph.members(loops.bodies[one] & loops.bodies[other]), one)
        draft.findings.error(
            ("steps", other, "exit", "rework"),
            "invalid-loop",
            f"The loops that end at {one} and {other} share {shared}, and neither holds the other.",
            "Let one exit follow the other and go back at least as far, or keep only one.",
        )


def loops_are_bounded(draft: Draft) -> None:
    loops, closers = draft.loops, [name for name, step in draft.steps.items() if step.exit]
    if len(closers) > MAX_LOOPS:
        cause = f"With {closers[MAX_LOOPS]}, there are more than the limit of {MAX_LOOPS} loops."
        mend = "Put the loop in a workflow of its own, and call that with for_each."
        draft.findings.error(("steps", closers[MAX_LOOPS], "exit"), "out-of-range", cause, mend)
    depths: dict[str | None, int] = {None: 0}
    for last in reversed(loops.bodies):
        depths[last] = depths[loops.outer.get(last)] + 1
        if depths[last] == MAX_DEPTH + 1:
            cause = f"The loop that ends at {last} is nested deeper than the limit of {MAX_DEPTH}."
            mend = "Join some of the exits into one, with all."
            draft.findings.error(("steps", last, "exit"), "out-of-range", cause, mend)


def loops_are_left_by_their_exits(draft: Draft) -> None:
    """Otherwise a step would start on the output of an iteration that is then thrown away."""
    loops, graph = draft.loops, draft.graph
    for name, step in draft.graph_steps.items() if loops.bodies and not loops.crossings else ():
        for index, need in enumerate(step.needs):
            left = [last for last in loops.around(need) if not loops.holds(last, name)]
            if need in draft.graph_steps and left and not graph.follows(name, left[-1]):
                draft.findings.error(
                    ("steps", name, "needs", index),
                    "invalid-loop",
                    f"{name} needs {need}, which {left[-1]} may send back for rework.",
                    f"Add {left[-1]} to the needs of {name}. Or, to run {name} in each iteration, "
                    f"add it to the needs of {left[0]}.",
                )


def exits_can_change(draft: Draft) -> None:
    for last in draft.loops.bodies:
        closer = draft.steps[last].exit
        paths = closer.when.condition.references() if closer else ()
        if all(_is_fixed(draft, last, path) for path in paths):
            draft.findings.warn(
                ("steps", last, "exit", "when"),
                "invalid-loop",
                f"The exit of {last} tests nothing that another iteration could change.",
                f"Test the output of a step in the loop, such as steps.{last}.output.",
            )


def _is_fixed(draft: Draft, last: str, path: str) -> bool:
    match path.split("."):
        case ["steps", source, *_] if source in draft.steps:
            return draft.graph.follows(last, source) and not draft.loops.holds(last, source)
        case [root, *_]:
            return root in ("input", "trigger")
    return False


RULES: tuple[Callable[[Draft], None], ...] = (
    rework_goes_back,
    loops_nest_or_are_apart,
    loops_are_bounded,
    loops_are_left_by_their_exits,
    exits_can_change,
)
