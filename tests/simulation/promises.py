"""What must hold after every event. Each promise is named for it, and judges by `truth` alone."""

import json

from tests.simulation.plans import PLANTED, is_call
from tests.simulation.truth import ABSENT
from wfq.model.effects import Alert, Cancel, Dispatch, Finish
from wfq.model.events import TimerFired
from wfq.model.values import digest

PROMISES = {}
_MOST_LOSSES = 5


def only_in(kind):
    """For a promise or a move that one kind of world has, and not the other."""

    def mark(rule):
        rule.world = kind
        return rule

    return mark


in_plain = only_in("plain")


def at_every_event(promise):
    PROMISES[promise] = lambda turn: [(turn,)]
    return promise


def at_dispatch(promise):
    PROMISES[promise] = lambda turn: [(turn.run, dispatch) for dispatch in turn.of(Dispatch)]
    return promise


def at_the_end(promise):
    PROMISES[promise] = lambda turn: [(turn.run, finish.line) for finish in turn.of(Finish)]
    return promise


@at_every_event
def a_run_has_one_line_and_nothing_follows_it(world, turn):
    assert len(turn.of(Finish)) <= 1
    if turn.run.lines:
        assert not turn.change.effects
        assert not turn.change.steps


@at_every_event
def a_repeated_event_changes_nothing(world, turn):
    # An earlier timer may do for a later one of its name that is due.
    if turn.repeated and not (isinstance(turn.event, TimerFired) and _is_due(world, turn)):
        state = turn.run.state
        assert turn.change.effects == turn.of(Cancel)
        assert (turn.change.progress, state.steps | turn.change.steps) == (
            state.progress,
            state.steps,
        )


@in_plain
@at_every_event
def concurrency_bounds_the_attempts(world, turn):
    out = [attempt for attempt in turn.run.every_attempt() if not attempt.heard]
    assert len(out) + len(turn.of(Dispatch)) <= turn.run.plan.concurrency


@at_every_event
def values_stay_private(world, turn):
    assert PLANTED not in repr([finish.line for finish in turn.of(Finish)] + turn.of(Alert))
    if turn.run.plan.confidential:
        assert not any(state.stderr for state in turn.change.steps.values())


@at_every_event
def a_failure_raises_an_alert(world, turn):
    for finish in turn.of(Finish):
        earlier = [alert for run in turn.run.family() for alert in run.alerts]
        kinds = {alert.kind for alert in earlier + turn.of(Alert)} - {"approval_needed"}
        assert kinds or turn.run.waiter or finish.line["status"] in ("succeeded", "stopped")
        if any(step.get("outcome_unknown") for step in finish.line["steps"].values()):
            assert kinds & {"outcome_unknown", "engine_error"}


@at_every_event
def a_childs_failure_is_reported_once(world, turn):
    if any(alert.kind == "run_failed" for alert in turn.of(Alert)):
        assert not turn.run.waiter
        last = (attempts[-1].child for attempts in turn.run.attempts.values())
        failed = (child for child in last if child and child.lines[0]["status"] != "succeeded")
        assert not any(a.kind == "outcome_unknown" for child in failed for a in child.alerts)


@at_dispatch
def an_unsafe_step_starts_once(world, run, dispatch):
    """A child answers for its own steps."""
    name, step = dispatch.attempt.instance, dispatch.step
    assert step.safe or is_call(step) or not (run.attempts.get(name) or name in run.barred)


@at_dispatch
def an_attempt_follows_a_failure_that_allows_it(world, run, dispatch):
    step, earlier = dispatch.step, run.attempts.get(dispatch.attempt.instance, [])
    assert dispatch.attempt.number == len(earlier) + 1
    if earlier:
        assert may_go_on(step, earlier)
        failures = sum(attempt.fate not in ("lost", "deferred") for attempt in earlier)
        delay = 0 if earlier[-1].fate == "lost" else step.retry_delay_ms
        if earlier[-1].fate == "deferred":
            delay = earlier[-1].report.wait_ms
        elif delay and step.retry_backoff == "exponential":
            delay = min(delay * 2 ** (failures - 1), step.retry_delay_max_ms or float("inf"))
        assert world.now >= earlier[-1].heard_at + delay


@in_plain
@at_dispatch
def a_step_follows_its_needs_and_gets_their_outputs(world, run, dispatch):
    assert run.is_wanted(dispatch.step)
    assert json.loads(dispatch.input) == run.input_of(dispatch.step)


@in_plain
@at_dispatch
def a_gated_step_waits_for_approval(world, run, dispatch):
    assert run.is_approved(dispatch.step)
    world.seen["approved step"] += bool(dispatch.step.approvers)


