"""All that can happen next. A move is a weight, what it can happen to just now, and a function."""

from dataclasses import dataclass
from typing import Any

from tests.simulation.plans import PLANTED, is_wait
from tests.simulation.world import Turn
from wfq.engine import rules
from wfq.ledger import records
from wfq.model.events import StopRequested, TimerFired
from wfq.model.outcome import Outcome


@dataclass(frozen=True)
class Move:
    weight: float
    subjects: Any
    make: Any
    owed: bool  # the fleet is bound to make it in the end, so a run that waits for it is not stuck


MOVES = []


def move(weight, subjects, owed=False):
    def register(make):
        MOVES.append(Move(weight, subjects, make, owed))
        return make

    return register


def _pending(world):
    return [each for each in world.open if each.claimed_at is None]


def _claimed(world):
    return [each for each in world.open if each.claimed_at is not None and not each.child]


def _timers(world):
    return [TimerFired(run.id, timer) for run in world.runs.values() for timer in run.timers]


@move(20, lambda world: world.inbox[:1], owed=True)
def deliver(world, event):
    world.inbox.remove(event)
    world.deliver(event)


@move(10, lambda world: world.inbox[1:])
def deliver_out_of_order(world, event):
    deliver(world, event)


@move(3, lambda world: world.delivered)
def deliver_again(world, event):
    world.deliver(event, repeated=True)


@move(3, lambda world: world.inbox)
def lose_the_commit(world, event):
    """The coordinator takes the event and dies. The next one has only what was stored."""
    run = world.runs[event.run]
    lost = rules.advance(run.plan, run.state, event, world.now)
    stored = records.decode_run(run.id, run.stored)
    assert stored == run.state, "the engine changed its argument, or the store lacks something"
    assert rules.advance(run.plan, stored, event, world.now) == lost, "the engine is not pure"
    run.state = stored


@move(15, lambda world: [a for a in _pending(world) if not is_wait(a.dispatch.step)], owed=True)
def claim(world, attempt):
    attempt.claimed_at = world.now


@move(1, lambda world: [each for each in _pending(world) if each.dispatch.max_wait_ms is not None])
def pass_max_wait(world, attempt):
    world.now = max(world.now, attempt.dispatched_at + attempt.dispatch.max_wait_ms)
    world.end(attempt, "expired")


@move(12, _claimed, owed=True)
def succeed(world, attempt):
    world.report(attempt, world.success(attempt))


@move(2, _claimed)
def fail(world, attempt):
    world.report(attempt, Outcome("failed", error="exited with status 1", stderr=PLANTED))


@move(0.7, _claimed)
def fail_for_good(world, attempt):
    world.report(attempt, Outcome("failed", error="it was refused", permanent=True))


@move(1.5, _claimed)
def defer(world, attempt):
    wait = world.chance.choice([0, 70])
    world.report(attempt, Outcome("deferred", error="it is too soon", wait_ms=wait))


@move(0.7, _claimed)
def time_out(world, attempt):
    world.report(attempt, Outcome("timed_out", stderr=PLANTED))


@move(2, _claimed)
def lose_the_worker(world, attempt):
    """Or only its report, or its lease: the store cannot tell."""
    world.give_up(attempt, "lost")
    run, instance, _ = attempt.dispatch.attempt
    world.seen["fifth loss"] += [a.fate for a in world.runs[run].attempts[instance]] == ["lost"] * 5


@move(3, lambda world: world.awaited)
def report_late(world, attempt):
    outcomes = [world.success(attempt), Outcome("failed"), Outcome("timed_out")]
    [attempt.report] = world.chance.choices(outcomes, [3, 1, 1])
    attempt.late = True
    world.awaited.remove(attempt)


@move(4, lambda world: [e for e in _timers(world) if e.timer != "deadline"], owed=True)
def fire_a_timer(world, event):
    world.now = max(world.now, world.runs[event.run].timers.pop(event.timer))
    world.inbox.append(event)


@move(0.5, lambda world: [event for event in _timers(world) if event.timer == "deadline"])
def pass_the_deadline(world, event):
    fire_a_timer(world, event)


@move(0.3, lambda world: [run.id for run in world.live()])
def stop(world, run_id):
    world.inbox.append(StopRequested(run_id))


@move(0.05, lambda world: [run.id for run in world.live()])
def break_off(world, run_id):
    run = world.runs[run_id]
    run.broken_off, run.planless = True, world.chance.choice([False, True])
    change = rules.break_off(None if run.planless else run.plan, run.state, "a fault", world.now)
    world.commit(Turn(run, TimerFired(run_id, "any"), False, change))
