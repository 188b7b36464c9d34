"""What really happened to a run, kept apart from what the engine believes."""

import json
from collections import defaultdict
from dataclasses import dataclass, field, replace

from wfq.model.effects import Dispatch
from wfq.model.outcome import Outcome
from wfq.model.plan import Plan
from wfq.model.runs import RunState

ABSENT = object()


@dataclass(eq=False)
class Attempt:
    dispatch: Dispatch
    dispatched_at: int
    claimed_at: int | None = None
    fate: str | None = None  # once the race for its record is decided
    heard_at: int | None = None  # when the engine was first told that fate
    report: Outcome | None = None  # if its worker's word reached the store, in time or late
    late: bool = False
    child: "Run | None" = None

    def __repr__(self):
        return str(self.dispatch.attempt)

    @property
    def heard(self):
        return None if self.heard_at is None else self.fate

    @property
    def done(self):
        """Its work, if its worker said that it succeeded, and the output fits."""
        if self.report and self.report.status == "succeeded":
            output = json.loads(self.report.output)
            approved = self.report.approved
            if isinstance(output, dict):
                return Done(output, json.loads(self.dispatch.input), approved, self)
        return None


@dataclass(frozen=True)
class Done:
    output: object
    input: object = ABSENT  # absent if a person assumed it, whatever the input
    approved: bool = False
    by: Attempt | None = None


@dataclass(eq=False)
class Run:
    plan: Plan
    state: RunState = field(repr=False)  # the coordinator's copy
    first_id: str  # of the run that its chain of continuations began with
    stored: dict = field(default_factory=dict)  # the fields of its hash
    attempts: dict = field(default_factory=lambda: defaultdict(list))  # by instance
    timers: dict = field(default_factory=dict)
    lines: list = field(default_factory=list)
    alerts: list = field(default_factory=list)
    cut_short: str | None = None  # "stopped" or "timed_out", whichever the engine heard first
    broken_off: bool = False
    planless: bool = False  # it was broken off because its bundle could not be read
    history: list = field(default_factory=list)
    waiter: Attempt | None = None  # in a child, its parent's
    # What the runs before it leave, once a person has decided:
    inherited: dict = field(default_factory=dict)  # each finished step's `Done`
    in_doubt: set = field(default_factory=set)  # unsafe steps that may have taken effect
    effected: set = field(default_factory=set)  # steps known to have had a gated effect
    barred: set = field(default_factory=set)  # unsafe steps that had failed
    heirs: dict = field(default_factory=dict)  # by step, the same of each unfinished child
    known: dict = field(default_factory=dict)  # `done`'s answers, which never change once given

    @property
    def id(self):
        return self.state.id

    def every_attempt(self):
        return [attempt for attempts in self.attempts.values() for attempt in attempts]

    def family(self):
        children = (attempt.child for attempt in self.every_attempt() if attempt.child)
        return [self, *(run for child in children for run in child.family())]

    def successor(self):
        """A run with no state yet, and all that this one leaves to it."""
        run = Run(self.plan, None, self.first_id, heirs={**self.heirs})
        run.inherited, run.in_doubt = {**self.inherited}, {*self.in_doubt}
        run.effected = {*self.effected}
        for name, shown in self.lines[0]["steps"].items():
            if shown.get("assumed"):  # From here on it is as if it had run with that input.
                given = self.input_of(self.plan.steps[name])
                run.inherited[name] = replace(self.done(name), input=given)
        self.hand_down_attempts(run)
        return run

    def hand_down_attempts(self, run):
        for name, attempts in self.attempts.items():
            step, last = attempts[-1].dispatch.step, attempts[-1]
            told = last.report.status if last.report and (last.heard or last.late) else None
            if len(attempts) > 1 or last.heard not in ("withdrawn", "expired"):
                run.inherited.pop(name, None)
            run.heirs.pop(name, None)
            if told == "succeeded":
                run.inherited |= {name: last.done} if last.done else {}
                run.effected |= {name} if step.gated_effects else set()
            elif last.child:
                run.heirs[name] = last.child.successor()
            elif told not in ("failed", "deferred") and last.claimed_at and not step.safe:
                run.in_doubt.add(name)

    def bar_unsafe_steps(self, before):
        """With no person to say so, not even one that is known to have failed starts again."""
        for name, attempts in before.attempts.items():
            last = attempts[-1]
            if name in self.heirs and last.child:
                self.heirs[name].bar_unsafe_steps(last.child)
            elif not last.dispatch.step.safe and last.heard == "failed":
                self.barred.add(name)

    def done(self, name):
        """The step's work, if the engine has heard of it or may reuse it. Otherwise None."""
        if name not in self.known and (done := self._done(self.plan.steps[name])):
            self.known[name] = done
        return self.known.get(name)

    def _done(self, step):
        if attempts := self.attempts.get(step.id):
            return attempts[-1].done if attempts[-1].heard == "succeeded" else None
        done = self.inherited.get(step.id)
        if done and self.is_wanted(step) and self.is_approved(step):
            given = self.input_of(step)
            return done if ABSENT not in given and done.input in (ABSENT, given) else None
        return None

    def is_wanted(self, step):
        needs_met = all(map(self.done, step.needs))
        return needs_met and (step.when is None or self.value(step.when.ref) is step.when.operand)

    def is_approved(self, step):
        return all(done and done.approved for done in map(self.done, step.approvers))

    def input_of(self, step):
        return [self.value(item["$ref"]) for item in step.mapping]

    def value(self, path):
        match path.split("."):
            case ["trigger", "run_id"]:
                return self.first_id
            case ["input", *fields]:
                value = self.state.input
            case ["steps", name, "output", *fields]:
                value = self.done(name).output
        if not fields:
            return value
        return value.get(fields[0], ABSENT) if isinstance(value, dict) else ABSENT
