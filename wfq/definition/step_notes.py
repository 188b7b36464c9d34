"""What a graph says of a step: as data, and in words."""

import json
from collections.abc import Iterator
from typing import Literal

from wfq.definition.draft import Draft
from wfq.definition.format.steps import ActionStep, CommandStep, Step, WaitStep
from wfq.definition.phrases import listed, quoted
from wfq.model.conditions import Condition
from wfq.model.instances import UNDO
from wfq.model.references import reference_in
from wfq.model.times import format_duration
from wfq.model.values import Json

Executor = Literal["code", "judgment", "model", "human"]

EXECUTORS: dict[str, Executor] = {
    **dict.fromkeys(("action", "command"), "code"),
    **dict.fromkeys(("model", "agent"), "model"),
    "judgment": "judgment",
    "human": "human",
}
ENDINGS = {"succeeded": "succeeds", "failed": "fails", "completed": "ends"}  # by a link's status
_SIGNS = {"equals": "=", "not_equals": "≠", "gt": ">", "gte": "≥", "lt": "<", "lte": "≤"}


def described(draft: Draft, name: str) -> dict[str, Json]:
    """After the first four, only the fields that apply."""
    step, is_undo = draft.steps[name], name.endswith(UNDO)
    fields: dict[str, Json] = {
        "when": step.when and step.when.condition.written,
        "join": None if step.join == "all" else step.join,
        "on_error": "tolerate" if not is_undo and draft.tolerates(name) else None,
        "for_each": step.for_each,
        "max_parallel": step.max_parallel,
        "stagger_ms": step.stagger,
        "loop": draft.loops.innermost(name),
        "exit": step.exit and step.exit.model_dump() | {"when": step.exit.when.condition.written},
        "limit": step.limit or None,
        "same_worker_as": step.same_worker_as,
        "undo": described(draft, name + UNDO) if name + UNDO in draft.steps else None,
    }
    if isinstance(step, WaitStep):
        fields |= {"duration_ms": step.duration, "until": step.until}
        fields |= {"event": step.event, "key": step.key}
    return {
        "id": name,
        "kind": step.kind,
        "executor": EXECUTORS.get(step.kind, step.kind),
        "needs": [*step.step_needs, *step.worker_needs],
        **{key: value for key, value in fields.items() if value is not None},
    }


def notes_on(draft: Draft, name: str) -> Iterator[str]:
    """All but its needs, its exit and its undo, which a drawing shows as lines."""
    step = draft.steps[name]
    if step.join != "all":
        yield f"join {step.join}"
    if step.for_each is not None:
        pace = [f"{step.max_parallel} at once"] if step.max_parallel else []
        pace += [f"over {format_duration(step.stagger)}"] if step.stagger else []
        yield ", ".join([items_in_words(step.for_each), *pace])
    if step.when:
        yield f"when {condition_in_words(step.when.condition)}"
    if isinstance(step, WaitStep):
        yield wait_in_words(step)
    if not name.endswith(UNDO) and draft.tolerates(name):
        yield "may fail"
    if step.limit:
        yield f"limit {listed(map(_name, step.limit))}"
    if step.same_worker_as:
        yield f"on the worker of {step.same_worker_as}"


def items_in_words(items: Json) -> str:
    which = f"{len(items):,} written" if isinstance(items, list) else _value(items)
    return f"for each of {which}"


def exit_in_words(step: Step) -> str:
    assert step.exit is not None
    return rework_in_words(step.exit.when.condition, step.exit.max_iterations)


def rework_in_words(until: Condition, most: int) -> str:
    return f"until {condition_in_words(until)}, at most {most} time{'s' * (most > 1)}"


def undo_in_words(undo: Step) -> str:
    if isinstance(undo, CommandStep):
        return f"undone by {_name(undo.literals.get(0, 'a command'))}"
    return f"undone by {undo.uses if isinstance(undo, ActionStep) else undo.kind}"


def wait_in_words(step: WaitStep) -> str:
    if step.duration:
        return f"for {format_duration(step.duration)}"
    if step.event is None:
        return f"until {_value(step.until)}"
    limit = f", at most {format_duration(step.max_wait)}" if step.max_wait else ""
    return f"for the event {_name(step.event)} with the key {_value(step.key)}{limit}"


def condition_in_words(condition: Condition) -> str:
    if condition.parts:
        said = ((part, condition_in_words(part)) for part in condition.parts)
        parts = (f"({words})" if part.parts[1:] else words for part, words in said)
        return (" and " if condition.test == "all" else " or ").join(parts)
    ref = _name(condition.ref)
    if condition.test == "exists":
        return f"{ref} {'exists' if condition.operand else 'is missing'}"
    return f"{ref} {_SIGNS.get(condition.test, condition.test)} {quoted(condition.operand)}"


def _value(mapping: Json) -> str:
    if not isinstance(path := reference_in(mapping), str):
        return quoted(mapping)
    return _name(path) + (f" or {_value(mapping['default'])}" if "default" in mapping else "")


def _name(text: str) -> str:
    return text if text.isprintable() else json.dumps(text)
