"""Events: all that can happen to a run. The engine learns of the world through nothing else."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from wfq.model.kinds.human import Decision
from wfq.model.kinds.workflow import ChildEnd
from wfq.model.usage import Usage

Fate = Literal[
    "succeeded",
    "failed",
    "timed_out",
    "deferred",  # asks to be tried again later
    "lost",  # claimed, and its worker will not say how it ended
    "cut",  # claimed, then cancelled
    "withdrawn",  # cancelled before any claim
    "expired",  # not claimed within max_wait
]


@dataclass(frozen=True, slots=True)
class Admitted:
    """The run has a slot."""

    run: str


@dataclass(frozen=True, slots=True)
class StopRequested:
    run: str
    successor: str = ""  # the occurrence that it makes way for, under `cancel_previous`


@dataclass(frozen=True, slots=True)
class TimerFired:
    run: str
    timer: str


@dataclass(slots=True)  # Every step makes one, and a frozen one is slower to make.
class AttemptEnded:
    """Each dispatch gets exactly one of these, from whoever won the race for its record."""

    run: str
    instance: str
    number: int
    fate: Fate
    worker: str | None = None
    claimed_at: int | None = None
    ended_at: int | None = None
    output: bytes = b""
    error: str = ""
    stderr: str = ""
    approved: bool = False
    decision: Decision | None = None
    permanent: bool = False
    wait_ms: int = 0
    usage: Usage | None = None
    child_run: str | None = None
    child_end: ChildEnd | None = None


Event: TypeAlias = Admitted | StopRequested | TimerFired | AttemptEnded
