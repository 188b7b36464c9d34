"""One event's view of a run: it reads the old state, and writes to copies of what it touches."""

from collections import deque
from collections.abc import Iterator
from dataclasses import fields
from operator import attrgetter

from wfq.model.effects import Alert, AlertKind, Change, Effect
from wfq.model.instances import step_of
from wfq.model.plan import Plan, Step
from wfq.model.runs import AttemptId, Progress, RunState, StepState
from wfq.model.severities import higher

# `dataclasses.replace` takes several times as long, and every event makes a few copies.
_OF_PROGRESS = attrgetter(*(field.name for field in fields(Progress)))
_OF_STEP = attrgetter(*(field.name for field in fields(StepState)))


class Turn:
    def __init__(self, plan: Plan, run: RunState, now: int) -> None:
        self.plan = plan
        self.run = run
        self.now = now
        self.progress = Progress(*_OF_PROGRESS(run.progress))
        self.change = Change(self.progress)
        # What is left to do in this turn. It stands in for recursion, which a long chain would end.
        self.undecided: deque[str] = deque()  # instances whose needs have all ended
        self.stirred: dict[str, None] = {}  # fan-outs that may now start an item, or end

    @property
    def deadline_ms(self) -> int | None:
        limits = (self.plan.deadline_ms, self.run.origin.timeout_ms)
        return min((limit for limit in limits if limit is not None), default=None)

    @property
    def cut_short(self) -> bool:
        return self.progress.status in ("stopped", "timed_out") and not self.progress.undoing

    def may_start(self, step: Step) -> bool:
        return not self.progress.halted or (step.join == "always" and not self.cut_short)

    def current(self, step: str) -> str:
        """The instance of a step in its loop's present iteration."""
        return self.plan.instance_of(step, self.progress.iterations)

    def peek(self, instance: str) -> StepState | None:
        return self.change.steps.get(instance) or self.run.steps.get(instance)

    def edit(self, instance: str) -> StepState:
        if (state := self.change.steps.get(instance)) is None:
            stored = self.run.steps.get(instance)
            state = StepState(*_OF_STEP(stored)) if stored else StepState(step_of(instance))
            self.change.steps[instance] = state
        return state

    def instances(self) -> Iterator[tuple[str, StepState]]:
        """Every instance that has state. This costs the size of the run, so it is for endings.

        They come by name, since a store need not keep the order in which they were written.
        """
        yield from sorted((self.run.steps | self.change.steps).items())

    def emit(self, effect: Effect) -> None:
        self.change.effects.append(effect)

    def alert(self, kind: AlertKind, message: str) -> None:
        self.progress.alerted = True
        severity = higher(self.plan.alert, self.progress.severity)
        self.emit(Alert(kind, message, severity, self.run.origin.workflow, self.run.id))

    def attempt(self, instance: str, state: StepState) -> AttemptId:
        return AttemptId(self.run.id, instance, state.attempts)
