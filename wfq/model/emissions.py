"""What became of an event."""

from dataclasses import dataclass, field
from typing import Literal

from wfq.model.kinds.wait import MOST_KEPT_BYTES, key_text

TOO_LARGE_TO_KEEP = (
    f"No step waits for it yet, and a payload over {MOST_KEPT_BYTES // 1024} KB is not kept. "
    "Send a smaller one, or send it again once the step waits."
)


@dataclass(frozen=True)
class Target:
    """What an event did to one workflow."""

    workflow: str
    status: Literal["started", "duplicate", "dropped", "paused", "refused"]
    run_id: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class Woken:
    """A step that waited for an event. It is a `duplicate` if it had this one before the call."""

    workflow: str
    status: Literal["woken", "duplicate"]
    run_id: str
    step: str


@dataclass(frozen=True)
class Emission:
    id: str
    targets: list[Target]
    waits: list[Woken] = field(default_factory=list)
    kept_until: str | None = None  # for steps that are yet to wait
    error: str | None = None  # why it has reached no wait, and never will


def key_or_id(key: object, given_id: str | None) -> str | None:
    """An id that the sender chose serves as the key where there is no other. Raises Refused."""
    return given_id if key is None else key_text(key)
