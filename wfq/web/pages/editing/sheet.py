"""One copy of a definition, as the drawer and the YAML tab show it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from wfq.definition.connections.inlets import Connection
from wfq.definition.connections.listing import connections_of
from wfq.definition.draft import Draft
from wfq.definition.editing.original import Data, Original
from wfq.definition.editing.triggers import in_words
from wfq.definition.format.triggers import AfterTrigger, TimedTrigger
from wfq.definition.home import SUFFIX
from wfq.definition.issues import Issue, Place
from wfq.definition.source import MAX_BYTES
from wfq.model.errors import WfqError
from wfq.model.lanes import BUILT_IN_LANES
from wfq.model.values import Json
from wfq.web.pages.drawing import nodes
from wfq.web.pages.editing import choices, step_fields, typed_text
from wfq.web.pages.editing.choices import Choice, Property
from wfq.web.pages.editing.desk import Desk
from wfq.web.pages.subjects import Subject

_PARTS = ("schedule", "links", "input", "result")
_TASKS = {"add": "Add a step", **dict.fromkeys(_PARTS, "This workflow")}


@dataclass
class Sheet:
    desk: Desk
    subject: Subject
    is_text: bool = False  # for the YAML tab

    PARTS = _PARTS
    KINDS = step_fields.KINDS
    ICONS = nodes.ICONS
    FIELDS = step_fields.FIELDS
    EFFECTS = step_fields.EFFECTS
    TYPES = choices.TYPES
    kind_of = staticmethod(step_fields.kind_of)
    as_rows = staticmethod(choices.as_rows)

    @property
    def name(self) -> str:
        return self.subject.name

    @property
    def base(self) -> str:
        return self.subject.hash

    @cached_property
    def obstacle(self) -> str:
        if len(self.subject.content) > MAX_BYTES:
            return "This file is too large to edit here."
        if obstacle := self.desk.obstacle(self.name):
            return obstacle
        if self.is_text or self.subject.file.endswith(SUFFIX):
            return ""
        return f"A pipeline is edited as YAML, until `wfq migrate {self.name}` rewrites it."

    @property
    def text(self) -> str:
        return typed_text.shown(self.subject.content)

    @cached_property
    def steps(self) -> dict[str, Data]:
        """As they are written, as far as they can be read."""
        steps = self._data.get("steps")
        written = steps.items() if isinstance(steps, dict) else ()
        return {name: step for name, step in written if isinstance(step, dict)}

    @property
    def draft(self) -> Draft | None:
        return self.subject.verdict.draft if self.subject.verdict else None

    def task(self, drawer: str | None) -> str:
        """The heading of a drawer that is about no one part of the graph."""
        return "" if self.obstacle else _TASKS.get(drawer or "", "")

    def schema(self, key: str) -> tuple[str, Json]:
        """The workflow's `input` or `output`: its text, and as it is written."""
        written = self._data.get(key)
        return "" if written is None else step_fields.as_yaml(written), written

    def findings(self) -> dict[str, list[dict[str, object]]]:
        issues, rows = self.subject.issues, self.desk.rows
        return {"issues": rows(self.name, issues), "warnings": rows(self.name, self._warnings)}

    def findings_of(self, step: str) -> list[tuple[str, str]]:
        """Each with its tone."""
        return [
            (tone, self.desk.home.shortened(issue.message))
            for tone, issues in (("bad", self.subject.issues), ("warn", self._warnings))
            for issue in issues
            if f"{issue.path}.".startswith(f"steps.{step}.")
        ]

    def texts_of(self, step: Data) -> dict[str, str]:
        is_author = self.desk.token.has("deploy")
        return step_fields.texts_of(step) if is_author else step_fields.texts_for_a_reader(step)

    def skeleton(self, kind: str, after: str) -> tuple[str, Data]:
        """A free id, and the fields."""
        ids = (f"{kind}-{number}" if number > 1 else kind for number in count(1))
        needs = {"needs": [after]} if after in self.steps else {}
        fields = {"kind": kind, **needs, **self.KINDS[kind].skeleton}
        asker = self.steps.get(after, {})
        # Without this, a step goes ahead after a decline too.
        if asker.get("kind") == "human" and not asker.keys() & {"output", "for_each"}:
            fields["when"] = {"ref": f"steps.{after}.output.approved", "equals": True}
        return next(each for each in ids if each not in self.steps), fields

    def connections(self, *start: str | int) -> list[Connection]:
        found = connections_of(self.draft) if self.draft else []
        return [each for each in found if each.place[: len(start)] == start]

    def way_to(self, connection: Connection) -> Place | None:
        """What `wiring.unfeed` takes, or None for one that is not written in a mapping."""
        match connection.place:
            case ["steps", str(step), "with", *way] if "with" in self.steps.get(step, {}):
                return tuple(way)
            case ["result", *way] if "result" in self._data:
                return tuple(way)
        return None

    def has_fields(self, step: str | None) -> bool:
        mapping = self.steps[step].get("with") if step else self._data.get("result")
        return isinstance(mapping, dict) and bool(mapping) and "$ref" not in mapping

    def needs_of(self, step: str) -> list[str]:
        known = self.draft.steps.get(step) if self.draft else None
        return known.step_needs if known else []

    def followers_of(self, step: str) -> list[str]:
        return [other for other in self.steps if step in self.needs_of(other)]

    def links(self) -> list[tuple[AfterTrigger, list[Connection]]]:
        found = self.draft.triggers_of(AfterTrigger) if self.draft else ()
        return [(trigger, self.connections(*at)) for at, trigger in found]

    def schedules(self) -> list[tuple[nodes.Node, str]]:
        """Each as the graph has it, and as the form that removes it names it."""
        found = self.draft.triggers.items() if self.draft else ()
        return [
            (nodes.trigger(position, each.type, vars(each)), in_words(vars(each)))
            for position, each in found
            if isinstance(each, TimedTrigger)
        ]

    def sources(self, step: str | None) -> list[tuple[str, list[Choice]]]:
        known = self.draft is not None and step in self.draft.contracts
        return list(choices.sources(self.draft, step)) if self.draft and known else []

    def targets(self, step: str | None) -> list[Property]:
        contract = self.draft.contracts.get(step) if self.draft else None
        return choices.properties_of(contract and (contract.input if step else contract.output))

    def choices_for(self, key: str) -> list[Choice]:
        if key == "uses":
            return list(choices.actions(self.desk.home))
        if key == "stdout":
            return [Choice("", "One JSON value"), Choice("text", "Plain text")]
        if key == "lane":
            own = self.draft.config.lanes if self.draft else ()
            return [Choice(name, name) for name in dict.fromkeys([*own, *BUILT_IN_LANES])]
        return [Choice(name, name) for name in self.desk.home.names() if name != self.name]

    @cached_property
    def _data(self) -> Data:
        with suppress(WfqError):
            return Original(self.name, Path(), self.subject.content).data(oldest_version=1)
        return {}

    @property
    def _warnings(self) -> list[Issue]:
        verdict = self.subject.verdict
        return [*verdict.warnings, *verdict.unrunnable] if verdict else []
