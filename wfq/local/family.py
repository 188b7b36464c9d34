"""A run and its children, with all that is open in them: plain data, which `moves` changes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from wfq.local.loose_ends import Attempt, Notice
from wfq.model.bundle import Manifest
from wfq.model.effects import LedgerLine
from wfq.model.events import AttemptEnded, Event, TimerFired
from wfq.model.kinds.human import Decision
from wfq.model.plan import Plan, Step
from wfq.model.runs import RunState


@dataclass
class Family:
    root: str
    manifests: dict[str, Manifest]  # as they were when the root began
    runs: dict[str, RunState]  # all but the children that have succeeded
    attempts: dict[str, Attempt] = field(default_factory=dict)
    timers: dict[str, int] = field(default_factory=dict)  # by "<run> <timer>"
    notices: list[Notice] = field(default_factory=list)
    noticed: int = 0
    decisions: dict[str, Decision] = field(default_factory=dict)  # by path; they outlast a child
    heard: dict[str, str] = field(default_factory=dict)  # by "<event> <step>", in which round
    line: LedgerLine | None = None  # the root's
    holder: str | None = None  # the driver that may start its attempts, if it is stored
    held_until: int = 0
    kept_until: int | None = None  # set once nothing is left to do or to tell
    # Under a fixture: from a step's path and input, whether a stub answers it, whatever its kind.
    stubbed: Callable[[tuple[str, ...], bytes], bool] | None = None

    @staticmethod
    def of(run: RunState, manifests: dict[str, Manifest]) -> "Family":
        return Family(run.id, manifests, {run.id: run})

    def plan_of(self, run: str) -> Plan:
        return self.manifests[self.runs[run].origin.bundle].plan

    def step_of(self, attempt: Attempt) -> Step:
        return self.plan_of(attempt.run).steps[self.runs[attempt.run].steps[attempt.instance].step]

    def path_of(self, run: str, instance: str) -> tuple[str, ...]:
        """The workflow steps that lead from the root to a step, and then that step."""
        origin = self.runs[run].origin
        if origin.parent_run and origin.parent_step:
            return (*self.path_of(origin.parent_run, origin.parent_step), instance)
        return (instance,)

    def lineage(self, run: str | None) -> list[tuple[Plan, str]]:
        """The run and those above it, each with its plan."""
        found = []
        while run:
            found.append((self.plan_of(run), run))
            run = self.runs[run].origin.parent_run
        return found

    def at_stage(self, stage: str) -> list[Attempt]:
        return [attempt for attempt in self.attempts.values() if attempt.stage == stage]

    @property
    def next_at(self) -> int | None:
        return min((at for at, _ in self.deadlines()), default=None)

    @property
    def wake_at(self) -> int | None:
        """When a driver must next take it up. None if it waits only for people and events."""
        if self.holder:
            return self.held_until
        if self.kept_until is not None:
            return self.kept_until
        begun = self.runs[self.root].progress.started_at is not None
        busy = self.notices or self.line or self.at_stage("ready") or self.at_stage("running")
        return self.next_at if begun and not busy else 0

    def deadlines(self) -> Iterator[tuple[int, Event]]:
        for name, at in self.timers.items():
            yield at, TimerFired(*name.split(" ", 1))
        for attempt in self.attempts.values():
            if attempt.expires_at is not None:
                cause = attempt.awaited_limits
                yield attempt.expires_at, AttemptEnded(*attempt.id, "expired", error=cause)

    def notify(
        self, kind: Literal["claim", "question", "topics", "alert", "line"], body: Any
    ) -> None:
        self.noticed += 1
        self.notices.append(Notice(self.noticed, kind, body))
