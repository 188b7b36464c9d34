"""The state of a run. It is stored as it stands here, so a field is never renamed."""

import uuid
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from wfq.model.kinds.human import Decision
from wfq.model.severities import Severity
from wfq.model.usage import Usage
from wfq.model.values import Json

EndStatus = Literal["succeeded", "failed", "abandoned", "timed_out", "stopped", "dropped"]
StepStatus = Literal[
    "pending", "ready", "dispatched", "delayed", "fanned", "succeeded", "failed", "skipped"
]

END_STATUSES: tuple[EndStatus, ...] = get_args(EndStatus)
RETRY_STATUSES = ("failed", "abandoned", "timed_out", "stopped")
TRIGGER_TYPES = ("manual", "schedule", "interval", "once", "event", "after", "queue")
DEADLINE = "deadline"

_CHILDREN = uuid.UUID("5d1f7b0a-3c52-4e8e-b6a4-92c0e7f4d318")

ITEMS_FAILED = " items failed; "  # in a fan-out's error, between the count and the first of them


class AttemptId(NamedTuple):
    """One dispatch of one step instance. `wfq.model.instances` has the names."""

    run: str
    instance: str
    number: int

    def __str__(self) -> str:
        return f"{self.run}:{self.instance}:{self.number}"

    @staticmethod
    def parse(text: str) -> "AttemptId":
        run, instance, number = text.split(":")
        return AttemptId(run, instance, int(number))


def child_id(cause: AttemptId | str) -> str:
    """On a fleet, the id of the run that a workflow step's attempt starts."""
    return str(uuid.uuid5(_CHILDREN, str(cause)))


@dataclass(frozen=True, slots=True)
class Origin:
    """What started a run. Fixed at admission."""

    workflow: str
    bundle: str
    occurrence_key: str
    trigger: str = "manual"
    scheduled_for: int | None = None
    waited_ms: int = 0  # spent as a waiting occurrence; counts toward the first steps' max_wait
    # A continuation names the run before it, and the run that its chain began with. Its steps see
    # the first run's identity, so their inputs and idempotency keys stay the same.
    retry_of: str | None = None
    first_run: str | None = None
    first_workflow: str | None = None
    first_key: str | None = None
    # A child names the run that started it, and the step instance that waits for it, if one does.
    parent_run: str | None = None
    parent_step: str | None = None
    root_run: str | None = None
    timeout_ms: int | None = None  # of the step that waits for it
    rerun: bool = False  # a child that a person asked for again, so its key has been used
    upstream_run: str | None = None  # the run whose end an `after` trigger followed
    chain_length: int = 0  # how many such triggers in a row led to it


@dataclass(frozen=True, slots=True)
class Carried:
    """A step instance's output, which a continuation has from before and need not make again."""

    output: Json
    source: str  # the run that made it, or of which a person assumed it
    idempotency_key: str | None = None  # it stands only for this key, or if None, for any
    assumed: bool = False
    approved: bool = False  # a human step's recorded decision
    worker: str | None = None  # where it was made
    error: str | None = None  # in place of an output: a tolerated failure that was acted on
    capped: bool = False  # its loop went no further, and a continuation allows it as many again


@dataclass(slots=True)
class StepState:
    """One step instance. An instance that no event has touched has no stored state."""

    step: str
    status: StepStatus = "pending"
    needs_ended: int = 0
    # Why it was skipped, unless a `when` chose so: a failure, or an outcome that is unknown.
    skipped_for: Literal["failure", "unknown"] | None = None
    tolerated: bool = False  # it failed, and the run goes on
    placed: bool = False  # it holds one of the run's `concurrency` places
    next_ready: str | None = None
    attempts: int = 0
    losses: int = 0
    deferrals: int = 0
    idempotency_key: str | None = None
    retry_at: int | None = None
    started_at: int | None = None
    ended_at: int | None = None
    worker: str | None = None
    output: Json = None
    output_digest: str | None = None
    refused_output: str | None = None  # JSON that missed its schema
    error: str | None = None
    stderr: str | None = None
    timed_out: bool = False
    outcome_unknown: bool = False
    approved: bool = False  # a human step's recorded decision, whatever its output says
    decision: Decision | None = None
    usage: Usage | None = None  # over all its attempts
    reused_from: str | None = None
    assumed: bool = False
    child_run: str | None = None  # of a workflow step's last attempt
    retryable: bool = False  # in a child: its parent's `retries` may start this step again
    # A fan-out's whole. Its items start in a line, which goes by index unless they are staggered.
    items: int | None = None
    items_open: int = 0
    next_item: int | None = None  # the first in that line; in a staggered item, the one behind it
    # In a loop.
    sent_back_by: str | None = None  # the instance whose exit condition led to this iteration
    reworks: int = 0  # of the step with the exit, since an outer loop last began it anew
    capped: bool = False  # it was the last iteration that `max_iterations` allowed
    # With an undo.
    undo_failed: bool = False
    done_before: str | None = None
    iterations: dict[str, int] | None = None  # the run's, when this instance finished

    @property
    def ended(self) -> bool:
        return self.status in ("succeeded", "failed", "skipped")

    @property
    def has_output(self) -> bool:
        """For later steps. A tolerated fan-out has its list, and a tolerated loop its last try."""
        return self.status == "succeeded" or (self.tolerated and self.output_digest is not None)


@dataclass(slots=True)
class Progress:
    """The part of a run's state that is no one step's. Its size does not grow with the run.

    Instances that wait only for `concurrency` form a list, linked through `next_ready`. Those that
    can be undone form another, newest first, through `done_before`.
    """

    started_at: int | None = None
    finished_at: int | None = None
    in_flight: int = 0  # places that are held
    open: int = 0  # steps that have become ready and have not ended, with a place or without
    first_ready: str | None = None
    last_ready: str | None = None
    status: EndStatus = "succeeded"  # how the run ends unless something worse happens
    halted: bool = False  # no further step starts, other than one with `join: always`
    iterations: dict[str, int] | None = None  # of loops past their first, by `Plan.loop_of`
    instances: int = 0  # items, and steps of further iterations
    last_done: str | None = None
    undoing: bool = False
    undos_open: int = 0
    last_undo: str | None = None
    error: str | None = None
    alerted: bool = False
    severity: Severity = "normal"  # the highest of the children that failed it
    kept_for_retry: bool = False  # confidential values that outlast the run, out of sight
    output: Json = None


@dataclass(slots=True)
class RunState:
    id: str
    origin: Origin
    input: Json
    progress: Progress = field(default_factory=Progress)
    steps: dict[str, StepState] = field(default_factory=dict)  # by instance
    carried: dict[str, Carried] = field(default_factory=dict)  # the same; fixed at admission
    # The same again: what a workflow step's first attempt starts, in place of a new child.
    resumed: dict[str, "RunState"] = field(default_factory=dict)
    # And how often each was undone in the runs before this one, which gives it a new key each time.
    undone: dict[str, int] = field(default_factory=dict)
