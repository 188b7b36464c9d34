"""One refusal for all that needs a person's decision, in a run and in its children."""

from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from wfq.model.errors import Refused

_MOST_SHOWN = 20


class Doubt(NamedTuple):
    reason: str
    has_output: bool = False  # one that can be assumed as it is
    key: str | None = None  # by which to find out whether the step took effect


REVISED = Doubt("it has taken effect, and its definition has changed", has_output=True)
INPUT_CHANGED = Doubt("it has taken effect, and its input has changed", has_output=True)
MISFIT = Doubt("it has taken effect, and its output does not fit its schema")
STAND_IN = Doubt("it is new, and a step that has had the same kind of effect is gone")
RESHAPED = Doubt("it may have taken effect, and its for_each or its loop has changed")
UNDO_UNKNOWN = Doubt("nobody knows whether its undo took effect", has_output=True)
FILES_GONE = Doubt(
    "a step that shares its worker needs its files again, and it may have taken effect",
    has_output=True,
)
UNKNOWN = Doubt("its outcome is unknown")


class Undecided(Refused):
    """A child's steps are named by their paths from the step that calls it."""

    doubts: Mapping[str, Doubt] = {}

    @staticmethod
    def of(run_id: str, doubts: Mapping[str, Doubt]) -> "Undecided":
        heading = f"Run {run_id[:8]} needs a decision, so nothing was started."
        lines = [heading, *map(_advice, islice(doubts.items(), _MOST_SHOWN))]
        if len(doubts) > _MOST_SHOWN:
            more = f"{len(doubts) - _MOST_SHOWN:,} more, which --json lists"
            lines.append(f"  And {more}. A step's id stands for all its items that are in doubt.")
        refusal = Undecided("not-runnable", "\n".join(lines))
        refusal.doubts = doubts
        return refusal

    @property
    def steps(self) -> dict[str, str]:
        """Why each needs a decision."""
        return {name: doubt.reason for name, doubt in self.doubts.items()}


def _advice(about: tuple[str, Doubt]) -> str:
    name, doubt = about
    start, rerun = f"  Step {name}: {doubt.reason}.", f"--rerun {name}"
    assume = f"--assume {name}" + " --output JSON" * (not doubt.has_output)
    if doubt == UNDO_UNKNOWN:
        return f"{start}\n    If the step was reversed: {rerun}. If it still stands: {assume}."
    if doubt.reason != UNKNOWN.reason:
        return f"{start}\n    To do it again: {rerun}. To leave it done: {assume}."
    key = f"; its idempotency key is {doubt.key}" if doubt.key else ""
    return (
        f"{start} Find out whether it took effect{key}.\n"
        f"    If it did not: {rerun}. If it did: {assume}."
    )
