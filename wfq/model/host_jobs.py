"""The jobs that a machine runs by itself, outside wfq. All text here is already masked."""

from dataclasses import dataclass, field
from typing import Literal

from wfq.model.times import MINUTE

Runtime = Literal["crontab", "systemd", "launchd"]
StartedBy = Literal["schedule", "event", "always-on", "on-demand"]

MASK = "[masked]"
REPORT_PERIOD = 5 * MINUTE


@dataclass(frozen=True)
class Timing:
    """What starts a job. `crons` and `minutes` are given only if together they are all of it."""

    started_by: StartedBy
    written: str  # as its file has it
    words: str
    crons: tuple[str, ...] = ()
    minutes: int | None = None  # an interval
    timezone: str | None = None  # IANA, or None if the host does not say
    expected_gap: int | None = None  # the longest between two runs, in milliseconds
    next_run: int | None = None  # as of the report, and only for a job that will run
    catches_up: bool = False  # it runs once after times that the host slept through
    inexpressible: str | None = None  # why wfq has no triggers for it
    differences: tuple[str, ...] = ()  # how those triggers would not be quite the same


@dataclass(frozen=True)
class Call:
    argv: tuple[str, ...]
    may_fail: bool = False


@dataclass(frozen=True)
class Launch:
    """How its work is started."""

    calls: tuple[Call, ...] = ()  # in order. A crontab line is one call of its shell
    folder: str | None = None  # None is the user's home
    stdin: str | None = None  # only ever MASK
    redirections: str = ""  # to and from files, in a shell's words
    environment: dict[str, str] = field(default_factory=dict)  # most values are just MASK
    left_out: tuple[str, ...] = ()  # what else shapes the run, as sentences


@dataclass(frozen=True)
class HostJob:
    id: str  # <host>:<runtime>:<name and more>. It outlasts moving a line, and commenting it out
    host: str
    runtime: Runtime
    name: str
    source: str  # a path, or the command that lists a user's crontab
    line: int | None
    user: str
    timing: Timing
    command: str  # for people to read
    launch: Launch = field(default_factory=Launch)
    description: str = ""
    enabled: bool = True  # not commented out, disabled or masked
    installed: bool | None = None  # whether its scheduler has it loaded; None if that is not known
    per_user: bool = False  # it belongs to a user's crontab, systemd or launchd
    last_run: int | None = None
    last_result: Literal["succeeded", "failed"] | None = None
    records_runs: bool = False  # the host says when it last ran


@dataclass(frozen=True)
class Problem:
    """A file or line that could not be read, so that jobs in it may be absent from the report."""

    source: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        return f"{self.source}{f':{self.line}' if self.line else ''}: {self.cause}"


@dataclass(frozen=True)
class HostReport:
    host: str
    worker: str | None  # None when a command scanned its own machine
    at: int
    jobs: tuple[HostJob, ...] = ()
    problems: tuple[Problem, ...] = ()
    offers: tuple[str, ...] = ()  # the worker's
    user: str = ""  # who read them, since each user of a host sees other jobs
