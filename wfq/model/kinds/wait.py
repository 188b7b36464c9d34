"""A step that waits for a duration, until a time, or for an event."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Wait:
    """Its input is `{"key": …}` for an event, `{"until": …}` for a time, and otherwise `{}`."""

    duration_ms: int | None = None
    event: str | None = None
    kind: Literal["wait"] = "wait"
