"""Errors that a person can mend. Each message names the place, the cause and the mend."""

from collections.abc import Sequence
from typing import Any, Literal

MAX_ERROR = 300  # characters, in the ledger

Refusal = Literal[
    "invalid",
    "not-runnable",
    "input",
    "duplicate-occurrence",
    "conflict",
    "budget",
    "paused",
    "busy",
    "ambiguous",
    "already-decided",
    "not-waiting",
]


class WfqError(Exception):
    """The base of wfq's errors. The command line prints one with no traceback."""


class FleetUnavailable(WfqError):
    """There is no fleet to talk to, or its Redis does not answer or cannot serve."""

    keys: Sequence[str | None] = ()  # with which a client's call can be made again safely
    retry_after: float = 0  # seconds, where the other end has said


class AccessDenied(FleetUnavailable):
    """The other end is there, but a login, a token, a certificate or the address is wrong."""


class NewerFormat(FleetUnavailable):
    """A later release of wfq has changed what the fleet stores. Waiting will not mend it."""


class UnknownRun(WfqError):
    """No run has this id, or several start with this prefix."""


class UnknownLetter(WfqError):
    """A queue has no dead letter with this id."""


class Refused(WfqError):
    """A run or a decision was not accepted, and nothing was changed."""

    def __init__(self, reason: Refusal, message: str, run_id: str | None = None) -> None:
        super().__init__(reason, message, run_id)
        self.reason = reason
        self.run_id = run_id

    def __str__(self) -> str:
        return str(self.args[1])


class RedisFull(Refused, FleetUnavailable):
    """Redis is too near its `maxmemory` to take on more. The reason is `busy`."""


class RunFailed(WfqError):
    """A run ended without succeeding. `report` is what `wfq inspect --json` prints."""

    def __init__(self, message: str, report: dict[str, Any]) -> None:
        super().__init__(message, report)
        self.report = report
        self.run_id: str = report["run_id"]
        self.status: str = report["status"]

    def __str__(self) -> str:
        return str(self.args[0])


def one_line(text: str, most: int = MAX_ERROR, ending: str = "...") -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - len(ending)] + ending