@in_plain
@at_dispatch
def a_step_and_its_input_have_one_idempotency_key(world, run, dispatch):
    caller = run.waiter and run.waiter.dispatch.idempotency_key
    owner, key = (caller, dispatch.attempt.instance, dispatch.input), dispatch.idempotency_key
    assert world.keys.setdefault(owner, key) == key
    assert world.keys.setdefault(key, owner) == owner


@in_plain
@at_dispatch
def nothing_starts_in_a_run_that_is_ending(world, run, dispatch):
    assert not run.cut_short
    if dispatch.attempt.number == 1:
        steps = run.plan.steps.values()
        assert not any(step.on_error == "stop" and _is_spent(run, step) for step in steps)


@at_the_end
def a_run_ends_only_with_no_attempt_out(world, run, line):
    assert run.broken_off or all(attempt.heard for attempt in run.every_attempt())


@in_plain
@at_the_end
def the_line_tells_what_happened(world, run, line):
    assert run.broken_off or line["steps"].keys() == run.plan.steps.keys()
    for name, shown in line["steps"].items():
        step, attempts = run.plan.steps[name], run.attempts.get(name, [])
        if shown["status"] == "succeeded" or (attempts and run.done(name)):
            assert run.done(name), name
            assert shown.get("output_digest") == digest(run.done(name).output), name
        if not run.broken_off:
            began = [attempt for attempt in attempts if attempt.claimed_at is not None]
            told = ("succeeded", "failed", "deferred")
            unknown = not step.safe and any(a.fate not in told for a in began)
            if began and (child := began[-1].child):
                assert shown["child_run_id"] == child.id
                unknown = any("outcome_unknown" in s for s in child.lines[0]["steps"].values())
            assert (shown["attempts"], "outcome_unknown" in shown) == (len(began), unknown), name


@in_plain
@at_the_end
def a_step_fails_or_is_skipped_only_with_a_cause(world, run, line):
    if run.broken_off:
        return
    statuses = {name: shown["status"] for name, shown in line["steps"].items()}
    failed = [step for step in run.plan.steps.values() if statuses[step.id] == "failed"]
    halted = run.cut_short or any(step.on_error == "stop" for step in failed)
    for name, step in run.plan.steps.items():
        if statuses[name] == "failed":
            cut_off = run.cut_short and run.attempts.get(name)
            assert cut_off or _is_spent(run, step) or _cannot_start(run, step), name
        elif statuses[name] != "succeeded":
            assert statuses[name] == "skipped", name
            assert halted or not (run.is_wanted(step) or _cannot_start(run, step)), name


@in_plain
@at_the_end
def the_status_is_the_worst_that_happened(world, run, line):
    lost = any(a.heard == "lost" and not a.dispatch.step.safe for a in run.every_attempt())
    children = (attempt.child for attempt in run.every_attempt() if attempt.child and attempt.heard)
    lost |= any(child.lines[0]["status"] == "abandoned" for child in children)
    failed = run.broken_off or any(step["status"] == "failed" for step in line["steps"].values())
    worst = run.cut_short or ("abandoned" if lost else "failed" if failed else "succeeded")
    assert line["status"] == worst


def _is_due(world, turn):
    at = turn.run.timers.get(turn.event.timer)
    return turn.event in world.inbox or (at is not None and at <= world.now)


def may_go_on(step, attempts):
    fates = [attempt.heard for attempt in attempts]
    if fates[-1] == "lost":
        return step.safe and fates.count("lost") < _MOST_LOSSES
    if fates[-1] == "deferred":
        return step.safe
    last = attempts[-1]
    if (last.report and last.report.permanent) or (
        last.child and last.child.cut_short == "stopped"
    ):
        return False
    retried = fates[-1] == "failed" or (fates[-1] == "timed_out" and step.retry_on_timeout)
    return retried and len(fates) - fates.count("lost") - fates.count("deferred") <= step.retries


def _is_spent(run, step):
    """Its attempts have come to nothing, and it has no more."""
    attempts = run.attempts.get(step.id)
    if not attempts or attempts[-1].heard in (None, "withdrawn") or run.done(step.id):
        return False
    return not may_go_on(step, attempts)


def _cannot_start(run, step):
    if run.attempts.get(step.id) or run.done(step.id) or not all(map(run.done, step.needs)):
        return False
    if step.when and run.value(step.when.ref) is ABSENT:
        return True
    changed = step.gated_effects and step.id in run.inherited
    return run.is_wanted(step) and (
        changed or not run.is_approved(step) or ABSENT in run.input_of(step)
    )
