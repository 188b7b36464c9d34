"""Plans written in Python, and a run that is fed its events by hand."""

import json

from wfq.engine.rules import advance
from wfq.model.effects import Alert, Dispatch, Finish, SetTimer
from wfq.model.events import Admitted, AttemptEnded, TimerFired
from wfq.model.kinds.command import Command
from wfq.model.kinds.human import Human
from wfq.model.plan import Plan, Step
from wfq.model.runs import Origin, RunState

NO = {"output": {"approved": False}}
YES = {"output": {"approved": True}, "approved": True}


def human(name, *needs, **fields):
    return Step(name, Human("May it go?"), needs, **fields)


def pay(*needs, approvers=("review",), name="pay", **fields):
    return step(name, *needs, gated_effects=("money",), approvers=approvers, safe=False, **fields)


def step(name, *needs, **fields):
    return Step(name, Command(("true",)), needs, **{"safe": True, **fields})


def ref(path):
    return {"$ref": path}


class Driver:
    """Feeds one run its events, and keeps the effects."""

    def __init__(self, *steps, input=None, origin=None, start=True, **fields):
        fields["has_result"] = "result" in fields
        self.plan = Plan("w", {each.id: each for each in steps}, **fields)
        origin = origin or Origin("w", "bundle", "key")
        self.run = RunState("r", origin, {} if input is None else input)
        self.now = 1000
        self.effects = []
        if start:
            self.feed(Admitted("r"))

    def feed(self, event):
        change = advance(self.plan, self.run, event, self.now)
        change.apply_to(self.run)
        self.effects += change.effects
        return change

    def end(self, name, fate="succeeded", output=None, **more):
        number, data = self.run.steps[name].attempts, json.dumps(output).encode()
        return self.feed(AttemptEnded("r", name, number, fate, "w1", 1, 2, data, **more))

    def fire(self):
        timer = self.of(SetTimer)[-1]
        self.now = timer.at
        self.feed(TimerFired("r", timer.timer))

    def of(self, kind):
        return [effect for effect in self.effects if isinstance(effect, kind)]

    @property
    def started(self):
        return [dispatch.step.id for dispatch in self.of(Dispatch)]

    @property
    def line(self):
        [finish] = self.of(Finish)
        return finish.line

    @property
    def statuses(self):
        return {name: each["status"] for name, each in self.line["steps"].items()}

    @property
    def out(self):
        """The instances that have been dispatched, and have not ended."""
        return [name for name, state in self.run.steps.items() if state.status == "dispatched"]

    @property
    def inputs(self):
        return {each.attempt.instance: json.loads(each.input) for each in self.of(Dispatch)}

    @property
    def keys(self):
        return {each.attempt.instance: each.idempotency_key for each in self.of(Dispatch)}

    @property
    def alerts(self):
        return [alert.kind for alert in self.of(Alert)]
