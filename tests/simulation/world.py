"""The engine's surroundings: an inbox, a store and a clock, all in memory and all seeded.

The store keeps the contract of the Lua scripts: the first to decide an attempt appends its one
event. tests/ledger and `ops/chaos` hold the real scripts to that.
"""

import json
import random
from collections import Counter
from dataclasses import dataclass, fields

from tests.simulation.plans import PLANTED, is_call, is_human, random_family
from tests.simulation.truth import Attempt, Run
from wfq.engine import rules
from wfq.engine.offspring import child_of
from wfq.engine.resuming import Records
from wfq.ledger import records
from wfq.model.effects import Alert, Cancel, Change, ClearTimer, Dispatch, Finish, SetTimer
from wfq.model.events import Admitted, AttemptEnded, Event, StopRequested, TimerFired
from wfq.model.history import entry_of
from wfq.model.instances import step_of
from wfq.model.outcome import Outcome, details_of
from wfq.model.runs import DEADLINE, Origin, RunState
from wfq.model.stored_runs import LateReport, StoredRun
from wfq.model.values import dump


@dataclass
class Turn:
    """One event, and what the engine made of it. Promises see it before it is committed."""

    run: Run
    event: Event
    repeated: bool
    change: Change

    def of(self, kind):
        return [effect for effect in self.change.effects if isinstance(effect, kind)]


