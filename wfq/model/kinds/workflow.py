"""A step that runs another workflow."""

from dataclasses import dataclass, field
from typing import Literal, TypedDict

from wfq.model.severities import Severity


@dataclass(frozen=True)
class Child:
    """Only the name says what the step does, so only that is compared."""

    workflow: str
    timeout_ms: int | None = field(default=None, compare=False)  # no default applies to it
    # The queue and max_wait of each step that the child is sure to begin with.
    first_steps: tuple[tuple[str, int | None], ...] = field(default=(), compare=False)
    kind: Literal["workflow"] = "workflow"


class ChildEnd(TypedDict):
    """What the step must know of a child that did not succeed."""

    status: str
    unknown: bool  # the outcome of one of its steps is, at any depth
    alerted: bool
    severity: Severity
