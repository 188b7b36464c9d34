"""What a worker says of an attempt that it claimed."""

from dataclasses import dataclass
from itertools import compress
from operator import attrgetter
from typing import Any, Literal

from wfq.model.events import AttemptEnded
from wfq.model.kinds.human import Decision
from wfq.model.kinds.workflow import ChildEnd
from wfq.model.usage import Usage

_DETAILS = ("approved", "decision", "permanent", "wait_ms", "usage", "child_run", "child_end")
_details_of = attrgetter(*_DETAILS)


@dataclass(slots=True)  # Every step makes one, and a frozen one is slower to make.
class Outcome:
    """`dropped` means that the step was ended through no fault of its own, at an unknown point.

    `deferred` means that it asks to be tried again after `wait_ms`, as at a rate limit.
    """

    status: Literal["succeeded", "failed", "timed_out", "dropped", "deferred"]
    output: bytes = b""  # JSON that `wfq.model.values` accepts, on success
    error: str = ""  # one line that quotes no value, since it enters the ledger
    stderr: str = ""  # may hold values, and is kept with them
    signalled: bool = False  # it failed because something other than wfq ended its process
    approved: bool = False  # the decision, if the step asked a person
    decision: Decision | None = None  # who made it, unless a stub did
    permanent: bool = False  # it failed, and another attempt would too
    wait_ms: int = 0
    usage: Usage | None = None
    child_run: str | None = None  # the run that a workflow step started
    child_end: ChildEnd | None = None


def details_of(ending: Outcome | AttemptEnded) -> dict[str, Any]:
    """Those of the rarer fields that are set. Both have the same ones."""
    found = _details_of(ending)
    return dict(compress(zip(_DETAILS, found, strict=True), found)) if any(found) else {}