class World:
    kind = "plain"
    roughness = 1  # how often, beside other worlds, things go wrong

    def __init__(self, seed, judge):
        self.chance = random.Random(seed)
        self.now = 1_000_000
        self.runs = {}
        self.open = []  # the attempts with no fate yet
        self.awaited = []  # those given up, whose workers may yet report
        self.inbox = []
        self.delivered = []
        self.keys = {}  # each idempotency key's step and input
        self.seen = Counter()  # the situations that came up
        self.story = []
        self._judge = judge
        first = self.first_run()
        self.plan = first.plan
        self.records = Records(self.manifests.__getitem__, self.stored)
        self.admit(first)

    def first_run(self):
        self.manifests = random_family(self.chance)
        given = {"flag": self.chance.random() < 0.8, "value": PLANTED}
        return Run(self.manifests["w"].plan, RunState("r0", Origin("w", "w", "key"), given), "r0")

    def describe(self):
        plans = ((name, manifest.plan) for name, manifest in self.manifests.items())
        steps = ((name, step) for name, plan in plans for step in plan.steps.values())
        return [f"  {name}: {brief(step, 'output_schema')}" for name, step in steps]

    def success(self, attempt):
        """Half of the steps give another output each time, and a few miss their schema."""
        chance, step = self.chance, attempt.dispatch.step
        output = {"flag": True, "value": PLANTED}
        if int(step.id[1:]) % 2:
            output = {"flag": chance.random() < 0.8, "value": f"{PLANTED} {attempt}"}
        if chance.random() < 0.03:
            output = PLANTED
        approved = is_human(step) and chance.random() < 0.75
        return Outcome("succeeded", dump(output), stderr=PLANTED, approved=approved)

    def admit(self, run):
        state = run.state
        run.stored = {"origin": records.encode(state.origin), "input": dump(state.input)}
        run.stored |= records.inheritance(state)
        # Whether a person's answer still stands is for wfq to say.
        for name in run.inherited.keys() - state.carried.keys():
            if is_human(run.plan.steps[step_of(name)]):
                del run.inherited[name]
        self.runs[run.id] = run
        self.inbox.append(Admitted(run.id))

    def stored(self, run_id):
        run = self.runs[run_id]
        late = {
            each.dispatch.attempt.instance: LateReport(
                each.report.status, "worker", 0, "", json.loads(each.report.output or "null")
            )
            for each in run.every_attempt()
            if each.late
        }
        return StoredRun(records.decode_run(run.id, run.stored), late)

    def report(self, attempt, outcome):
        attempt.report = outcome
        told = {name: getattr(outcome, name) for name in ("output", "error", "stderr")}
        self.end(attempt, outcome.status, **told, **details_of(outcome))

    def live(self):
        return [run for run in self.runs.values() if not run.lines]

    def end(self, attempt, fate, **told):
        attempt.fate = fate
        self.open.remove(attempt)
        worker = None if attempt.claimed_at is None else "worker"
        when = (attempt.claimed_at, self.now)
        self.inbox.append(AttemptEnded(*attempt.dispatch.attempt, fate, worker, *when, **told))

    def give_up(self, attempt, fate):
        step = attempt.dispatch.step
        self.awaited += [attempt] * ((fate == "cut" or not step.safe) and not is_human(step))
        self.end(attempt, fate)

    def deliver(self, event, repeated=False):
        run = self.runs[event.run]
        if not (repeated or run.lines):
            self._note_hearing(run, event)
        change = rules.advance(run.plan, run.state, event, self.now)
        self.commit(Turn(run, event, repeated, change))
        self.delivered += [] if repeated else [event]

    def commit(self, turn):
        run, change = turn.run, turn.change
        self.story += [f"      {_told(effect)}" for effect in change.effects]
        self._judge(self, turn)
        if not (run.lines or (turn.repeated and isinstance(turn.event, AttemptEnded))):
            run.history.append(json.loads(dump(entry_of(run.state, turn.event, change, self.now))))
        change.apply_to(run.state)
        run.stored["progress"] = records.encode(change.progress)
        run.stored |= {records.STEP + n: records.encode(s) for n, s in change.steps.items()}
        for effect in change.effects:
            self._carry_out(run, change, effect)

    def _note_hearing(self, run, event):
        match event:
            case AttemptEnded():
                run.attempts[event.instance][event.number - 1].heard_at = self.now
            case StopRequested():
                run.cut_short = run.cut_short or "stopped"
            case TimerFired() if event.timer == DEADLINE:
                run.cut_short = run.cut_short or "timed_out"

    def _start_child(self, parent, change, dispatch):
        name, earlier = dispatch.attempt.instance, parent.attempts[dispatch.attempt.instance]
        state = child_of(self.records, parent.state, change, dispatch)
        if earlier:
            child = earlier[-1].child.successor()
            child.bar_unsafe_steps(earlier[-1].child)
            self.seen["child retried"] += 1
        elif child := parent.heirs.get(name):
            self.seen["child continued"] += 1
        else:
            child = Run(self.manifests[dispatch.step.work.workflow].plan, None, state.id)
        child.state = state
        child.waiter = Attempt(dispatch, self.now, claimed_at=self.now, child=child)
        self.open.append(child.waiter)
        earlier.append(child.waiter)
        self.admit(child)

    def _carry_out(self, run, change, effect):
        match effect:
            case Dispatch() if is_call(effect.step):
                self._start_child(run, change, effect)
            case Dispatch():
                self.open.append(Attempt(effect, self.now))
                run.attempts[effect.attempt.instance].append(self.open[-1])
            case Cancel():
                attempt = run.attempts[effect.attempt.instance][effect.attempt.number - 1]
                if attempt.child:
                    stops = not attempt.fate and effect.even_if_claimed
                    self.inbox += [StopRequested(attempt.child.id)] * stops
                elif not attempt.fate and attempt.claimed_at is None:
                    self.end(attempt, "withdrawn")
                elif not attempt.fate and effect.even_if_claimed:
                    self.give_up(attempt, "cut")
            case SetTimer():
                run.timers[effect.timer] = effect.at
            case ClearTimer():
                run.timers.pop(effect.timer, None)
            case Alert():
                run.alerts.append(effect)
                self.seen[f"alert {effect.kind}"] += 1
            case Finish():
                run.lines.append(effect.line)
                self.seen[f"run {effect.line['status']}"] += 1
                if run.waiter:
                    self.report(run.waiter, effect.outcome)
            case _:
                raise NotImplementedError(f"Teach the simulation to carry out {effect}.")


def _told(effect):
    if isinstance(effect, Dispatch):
        return f"Dispatch({effect.attempt}, {effect.input.decode()})"
    if isinstance(effect, Finish):
        steps = {name: step["status"] for name, step in effect.line["steps"].items()}
        return f"Finish({effect.line['status']}, {steps})"
    return repr(effect)


def brief(thing, *left_out):
    """An event or a step, without the fields that are at their defaults."""
    if not getattr(getattr(thing, "__dataclass_params__", None), "frozen", False):
        return str(thing)
    shown = [
        f"{field.name}={getattr(thing, field.name)!r}"
        for field in fields(thing)
        if getattr(thing, field.name) != field.default and field.name not in left_out
    ]
    return f"{type(thing).__name__}({', '.join(shown)})"
