"""Playing a recorded run through another plan, with the recorded answers in place of its steps.

Events come in their recorded order, so the same plan gives the same run. An answer for an instance
that the other plan has not reached yet is put by for it. An attempt with no recorded answer stays
out, and nothing is made up for it.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace

from wfq.engine import rules
from wfq.engine.replay import as_admitted
from wfq.model.effects import Cancel, ClearTimer, Dispatch, SetTimer
from wfq.model.events import AttemptEnded, Event, TimerFired
from wfq.model.history import Entry, event_of
from wfq.model.plan import Plan
from wfq.model.runs import DEADLINE, RunState


def play(old: Plan, plan: Plan, stored: RunState, history: Sequence[Entry]) -> RunState:
    """The run as far as the record can take it."""
    player = _Player(plan, as_admitted(stored, history))
    for entry in history:
        event = event_of(entry, stored)
        if plan.deadline_ms != old.deadline_ms:
            player.keep_deadline(entry["at"])
            if event == TimerFired(stored.id, DEADLINE):
                continue
        player.now = max(player.now, entry["at"])
        if cause := entry.get("broke_off"):  # Like a stop, it was not the definition's doing.
            cause = cause.removeprefix(rules.BROKEN_OFF)
            rules.break_off(plan, player.run, cause, player.now).apply_to(player.run)
        elif isinstance(event, AttemptEnded):
            player.answer(_under_timeout(event, old, plan))
        elif event is not None:
            player.take(event)
    player.play_out()
    return player.run


def _under_timeout(event: AttemptEnded, old: Plan, plan: Plan) -> AttemptEnded:
    before, step = old.step_at(event.instance), plan.step_at(event.instance)
    took = (event.ended_at or 0) - event.claimed_at if event.worker and event.claimed_at else 0
    if before and step and step.timeout_ms < min(before.timeout_ms, took):
        return replace(event, fate="timed_out")
    return event


class _Player:
    def __init__(self, plan: Plan, run: RunState) -> None:
        self.run = run
        self.now = 0
        self._plan = plan
        self._answers: dict[str, deque[AttemptEnded]] = defaultdict(deque)
        self._out: dict[str, int] = {}  # each unanswered attempt's number
        self._cancelled: set[str] = set()
        self._timers: dict[str, int] = {}

    def answer(self, event: AttemptEnded) -> None:
        self._answers[event.instance].append(event)
        if ready := self._answer_for(event.instance):
            self.take(ready)

    def take(self, event: Event) -> None:
        events = deque([event])
        while events:
            if isinstance(event := events.popleft(), TimerFired):
                self._timers.pop(event.timer, None)
            change = rules.advance(self._plan, self.run, event, self.now)
            change.apply_to(self.run)
            for effect in change.effects:
                match effect:
                    case Dispatch(attempt):
                        self._out[attempt.instance] = attempt.number
                        events += filter(None, [self._answer_for(attempt.instance)])
                    case Cancel(attempt):
                        self._cancelled.add(attempt.instance)
                    case SetTimer(timer, at):
                        self._timers[timer] = at
                    case ClearTimer(timer):
                        self._timers.pop(timer, None)

    def keep_deadline(self, until: int) -> None:
        if (deadline := self._timers.get(DEADLINE)) is not None and deadline <= until:
            self.now = max(self.now, deadline)
            self.take(TimerFired(self.run.id, DEADLINE))

    def play_out(self) -> None:
        """Past the record's end, time jumps, and an attempt that is out holds up no other step."""
        if self.run.progress.finished_at is not None:
            return
        self._plan = replace(self._plan, concurrency=len(self._plan.steps))
        self.take(TimerFired(self.run.id, ""))
        while self.run.progress.finished_at is None:
            timers = sorted((at, name) for name, at in self._timers.items() if name != DEADLINE)
            withdrawn = [name for name in self._out if name in self._cancelled]
            for name in withdrawn:
                self.take(AttemptEnded(self.run.id, name, self._out.pop(name), "withdrawn"))
            for at, name in () if withdrawn else timers:
                self.now = max(self.now, at)
                self.take(TimerFired(self.run.id, name))
            if not (withdrawn or timers):
                return

    def _answer_for(self, instance: str) -> AttemptEnded | None:
        answers = self._answers[instance]
        if instance not in self._out or not answers:
            return None
        if answers[0].fate in ("withdrawn", "cut") and instance not in self._cancelled:
            return None  # The recorded run cut it short, and this one does not.
        return replace(answers.popleft(), number=self._out.pop(instance))
