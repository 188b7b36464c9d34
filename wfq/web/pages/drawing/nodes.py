"""What a graph says of each step and trigger, from a definition or from a plan."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from wfq.definition import step_notes
from wfq.definition.draft import Draft
from wfq.definition.format import steps as written
from wfq.model.conditions import Condition
from wfq.model.config import GATED_EFFECTS
from wfq.model.instances import UNDO
from wfq.model.kinds.action import Action
from wfq.model.kinds.command import Command
from wfq.model.kinds.wait import Wait
from wfq.model.plan import Plan, Step
from wfq.model.times import format_duration
from wfq.model.triggers import TimeTrigger
from wfq.model.values import Json
from wfq.scheduler.wording import times_in_words

INPUT, RESULT, TRIGGER = ".input", ".result", ".trigger."  # No step's id has a dot.

ICONS = {
    "action": "zap",
    "command": "terminal",
    "model": "sparkles",
    "agent": "bot",
    "judgment": "scale",
    "human": "user-check",
    "workflow": "workflow",
    "wait": "hourglass",
    "manual": "mouse-pointer-click",
    "schedule": "calendar-clock",
    "once": "calendar",
    "interval": "repeat",
    "event": "radio",
    "after": "link",
    "queue": "inbox",
    "input": "log-in",
    "result": "flag",
}
_EFFECT_ICONS = {"outbound": "send", "money": "banknote", "deploy": "rocket", "write": "pencil"}


class Sign(NamedTuple):
    icon: str
    words: str


@dataclass(frozen=True)
class Node:
    key: str  # a step's id, INPUT, RESULT, or TRIGGER and the trigger's position
    kind: str  # a step's kind, a trigger's type, `input` or `result`
    title: str
    calls: str = ""
    signs: tuple[Sign, ...] = ()
    is_many: bool = False
    is_step: bool = True
    description: str = ""

    @property
    def icon(self) -> str:
        return ICONS.get(self.kind, "circle-question-mark")

    @property
    def executor(self) -> str:
        return step_notes.EXECUTORS.get(self.kind, self.kind) if self.is_step else ""

    def without_arguments(self) -> "Node":
        program, _, arguments = self.calls.partition(" ")
        return replace(self, calls=f"{program} …") if self.kind == "command" and arguments else self


def written_step(draft: Draft, name: str) -> Node:
    step = draft.steps[name]
    signs = _signs(
        step.for_each,
        step.when.condition if step.when else None,
        step.join,
        step.worker_needs,
        draft.effects_of(step),
        name + UNDO in draft.steps,
    )
    node = Node(name, step.kind, name, _written_call(step), tuple(signs), step.for_each is not None)
    return replace(node, description=step.description)


def planned_step(plan: Plan, step: Step) -> Node:
    items = step.for_each.items if step.for_each else None
    effects, has_undo = set(step.gated_effects), step.id + UNDO in plan.steps
    signs = _signs(items, step.when, step.join, list(step.worker_needs), effects, has_undo)
    return Node(step.id, step.work.kind, step.id, _call(step), tuple(signs), items is not None)


def trigger(position: int, variety: str, fields: dict[str, Json]) -> Node:
    match variety:
        case "schedule" | "interval" | "once":
            times = {k: fields[k] for k in ("cron", "timezone", "minutes", "at") if k in fields}
            timed = TimeTrigger(variety, **times)
            try:
                title = times_in_words(timed)
            except Exception:  # The file is invalid, and the library raises its own errors.
                title = timed.cron
        case "after":
            title = f"after {fields['workflow']} {step_notes.ENDINGS[fields['status']]}"
        case "event" | "queue":
            title = f"{variety} {fields.get('name') or fields.get('queue')}"
        case _:
            title = "by hand"
    signs = [Sign("shuffle", "builds the input with into")] if fields.get("into") else []
    signs += [Sign("pause", "disabled")] if fields.get("enabled") is False else []
    return Node(f"{TRIGGER}{position}", variety, title, signs=tuple(signs), is_step=False)


def end(key: str, schema: Json) -> Node:
    fields = schema.get("properties") if isinstance(schema, dict) else None
    return Node(key, key[1:], key[1:], ", ".join(fields or ()), is_step=False)


def _signs(
    items: Json,
    when: Condition | None,
    join: str,
    worker_needs: list[str],
    effects: set[str],
    has_undo: bool,
) -> Iterator[Sign]:
    if items is not None:
        yield Sign("layers", step_notes.items_in_words(items))
    if when:
        yield Sign("split", f"when {step_notes.condition_in_words(when)}")
    if join != "all":
        yield Sign("merge", f"join {join}")
    if worker_needs:
        yield Sign("server", f"on a worker with {', '.join(worker_needs)}")
    if felt := [effect for effect in ("money", *GATED_EFFECTS, "write") if effect in effects]:
        yield Sign(_EFFECT_ICONS[felt[0]], f"side effects: {', '.join(sorted(set(felt)))}")
    if has_undo:
        yield Sign("undo-2", "has an undo")


def _written_call(step: written.Step) -> str:
    match step:
        case written.ActionStep():
            return step.uses
        case written.CommandStep():
            return " ".join(word if isinstance(word, str) else "…" for word in step.argv)
        case written.WaitStep():
            return step_notes.wait_in_words(step)
    return _named_by(step)


def _call(step: Step) -> str:
    match work := step.work:
        case Action():
            return work.name
        case Command():
            return " ".join("…" if at in work.references else w for at, w in enumerate(work.argv))
        case Wait(duration_ms=int(duration)):
            return f"for {format_duration(duration)}"
        case Wait():
            return f"for the event {work.event}" if work.event else "until a time"
    return _named_by(work)


def _named_by(work: object) -> str:
    fields = (getattr(work, key, "") for key in ("workflow", "lane", "question", "prompt"))
    return next(filter(None, fields), "")
