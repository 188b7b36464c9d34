"""The schemas on either side of a connection, and where each is written."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from wfq.definition.actions import MANIFEST
from wfq.definition.format.steps import ActionStep, WaitStep, WorkflowStep
from wfq.definition.issues import Findings, Place
from wfq.definition.phrases import as_typed
from wfq.definition.reader import read_yaml
from wfq.definition.source import Unreadable

if TYPE_CHECKING:
    from wfq.definition.draft import Draft


@dataclass(frozen=True)
class Side:
    """A step's schema, another workflow's or, with neither named, this workflow's own."""

    key: Literal["input", "output"]
    step: str | None = None
    workflow: str | None = None
    in_a_list: bool = False  # a fan-out's, whose schema is written for one item

    def built_in_action(self, draft: "Draft") -> str | None:
        """The action's name, if this schema is installed with wfq and so is not the user's."""
        step = draft.steps[self.step] if self.step is not None else None
        package = draft.actions.get(step.uses) if isinstance(step, ActionStep) else None
        return package.name if package and package.built_in else None

    def is_fixed(self, draft: "Draft") -> bool:
        """Whether the schema is wfq's own: a built-in action's, or a timed wait's."""
        step = draft.steps[self.step] if self.step is not None else None
        return (
            step.event is None if isinstance(step, WaitStep) else bool(self.built_in_action(draft))
        )

    def in_words(self, draft: "Draft", within: Place | None = None) -> str:
        """Such as `rank's output schema (line 12)`, for the line of a place within it."""
        within = within or ()
        if self.in_a_list and self.step is not None:
            within = within[3 if draft.may_lack_items(self.step) else 1 :]
        place: Place = (self.key, *within)
        step = draft.steps[self.step] if self.step is not None else None
        if other := step.workflow if isinstance(step, WorkflowStep) else self.workflow:
            file, text = as_typed(draft.home.path_of(other)), draft.neighbours.outline(other).text
        elif isinstance(step, ActionStep):
            other, package = step.uses, draft.actions[step.uses]
            if package.path is None:
                return f"the {self.key} schema of the host's {other}"
            file = as_typed(package.path / MANIFEST)
            text = package.source.decode("utf-8-sig").replace("\t", " ")
        else:
            line = _line(draft.findings, ("steps", self.step, *place) if self.step else place)
            return f"{self.step or 'the workflow'}'s {self.key} schema (line {line})"
        return f"{other}'s {self.key} schema ({file}, line {_line(_positions(text), place)})"


def _line(positions: Findings, place: Place) -> int:
    return positions.spot(place).key_line


@lru_cache(maxsize=16)
def _positions(text: str) -> Findings:
    try:
        return Findings("", read_yaml(text).spots)
    except Unreadable:
        return Findings("", {})
