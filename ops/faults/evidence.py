"""All that a trial leaves for the checker. Times are seconds by this machine's true wall clock."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from ops.faults.links import Span

Row = dict[str, Any]  # JSON that the fleet or a step wrote
RETRY_KEY = "retry:"  # a continuation's occurrence key, before the old run's id
Harm = Literal[
    "kills",  # the process
    "drains",  # asks the process to end
    "drops",  # asks a worker to end, and not to wait for its steps
    "silences",  # nothing passes between the target and Redis during its spans
    "delays",  # what the target sends arrives late
    "none",  # it excuses nothing
]


@dataclass
class Fault:
    kind: str
    harm: Harm
    target: str  # a service, a client or "redis"
    began: float
    ended: float = 0
    pid: int | None = None
    child: bool = False  # `pid` is a worker's child, and the worker itself was left alone
    silences: list[Span] = field(default_factory=list)  # besides its own span
    lingered: float | None = None  # how long a dead worker's processes outlived it


@dataclass
class Life:
    """One process of a service."""

    service: str
    pid: int
    began: float
    joined: bool = False
    ended: float | None = None
    status: int | None = None
    dismissed: bool = False  # by the harness, at the end
    log: str = ""


@dataclass
class Answer:
    """What a client was told. A refusal has no run."""

    workflow: str
    key: str
    run: str | None
    duplicate: bool = False


@dataclass
class Evidence:
    seed: int
    lease: float
    began: float
    format: Literal[2] = 2
    load_ended: float = 0
    faults: list[Fault] = field(default_factory=list)
    lives: list[Life] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    stops: list[str] = field(default_factory=list)  # the runs that a client asked to stop
    decisions: dict[str, dict[str, str]] = field(default_factory=dict)  # by old run, then by step
    late: dict[str, dict[str, str]] = field(
        default_factory=dict
    )  # the same: late reports' statuses
    approvals: dict[str, dict[str, bool]] = field(default_factory=dict)  # by run, then by step
    wakings: dict[str, float] = field(default_factory=dict)  # when each key's event was first sent
    counter: int = 0  # what `store.increment` had made of it by the end
    replays: dict[str, list[str]] = field(default_factory=dict)  # where each rebuilt run differs
    due: list[tuple[str, str]] = field(default_factory=list)  # a workflow and an occurrence key
    # By id, each answer to an event's emitter: the run of each workflow.
    events: dict[str, list[dict[str, str | None]]] = field(default_factory=dict)
    messages: dict[str, str] = field(default_factory=dict)  # the queue of each that was accepted
    deliveries: int = 0  # the most that a batch gets
    batches: dict[str, list[str]] = field(default_factory=dict)  # the messages in each run's input
    dead_letters: list[Row] = field(default_factory=list)
    journal: list[Row] = field(default_factory=list)
    ledger: list[Row] = field(default_factory=list)
    copies: dict[str, list[str]] = field(default_factory=dict)  # each runs.jsonl's lines
    attempts: dict[str, list[Row]] = field(default_factory=dict)  # each run's attempt events
    alerts: list[Row] = field(default_factory=list)
    skips: list[Row] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)  # those that a fault handled
    live_keys: list[str] = field(default_factory=list)
    orphans: list[str] = field(default_factory=list)
    secret_in_redis: bool = False

    def save(self, folder: Path) -> None:
        (folder / "evidence.json").write_bytes(TypeAdapter(Evidence).dump_json(self))

    @staticmethod
    def load(folder: Path) -> "Evidence":
        return TypeAdapter(Evidence).validate_json((folder / "evidence.json").read_bytes())
