"""Moves a family by the engine's rules.

Nothing here does I/O or reads a clock. The engine's effects become state: an attempt to start, one
to cut off, a notice to give. So any process may move a family, and a driver catches up with it.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import asdict

from wfq.engine import rules
from wfq.local.family import Family
from wfq.local.loose_ends import Attempt, ending_of, opening_of
from wfq.model import effects
from wfq.model.effects import Change, Dispatch
from wfq.model.events import Admitted, AttemptEnded, Event, StopRequested, TimerFired
from wfq.model.kinds.human import Human
from wfq.model.kinds.wait import Wait, event_of, key_in, topic_of
from wfq.model.kinds.workflow import Child
from wfq.model.runs import AttemptId, RunState
from wfq.model.stored_runs import StoredRun


def catch_up(family: Family, now: int) -> None:
    """Fire what is due, earliest first."""
    while due := sorted((d for d in family.deadlines() if d[0] <= now), key=lambda each: each[0]):
        for at, event in due:
            if isinstance(event, TimerFired):
                if family.timers.get(name := f"{event.run} {event.timer}") != at:
                    continue  # An earlier one has cleared it.
                del family.timers[name]
            take(family, event, now)


def take(family: Family, event: Event, now: int) -> None:
    """An event that is repeated or out of date changes nothing."""
    events = deque([event])
    while events:
        event = events.popleft()
        if isinstance(event, AttemptEnded):
            family.attempts.pop(str(AttemptId(event.run, event.instance, event.number)), None)
        if (run := family.runs.get(event.run)) is None:
            continue
        plan = family.plan_of(run.id)
        try:
            change = rules.advance(plan, run, event, now)
        except Exception as error:  # Its message may quote a value.
            change = rules.break_off(plan, run, f"the engine raised {type(error).__name__}", now)
        events += _carry_out(family, run, change, now)


def _carry_out(family: Family, run: RunState, change: Change, now: int) -> Iterator[Event]:
    change.apply_to(run)
    for effect in change.effects:
        match effect:
            case Dispatch():
                yield from _open(family, run, change, effect, now)
            case effects.Cancel(attempt, even_if_claimed) if str(attempt) in family.attempts:
                yield from _cancel(family, family.attempts[str(attempt)], even_if_claimed)
            case effects.SetTimer(timer, at):
                family.timers[f"{run.id} {timer}"] = at
            case effects.ClearTimer(timer):
                family.timers.pop(f"{run.id} {timer}", None)
            case effects.Alert("approval_needed"):  # A decision goes through the root.
                family.notify("alert", asdict(effect) | {"run_id": family.root})
            case effects.Alert():
                family.notify("alert", asdict(effect))
            case effects.Finish():
                yield from _finish(family, run, effect, now)
    opened = (family.attempts[str(e.attempt)] for e in change.effects if isinstance(e, Dispatch))
    if topics := sorted({attempt.topic for attempt in opened if attempt.topic}):
        family.notify("topics", topics)  # An event may have come early.


def _open(
    family: Family, run: RunState, change: Change, dispatch: Dispatch, now: int
) -> Iterator[Event]:
    work, key = dispatch.step.work, dispatch.idempotency_key
    attempt = Attempt(*dispatch.attempt, dispatch.input.decode(), key, "ready", now)
    family.attempts[str(attempt.id)] = attempt
    if family.stubbed and family.stubbed(family.path_of(run.id, attempt.instance), dispatch.input):
        return
    if isinstance(work, Human | Wait) and dispatch.max_wait_ms is not None:
        attempt.expires_at = now + dispatch.max_wait_ms
    if isinstance(work, Human):
        attempt.stage = "asked"
        family.notify("question", str(attempt.id))
    elif event := event_of(work):
        attempt.stage, attempt.topic = "listening", topic_of(event, key_in(dispatch.input))
    elif isinstance(work, Child):
        child = _child_of(family, run, change, dispatch)
        attempt.stage, attempt.child = "child", child.id
        family.runs[child.id] = child
        family.notify("claim", opening_of(family.plan_of(child.id), child, now))
        yield Admitted(child.id)


def _child_of(family: Family, run: RunState, change: Change, dispatch: Dispatch) -> RunState:
    from wfq.engine.offspring import child_of  # These are slow to import.
    from wfq.engine.resuming import Records

    records = Records(family.manifests.__getitem__, lambda id: StoredRun(family.runs[id], {}))
    return child_of(records, run, change, dispatch)


def _cancel(family: Family, attempt: Attempt, even_if_claimed: bool) -> Iterator[Event]:
    if attempt.stage in ("ready", "asked", "listening"):
        yield AttemptEnded(*attempt.id, "withdrawn")
    elif even_if_claimed:
        attempt.cut = True
        if attempt.child:
            yield StopRequested(attempt.child)


def _finish(family: Family, run: RunState, finish: effects.Finish, now: int) -> Iterator[Event]:
    family.notify("line", finish.line)
    if (outcome := finish.outcome) is None:
        family.line = finish.line
        return
    if outcome.status == "succeeded":  # A further attempt goes on from any other.
        del family.runs[run.id]
    for attempt in family.at_stage("child"):
        if attempt.child == run.id:
            yield ending_of(attempt.id, outcome, attempt.since, now)
