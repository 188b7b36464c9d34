"""Effects: what the engine asks of its driver, to be committed with the state that caused them."""

from dataclasses import dataclass, field
from typing import Literal, NotRequired, TypeAlias, TypedDict

from wfq.model.kinds.human import Decision
from wfq.model.outcome import Outcome
from wfq.model.plan import Step
from wfq.model.runs import AttemptId, EndStatus, Progress, RunState, StepState
from wfq.model.severities import Severity
from wfq.model.usage import Usage
from wfq.model.values import Json

LEDGER_SCHEMA = 1

AlertKind = Literal[
    "run_failed",
    "run_dropped",
    "max_wait",
    "outcome_unknown",
    "undo_failed",
    "engine_error",
    "occurrence_failed",
    "worker_silent",
    "worker_back",
    "no_worker",
    "approval_needed",
    "budget_spent",
    "redis_behind",
    "redis_full",
    "redis_unreachable",
    "redis_back",
    "no_clock",
    "no_coordinator",
    "service_back",
    "ledger_unwritten",
    "ledger_gap",
    "events_dropped",
    "redis_alone",
    "destination_failing",
]


class StepLine(Usage):
    status: str
    attempts: int
    started_at: NotRequired[str]
    duration_ms: NotRequired[int]
    output_digest: NotRequired[str]
    error: NotRequired[str]
    timed_out: NotRequired[bool]
    outcome_unknown: NotRequired[bool]
    worker: NotRequired[str]
    authority: NotRequired[list[str]]
    reused_from: NotRequired[str]
    assumed: NotRequired[bool]
    decision: NotRequired[Decision]
    child_run_id: NotRequired[str]
    tolerated: NotRequired[bool]
    items: NotRequired[int]
    item_counts: NotRequired[dict[str, int]]  # by status
    undo_counts: NotRequired[dict[str, int]]
    iteration: NotRequired[int]
    undo: NotRequired[Literal["succeeded", "failed"]]


class LedgerLine(TypedDict):
    """The record of an ended run: identities, statuses and digests, and never a value."""

    schema: int
    run_id: str
    workflow: str
    definition_path: str | None
    definition_hash: str | None
    trigger: str
    occurrence_key: str
    data_class: str | None
    runs_on: str | None
    started_at: str
    finished_at: str
    status: EndStatus
    error: str | None
    steps: dict[str, StepLine]
    output_digest: str | None
    retry_of: NotRequired[str]
    parent_run_id: NotRequired[str]
    parent_step: NotRequired[str]
    score: NotRequired[float]
    undo: NotRequired[Literal["succeeded", "failed"]]


@dataclass(frozen=True, slots=True)
class Dispatch:
    attempt: AttemptId
    step: Step
    input: bytes
    idempotency_key: str
    max_wait_ms: int | None
    worker: str | None = None  # the only one that may claim it
    confidential: bool = False


@dataclass(frozen=True, slots=True)
class StartRun:
    """Start a child that nothing waits for, at most once for each name. A used key starts none."""

    pinned: str  # the name under which this run's bundle pins the child's
    occurrence_key: str
    input: Json
    while_fewer: int | None = None  # only while the child's workflow has fewer runs than this


@dataclass(frozen=True, slots=True)
class Cancel:
    """Ask for an attempt's end. Its fate comes back as an event, unless a report came first."""

    attempt: AttemptId
    even_if_claimed: bool


@dataclass(frozen=True, slots=True)
class SetTimer:
    timer: str
    at: int


@dataclass(frozen=True, slots=True)
class ClearTimer:
    timer: str


@dataclass(frozen=True, slots=True)
class Alert:
    kind: AlertKind
    message: str
    severity: Severity = "normal"
    workflow: str | None = None
    run_id: str | None = None


@dataclass(frozen=True, slots=True)
class Finish:
    line: LedgerLine
    confidential: bool
    keep_ms: int | None = None  # in place of the usual retention
    outcome: Outcome | None = None  # for the step that waits for this run


Effect: TypeAlias = Dispatch | StartRun | Cancel | SetTimer | ClearTimer | Alert | Finish


@dataclass(slots=True)
class Change:
    """What one event does to a run: its new progress, the instances touched, and the effects."""

    progress: Progress
    steps: dict[str, StepState] = field(default_factory=dict)
    effects: list[Effect] = field(default_factory=list)

    def apply_to(self, run: RunState) -> None:
        run.progress = self.progress
        run.steps.update(self.steps)
