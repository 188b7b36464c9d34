"""References that will be missing in some runs, because of the way that the steps are joined."""

from typing import NamedTuple

from wfq.definition.connections.certainty import Known
from wfq.definition.draft import Draft
from wfq.model.conditions import Condition
from wfq.model.instances import UNDO


class Gap(NamedTuple):
    when: str  # continues "it is missing"
    guard: str  # a condition that rules it out


def gap_in(draft: Draft, reference: str, user: str | None, known: Known) -> Gap | None:
    """`user` is None for the result, where a step that was skipped has a rule of its own."""
    match reference.split("."):
        case ["steps", name, "output", *_] if name in draft.graph_steps:
            guard = f"{{ ref: steps.{name}.status, equals: succeeded }}"
            if user is None:
                may_fail = draft.tolerates(name) and draft.steps[name].for_each is None
                return Gap(f"when {name} fails, which is tolerated", guard) if may_fail else None
            is_in_scope = draft.graph.is_sure(user) and draft.graph.follows(user, name)
            if is_in_scope and not known.gave & (bit := draft.graph.group([name])):
                how = "fails, which is tolerated" if known.ran & bit else "is skipped or fails"
                return Gap(f"when {name} {how}", guard)
        case ["loop", "previous" | "steps", *_] if user and draft.loops.innermost(user):
            if not known.reworked & draft.certainty.loop_of(user):
                return Gap("in the first iteration", "{ ref: loop.iteration, gt: 1 }")
    return None


def known_in_a_default(
    draft: Draft, missing: tuple[str, ...], user: str | None, known: Known
) -> Known:
    """A default is read only if the references around it are `missing`, so another branch ran."""
    paths = (reference.split(".") for reference in missing)
    names = [path[1] for path in paths if path[::2] == ["steps", "output"] and len(path) == 3]
    if user is None or not (names := [name for name in names if name in draft.graph_steps]):
        return known
    left = draft.certainty.without(user.removesuffix(UNDO), draft.graph.group(names))
    return known._replace(gave=known.gave | left.gave)


def list_taken_for_an_item(draft: Draft, reference: str, user: str | None) -> str | None:
    """The fan-out of whose list the reference asks a field, which is never there."""
    match reference.removeprefix("loop.").split("."):
        case ["steps", name, "output", key, *_] if name in draft.steps and not key.isdecimal():
            is_one_item = user == name + UNDO and not reference.startswith("loop.")
            return name if draft.steps[name].for_each is not None and not is_one_item else None
    return None


def paths_proven(draft: Draft, user: str | None) -> set[str]:
    """Those that a step's `when` has found to exist by the time that it starts."""
    when = draft.steps[user.removesuffix(UNDO)].when if user else None
    found = (path.split(".") for path in _required(when.condition)) if when else ()
    return {".".join(keys[: depth + 1]) for keys in found for depth in range(len(keys))}


def _required(condition: Condition) -> list[str]:
    if condition.test == "all":
        return [path for part in condition.parts for path in _required(part)]
    return [condition.ref] if condition.test == "exists" and condition.operand else []
