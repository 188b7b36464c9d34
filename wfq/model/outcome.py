"""What a worker says of an attempt that it claimed."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Outcome:
    """`dropped` means that the step was ended through no fault of its own, at an unknown point."""

    status: Literal["succeeded", "failed", "timed_out", "dropped"]
    output: bytes = b""  # JSON that `wfq.model.values` accepts, on success
    error: str = ""  # one line that quotes no value, since it enters the ledger
    stderr: str = ""  # may hold values, and is kept with them
    signalled: bool = False  # it failed because something other than wfq ended its process
    approved: bool = False  # the decision, if the step asked a person
