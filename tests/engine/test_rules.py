import json
import sys

import pytest

from tests.engine.driving import Driver, ref, step
from wfq.engine.rules import break_off
from wfq.model.conditions import Condition
from wfq.model.effects import Alert, Cancel, Dispatch, Finish, SetTimer
from wfq.model.events import Admitted, StopRequested, TimerFired
from wfq.model.runs import Origin
from wfq.model.values import digest

TEXT = {"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}}


def test_a_step_starts_when_all_its_needs_have_succeeded():
    run = Driver(step("a"), step("b"), step("join", "a", "b"), concurrency=4)
    run.end("a")
    assert run.started == ["a", "b"]
    run.end("b")
    assert run.started == ["a", "b", "join"]


def test_concurrency_bounds_the_steps_in_flight():
    run = Driver(*(step(name) for name in "abcd"), concurrency=2)
    assert run.started == ["a", "b"]
    run.end("b")
    assert run.started == ["a", "b", "c"]


def test_a_step_gets_the_workflows_input_unless_it_maps_its_own():
    mapping = {"id": ref("steps.a.output.items.1.id"), "all": [ref("input"), 5]}
    run = Driver(step("a"), step("b", "a", mapping=mapping), step("c", "b"), input={"n": 1})
    run.end("a", output={"items": [{"id": 1}, {"id": {"$ref": "input"}}]})
    run.end("b")
    assert [json.loads(dispatch.input) for dispatch in run.of(Dispatch)] == [
        {"n": 1},
        {"id": {"$ref": "input"}, "all": [{"n": 1}, 5]},
        {"n": 1},
    ]


def test_trigger_fields_resolve():
    names = ("type", "occurrence_key", "run_id", "scheduled_for")
    origin = Origin("w", "bundle", "interval:x", "interval", scheduled_for=60_000)
    run = Driver(step("a", mapping=[ref(f"trigger.{name}") for name in names]), origin=origin)
    expected = ["interval", "interval:x", "r", "1970-01-01T00:01:00.000Z"]
    assert json.loads(run.of(Dispatch)[0].input) == expected


@pytest.mark.parametrize(
    "fields", [{"mapping": ref("input.absent")}, {"when": Condition("input.absent", 1)}]
)
def test_a_missing_path_fails_the_step_before_it_starts(fields):
    run = Driver(step("a", **fields))
    assert (run.started, run.line["status"]) == ([], "failed")
    assert "input has no field absent" in run.line["steps"]["a"]["error"]


@pytest.mark.parametrize(("value", "runs"), [(1, True), (1.0, True), (True, False), ("1", False)])
def test_when_compares_by_type(value, runs):
    run = Driver(step("a", when=Condition("input.flag", 1)), input={"flag": value})
    assert bool(run.started) is runs


def test_a_join_is_decided_once_and_waits_for_the_running_branch():
    never = Condition("input.go", True)
    steps = step("slow"), step("off", when=never), step("join", "slow", "off"), step("end", "join")
    run = Driver(*steps, input={"go": False}, concurrency=4)
    assert not run.of(Finish)
    run.end("slow")
    assert run.statuses == {
        "slow": "succeeded",
        "off": "skipped",
        "join": "skipped",
        "end": "skipped",
    }
    assert run.line["status"] == "succeeded"


def test_the_default_result_is_the_outputs_of_the_last_steps_that_ran():
    off = step("off", "a", when=Condition("steps.a.output", "other"))
    run = Driver(step("a"), step("b", "a"), off)
    run.end("a", output="first")
    run.end("b", output=None)
    assert run.run.progress.output == {"b": None}
    assert run.line["output_digest"] == digest({"b": None})


def test_a_result_that_needs_a_skipped_step_fails_the_run():
    run = Driver(step("a", when=Condition("input", 1)), result=ref("steps.a.output"))
    assert run.line["status"] == "failed"
    assert "step a was skipped" in run.line["error"]


def test_the_runs_input_is_checked():
    run = Driver(step("a"), input_schema=TEXT)
    assert (run.started, run.line["status"]) == ([], "failed")
    assert "text" in run.line["error"]


def test_a_steps_input_is_checked_and_not_retried():
    run = Driver(step("a", input_schema=TEXT, retries=3), input={"text": 5})
    assert run.started == []
    assert "input.text" in run.line["steps"]["a"]["error"]


def test_a_steps_output_is_checked_and_the_ledger_quotes_none_of_it():
    closed = {"type": "object", "additionalProperties": False}
    run = Driver(step("a", output_schema=closed, retries=3))
    run.end("a", output={"PLANTED": "PLANTED"})
    assert (run.started, run.line["status"]) == (["a"], "failed")
    assert "PLANTED" not in json.dumps(run.line) + run.of(Alert)[0].message
    assert "PLANTED" in run.run.steps["a"].stderr


def test_a_pattern_that_backtracks_without_end_fails_only_its_step():
    run = Driver(step("a", output_schema={"pattern": "^(a|aa)+$"}))
    run.end("a", output="a" * 200 + "!")
    assert "backtracks too long" in run.line["steps"]["a"]["error"]


def test_the_result_is_checked():
    run = Driver(step("a"), result=ref("steps.a.output"), output_schema=TEXT)
    run.end("a", output={"text": 5})
    assert (run.line["status"], run.line["output_digest"]) == ("failed", None)


def test_a_confidential_run_keeps_no_stderr():
    run = Driver(step("a", output_schema=TEXT), data_class="confidential")
    run.end("a", output=5, stderr="said")
    assert run.run.steps["a"].stderr is None


def test_retries_run_out():
    run = Driver(step("a", retries=2))
    for _ in range(3):
        run.end("a", "failed", error="exited with status 1")
    assert run.line["steps"]["a"]["attempts"] == 3
    assert [alert.kind for alert in run.of(Alert)] == ["run_failed"]


@pytest.mark.parametrize(
    ("fields", "delays"),
    [
        ({}, [100, 100, 100, 100]),
        ({"retry_backoff": "exponential"}, [100, 200, 400, 800]),
        ({"retry_backoff": "exponential", "retry_delay_max_ms": 250}, [100, 200, 250, 250]),
    ],
)
def test_retry_delays(fields, delays):
    run = Driver(step("a", retries=4, retry_delay_ms=100, **fields))
    waited = []
    for _ in delays:
        run.end("a", "failed")
        waited.append(run.of(SetTimer)[-1].at - run.now)
        run.fire()
    run.end("a")
    assert waited == delays
    assert "error" not in run.line["steps"]["a"]


def test_the_idempotency_key_follows_the_occurrence_the_step_and_its_input():
    def keys(workflow="w", key="key", input=1):
        origin = Origin(workflow, "bundle", key)
        run = Driver(step("a", retries=1), step("b"), input=input, origin=origin, concurrency=2)
        run.end("a", "failed")
        return [dispatch.idempotency_key for dispatch in run.of(Dispatch)]

    first, other_step, retried = keys()
    assert first == retried == keys()[0]
    assert len({first, other_step, keys(workflow="v")[0], keys(key="k")[0], keys(input=2)[0]}) == 5


@pytest.mark.parametrize(("retry_on_timeout", "starts"), [(False, 1), (True, 2)])
def test_a_timeout_is_retried_only_on_request(retry_on_timeout, starts):
    run = Driver(step("a", retries=1, retry_on_timeout=retry_on_timeout))
    for _ in range(starts):
        run.end("a", "timed_out")
    assert len(run.started) == starts
    assert (run.line["status"], run.line["steps"]["a"]["timed_out"]) == ("failed", True)


def test_on_error_stop_lets_running_steps_finish_and_withdraws_the_unclaimed():
    run = Driver(*(step(name) for name in ("bad", "running", "unclaimed", "later")), concurrency=3)
    run.end("bad", "failed")
    assert [cancel.even_if_claimed for cancel in run.of(Cancel)] == [False, False]
    run.end("unclaimed", "withdrawn")
    run.end("running")
    assert list(run.statuses.values()) == ["failed", "succeeded", "skipped", "skipped"]
    assert run.line["steps"]["unclaimed"]["attempts"] == 0


def test_on_error_continue_finishes_other_branches_and_still_fails():
    run = Driver(step("bad", on_error="continue"), step("after", "bad"), step("other"))
    run.end("bad", "failed")
    run.end("other")
    assert run.statuses == {"bad": "failed", "after": "skipped", "other": "succeeded"}
    assert run.line["status"] == "failed"


def test_a_lost_safe_step_uses_no_retry_and_the_fifth_loss_fails_it():
    run = Driver(step("a", retries=1))
    for _ in range(4):
        run.end("a", "lost")
    run.end("a", "failed")
    assert len(run.started) == 6
    run.end("a", "lost")
    assert "lost 5 times" in run.line["steps"]["a"]["error"]


@pytest.mark.parametrize(
    ("cause", "fate", "status"),
    [
        (None, "lost", "abandoned"),
        (None, "timed_out", "failed"),
        (StopRequested("r"), "cut", "stopped"),
        (TimerFired("r", "deadline"), "cut", "timed_out"),
    ],
)
def test_an_unsafe_step_that_may_have_run_has_an_unknown_outcome(cause, fate, status):
    run = Driver(step("a", safe=False, retry_on_timeout=True), deadline_ms=50)
    if cause:
        run.feed(cause)
    run.end("a", fate)
    assert (run.started, run.line["status"]) == (["a"], status)
    assert run.line["steps"]["a"]["outcome_unknown"]
    assert [alert.kind for alert in run.of(Alert)] == ["outcome_unknown"]


def test_a_deadline_cuts_the_run_short():
    run = Driver(step("a"), step("b", "a"), deadline_ms=500)
    run.fire()
    assert (run.now, run.of(Cancel)[0].even_if_claimed) == (1500, True)
    run.end("a", "cut")
    assert (run.line["status"], run.statuses) == ("timed_out", {"a": "skipped", "b": "skipped"})


def test_stop_ends_a_run_in_a_retry_delay_at_once():
    run = Driver(step("a", retries=1, retry_delay_ms=60_000))
    run.end("a", "failed")
    run.feed(StopRequested("r"))
    run.fire()
    assert (run.started, run.line["status"], run.of(Alert)) == (["a"], "stopped", [])


def test_stop_ends_a_run_that_never_had_a_slot():
    run = Driver(step("a"), start=False)
    run.feed(StopRequested("r"))
    run.feed(Admitted("r"))
    assert (run.started, run.line["status"]) == ([], "stopped")


@pytest.mark.parametrize("fate", ["succeeded", "failed", "lost"])
def test_a_report_that_beats_a_stop_starts_nothing_more(fate):
    run = Driver(step("a", retries=1), step("b", "a"))
    run.feed(StopRequested("r"))
    run.end("a", fate)
    assert (run.started, run.line["status"]) == (["a"], "stopped")


def test_max_wait_names_the_need_and_counts_the_occurrences_wait():
    mac = step("a", worker_needs=("mac.files",), max_wait_ms=60_000)
    run = Driver(mac, origin=Origin("w", "bundle", "key", waited_ms=45_000), alert="high")
    assert run.of(Dispatch)[0].max_wait_ms == 15_000
    run.end("a", "expired")
    [alert] = run.of(Alert)
    assert (alert.kind, alert.severity, run.line["status"]) == ("max_wait", "high", "failed")
    assert "mac.files" in alert.message


def test_breaking_off_needs_no_plan():
    run = Driver(step("a"), step("b"))
    run.effects = break_off(None, run.run, "a fault", 2000).effects
    assert (run.line["status"], run.statuses) == ("failed", {"a": "failed", "b": "skipped"})
    assert [type(effect) for effect in run.effects if isinstance(effect, Cancel | Alert)] == [
        Cancel,
        Alert,
    ]


def test_a_long_chain_of_skips_needs_no_recursion():
    chain = [step(f"s{n}", f"s{n - 1}") for n in range(1, 5000)]
    run = Driver(step("s0", when=Condition("input", 1)), *chain)
    assert set(run.statuses.values()) == {"skipped"}


def test_an_events_cost_does_not_grow_with_the_run():
    def calls_for_one_report(width):
        names = [f"s{n}" for n in range(width)]
        run = Driver(*map(step, names), step("join", *names), concurrency=2)
        run.end("s0")
        calls = []
        sys.setprofile(lambda *_: calls.append(1))
        try:
            change = run.end("s1")
        finally:
            sys.setprofile(None)
        return len(calls), len(change.steps)

    assert calls_for_one_report(3000) == calls_for_one_report(10)
