"""SIMULATION_SEEDS=7 replays one seed, and SIMULATION_SEEDS=0-100000 makes a long run."""

import os
import uuid
from collections import Counter
from dataclasses import replace

import pytest

from tests.simulation.flows import broken_rules
from tests.simulation.flows.promises import TESTS
from tests.simulation.simulate import WORLDS, Breach, moves_in, simulate
from wfq.engine import (
    attempts,
    children,
    gates,
    graph,
    joins,
    playback,
    remains,
    replay,
    resuming,
    rules,
    starting,
)
from wfq.engine.turn import Turn

_USUAL = {"plain": "0-399", "flows": "0-199"}
_ENDINGS = [f"run {end}" for end in ("succeeded", "failed", "abandoned", "timed_out", "stopped")]
SITUATIONS = {
    "plain": [
        *("approved step", "decision asked for", "step reused", "fifth loss"),
        *("child retried", "child continued", "decision asked for in a child"),
    ],
    "flows": [
        *("empty list", "item not picked", "item staggered", "max_parallel reached"),
        *("fanned-out human", "fanned-out wait", "wait for a duration", "wait until"),
        *(f"join {join} past a gap" for join in ("all", "any", "always")),
        *("join always in a halted run", "join barred by an unknown outcome"),
        *("default for a step", "failure tolerated", *(f"when {test}" for test in TESTS)),
        *("loop capped", "loop granted more", "inner loop sent back again"),
        *("refused: missing-human-gate", "effect refused", "effect approved anew"),
        *("effect approved in a later iteration", "effect approved item by item", "undo approved"),
        *("item undone", "iteration undone", "undo after a dependant's", "undo failed"),
        *("item reused", "iteration reused", "undone step done again"),
        *("decision asked for an item", "decision asked for an undo"),
    ],
}


@pytest.mark.timeout(0)
@pytest.mark.parametrize("kind", WORLDS)
def test_every_promise_holds_after_every_event(kind):
    first, _, last = os.environ.get("SIMULATION_SEEDS", _USUAL[kind]).partition("-")
    seen = Counter()
    for seed in range(int(first), int(last or first) + 1):
        seen += simulate(seed, kind)
    if "SIMULATION_SEEDS" not in os.environ:
        due = {*SITUATIONS[kind], *_ENDINGS, *(move.make.__name__ for move in moves_in(kind))}
        assert due - seen.keys() == set(), "these never came up, so nothing tested them"


@pytest.mark.parametrize("kind", WORLDS)
def test_a_seed_always_plays_out_alike(kind):
    once, again = ([simulate(seed, kind) for seed in range(5)] for _ in range(2))
    assert once == again


def repeat_an_unknown_step(sound, turn, instance, cause):
    starting.dispatch(turn, instance)


def take_any_attempts_report(sound, turn, event):
    sound(turn, replace(event, number=turn.peek(event.instance).attempts))


def forget_that_it_ended(sound, plan, run, event, now):
    return sound(plan, replace(run, progress=replace(run.progress, finished_at=None)), event, now)


def quote_the_value(sound, turn, instance, error, detail=""):
    sound(turn, instance, detail or error)


def skip_the_delay(sound, turn, instance, step, error):
    sound(turn, instance, replace(step, retry_delay_ms=0), error)


def forget_unknown_outcomes(sound, old):
    return sound(old)[0], []


def forget_outputs(sound, old):
    carried, unknown = sound(old)
    return {name: each for name, each in carried.items() if name != "s0"}, unknown


def key_by_run(sound, run, *rest):
    return sound(replace(run, origin=replace(run.origin, first_key=None)), *rest)


def retry_any_child(sound, turn):
    outcome = sound(turn)
    return replace(outcome, permanent=bool(outcome.child_end and outcome.child_end["unknown"]))


def forget_a_childs_alert(sound, turn):
    outcome = sound(turn)
    return replace(outcome, child_end=outcome.child_end and outcome.child_end | {"alerted": False})


def forget_a_childs_work(sound, *arguments):
    found = sound(*arguments)
    return replace(found, run=replace(found.run, carried={}))


def forget_an_approval(sound, entry, run):
    return sound(entry | {"details": entry.get("details", {}) | {"approved": False}}, run)


def ignore(detail):
    return lambda sound, turn, event: sound(turn, replace(event, **detail))


BROKEN_RULES = [
    ("an_unsafe_step_starts_once", children, "outcome_of", retry_any_child),
    ("a_childs_failure_is_reported_once", children, "outcome_of", forget_a_childs_alert),
    ("a_finished_step_is_not_run_again", resuming, "_resume_child", forget_a_childs_work),
    ("an_attempt_follows_a_failure_that_allows_it", attempts, "settle", ignore({"wait_ms": 0})),
    ("an_attempt_follows_a_failure_that_allows_it", attempts, "settle", ignore({"permanent": 0})),
    ("an_unsafe_step_starts_once", attempts, "_fail_unknown", repeat_an_unknown_step),
    ("a_repeated_event_changes_nothing", rules, "_settle", take_any_attempts_report),
    ("a_run_has_one_line_and_nothing_follows_it", rules, "advance", forget_that_it_ended),
    ("values_stay_private", graph, "fail", quote_the_value),
    ("an_attempt_follows_a_failure_that_allows_it", attempts, "_retry_or_fail", skip_the_delay),
    ("a_gated_step_waits_for_approval", gates, "lack_of_approval", lambda *_: None),
    ("a_step_follows_its_needs_and_gets_their_outputs", joins, "passes", lambda *_: True),
    ("a_failure_raises_an_alert", Turn, "alert", lambda *_: None),
    ("no_run_is_stuck", rules, "_fire", lambda *_: None),
    ("a_step_and_its_input_have_one_idempotency_key", uuid, "uuid5", lambda *_: uuid.uuid4()),
    ("a_step_and_its_input_have_one_idempotency_key", starting, "idempotency_key", key_by_run),
    ("a_finished_step_is_not_run_again", remains, "outputs_of", forget_outputs),
    ("an_unknown_outcome_waits_for_a_person", remains, "outputs_of", forget_unknown_outcomes),
    ("its_history_rebuilds_a_run", replay, "event_of", forget_an_approval),
    ("a_run_is_the_same_under_its_own_definition", playback, "event_of", forget_an_approval),
]


@pytest.mark.parametrize(
    ("kind", "row"),
    [
        pytest.param(kind, row, id=f"{kind}-{row[0]}-{row[3].__name__}")
        for kind, rows in (("plain", BROKEN_RULES), ("flows", broken_rules.BROKEN_RULES))
        for row in rows
    ],
)
def test_a_rule_that_is_broken_on_purpose_is_caught(monkeypatch, kind, row):
    promise, owner, name, broken = row
    sound = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: broken(sound, *arguments))
    for seed in range(1000):
        try:
            simulate(seed, kind)
        except Breach as breach:
            if breach.promise == promise:
                account = str(breach)
                break
    else:
        pytest.fail(f"No seed broke {promise}.")
    assert f"SIMULATION_SEEDS={seed} " in account
    with pytest.raises(Breach, match=promise):
        simulate(seed, kind)
