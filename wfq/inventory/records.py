"""What the inventory is made of. Times are ISO texts, so each of these is its own JSON."""

from dataclasses import dataclass
from typing import Literal, get_args

from wfq.definition.step_notes import Executor
from wfq.model.host_jobs import StartedBy

Runtime = Literal["workflow", "crontab", "systemd", "launchd"]
Severity = Literal["high", "medium", "low"]
Relation = Literal["after", "followed-by", "calls", "called-by", "feeds", "fed-by"]
Kind = Literal[
    "invalid",
    "late",
    "failing",
    "missing",
    "orphan",
    "drift",
    "outside-workflows",
    "possible-duplicate",
    "no-run-record",
    "no-sop",
]

RUNTIMES: tuple[Runtime, ...] = get_args(Runtime)
EXECUTORS: tuple[Executor, ...] = get_args(Executor)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # falling
KINDS: tuple[Kind, ...] = get_args(Kind)
SLOTS = ("purpose", "input", "steps", "sop", "output", "destination")


@dataclass(frozen=True)
class CardStep:
    id: str
    executor: Executor | None  # None for a wait, and for a workflow, which has its own steps
    kind: str = ""


@dataclass(frozen=True)
class Card:
    """The six things that a piece of work should say of itself. An empty slot is a gap."""

    purpose: str = ""
    input: str = ""
    steps: tuple[CardStep, ...] = ()
    sop: str = ""
    output: str = ""
    destination: str = ""


@dataclass(frozen=True)
class Link:
    relation: Relation
    id: str


@dataclass(frozen=True)
class Record:
    """A workflow or a host's job. `declared` and `installed` are None where nothing can tell."""

    id: str
    runtime: Runtime
    source: str  # a workflow's is its path from the home
    started_by: StartedBy
    starts: tuple[str, ...]  # each thing that starts it, in words
    card: Card
    declared: bool | None
    installed: bool | None
    line: int | None = None
    host: str | None = None
    command: str | None = None  # a job's, with its secrets masked
    reported_at: str | None = None  # All that is said of a job is as of then.
    expected_gap_ms: int | None = None  # the longest between two runs
    next_run: str | None = None
    valid: bool = True
    paused: bool = False
    held: bool = False
    live_runs: int = 0
    last_run: str | None = None
    last_status: str | None = None
    last_run_id: str | None = None  # while the ledger has it
    run_count: int | None = None
    links: tuple[Link, ...] = ()


@dataclass(frozen=True)
class Finding:
    kind: Kind
    severity: Severity
    record: str  # a record's id, or else the file, host or job that has none
    message: str  # what is wrong, and how to mend it
    acknowledged: bool = False
    blocks: bool = False  # it fails `wfq inventory attention`
    other: str | None = None  # a second record that the message names
