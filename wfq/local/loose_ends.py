"""What is open in a family: attempts that have not ended, and notices that have not been given."""

from dataclasses import dataclass
from typing import Any, Literal

from wfq.model.events import AttemptEnded, Fate
from wfq.model.openings import opening
from wfq.model.outcome import Outcome, details_of
from wfq.model.plan import Plan
from wfq.model.runs import AttemptId, RunState


@dataclass
class Attempt:
    """One that has not ended. It is `running` from before it starts, in case its process dies."""

    run: str
    instance: str
    number: int
    input: str  # JSON
    key: str
    stage: Literal["ready", "running", "asked", "listening", "child"]
    since: int
    expires_at: int | None = None
    child: str | None = None
    cut: bool = False
    topic: str | None = None  # of the event that it waits for
    awaited_limits: str = ""  # their names, joined by commas

    @property
    def id(self) -> AttemptId:
        return AttemptId(self.run, self.instance, self.number)


@dataclass
class Notice:
    """Something for the host to hear of. It stays until it has been given."""

    number: int
    kind: Literal["claim", "question", "topics", "alert", "line"]
    body: Any


def ending_of(
    attempt: AttemptId, outcome: Outcome, began: int, now: int, dropped: Fate = "lost"
) -> AttemptEnded:
    return AttemptEnded(
        *attempt,
        fate=dropped if outcome.status == "dropped" else outcome.status,
        claimed_at=began,
        ended_at=now,
        output=outcome.output,
        error=outcome.error,
        stderr=outcome.stderr,
        **details_of(outcome),
    )


def opening_of(plan: Plan, run: RunState, now: int) -> dict[str, Any]:
    """Those fields of a ledger line that are known at the start, as a store's `claim` gets them."""
    origin = run.origin
    link = {"parent_run_id": origin.parent_run, "parent_step": origin.parent_step}
    return {
        **opening(plan, run.id, origin, now),
        **({**link, "root_run_id": origin.root_run} if origin.root_run else {}),
    }
