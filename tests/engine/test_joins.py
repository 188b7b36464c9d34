import pytest

from tests.engine.driving import YES, Driver, human, pay, ref, step
from wfq.model.conditions import Condition
from wfq.model.events import StopRequested
from wfq.model.kinds.wait import Wait
from wfq.model.plan import Step

NEVER = Condition("input", "never")


def test_any_waits_for_the_branch_that_still_runs():
    either = {"$ref": "steps.a.output", "default": ref("steps.b.output")}
    run = Driver(step("a", when=NEVER), step("b"), step("j", "a", "b", join="any", mapping=either))
    assert run.started == ["b"]
    run.end("b", output=2)
    assert (run.started, run.inputs["j"]) == (["b", "j"], 2)


def test_any_is_skipped_if_no_need_succeeded():
    run = Driver(
        step("a", when=NEVER), step("b", on_error="tolerate"), step("j", "a", "b", join="any")
    )
    run.end("b", "failed")
    assert (run.line["status"], run.statuses["j"]) == ("succeeded", "skipped")


def test_always_runs_after_a_failure_has_halted_the_run():
    seen = [ref("steps.a.status"), ref("steps.a.error"), ref("steps.b.status")]
    steps = step("a"), step("b", "a"), step("tidy", "b", join="always", mapping=seen)
    run = Driver(*steps, step("other"), step("later", "tidy"))
    run.end("a", "failed", error="no")
    assert run.inputs["tidy"] == ["failed", "no", "skipped"]
    run.end("tidy")
    assert (run.started, run.line["status"]) == (["a", "tidy"], "failed")


def test_always_does_not_outlast_a_stop():
    run = Driver(step("a"), step("tidy", "a", join="always"))
    run.feed(StopRequested("r"))
    run.end("a", "cut")
    assert (run.started, run.line["status"]) == (["a"], "stopped")


def test_a_tolerated_failure_lets_its_fallback_run():
    failed = Condition("steps.a.status", "failed")
    run = Driver(step("a", on_error="tolerate"), step("b", "a", when=failed))
    run.end("a", "failed")
    run.end("b")
    assert (run.line["status"], run.line["steps"]["a"]["tolerated"]) == ("succeeded", True)
    assert not run.alerts


@pytest.mark.parametrize("join", ["all", "any", "always"])
def test_an_unknown_outcome_is_neither_tolerated_nor_joined_past(join):
    steps = step("ok"), step("a", safe=False, on_error="tolerate"), step("b", "a")
    run = Driver(*steps, step("j", "ok", "b", join=join))
    run.end("ok")
    run.end("a", "timed_out")
    assert (run.started, run.line["status"]) == (["ok", "a"], "failed")


@pytest.mark.parametrize(
    ("condition", "status"),
    [
        (Condition("input.n", 2, "not_equals"), "skipped"),
        (Condition("input.n", [True, "2"], "in"), "skipped"),
        (Condition("input.n", [1, 2.0], "in"), "dispatched"),
        (Condition("input.none", True, "exists"), "dispatched"),
        (Condition("input.absent", False, "exists"), "dispatched"),
        (Condition("input.absent", 1, "not_equals"), "failed"),
        (Condition("input.n", 2, "gt"), "skipped"),
        (Condition("input.n", 2, "gte"), "dispatched"),
        (Condition("input.n", 2.5, "lt"), "dispatched"),
        (Condition("input.day", "2026-01-01", "lte"), "skipped"),
        (Condition("input.day", 1, "gt"), "failed"),
        (Condition("input.yes", 0, "gt"), "failed"),
        (Condition(test="any", parts=(NEVER, Condition("input.n", 2))), "dispatched"),
        (Condition(test="all", parts=(NEVER, Condition("input.absent", 2))), "skipped"),
    ],
)
def test_conditions(condition, status):
    given = {"n": 2, "none": None, "yes": True, "day": "2026-02-01"}
    assert Driver(step("a", when=condition), input=given).run.steps["a"].status == status


def test_a_default_stands_for_what_is_missing_and_not_for_null():
    mapping = [{"$ref": f"input.{key}", "default": 7} for key in ("none", "absent")]
    schema = {"$ref": "#/definitions/x", "default": 1}
    run = Driver(step("a", mapping=[*mapping, schema]), input={"none": None})
    assert run.inputs["a"] == [None, 7, schema]


@pytest.mark.parametrize("join", ["any", "always"])
@pytest.mark.parametrize(
    ("legal", "fates", "pays"),
    [
        ({"when": NEVER}, {"scan": "succeeded"}, True),
        ({}, {"scan": "failed"}, False),
        ({"on_error": "tolerate"}, {"scan": "succeeded", "legal": "expired"}, False),
    ],
    ids=["not wanted", "not reached", "expired"],
)
def test_only_a_when_excuses_a_second_approver(join, legal, fates, pays):
    steps = human("review"), step("scan", on_error="continue"), human("legal", "scan", **legal)
    run = Driver(*steps, pay("review", "legal", approvers=("review", "legal"), join=join))
    run.end("review", **YES)
    for name, fate in fates.items():
        run.end(name, fate)
    assert ("pay" in run.started) == pays


def test_a_join_past_the_only_approver_pays_nothing():
    run = Driver(human("review", when=NEVER), pay("review", join="always"))
    assert not run.started
    assert "nobody was asked" in run.line["error"]


def test_a_timed_wait_holds_no_place_and_a_failure_ends_it():
    nap = Step("nap", Wait(5000))
    run = Driver(step("a"), nap, step("b", "nap"))
    run.fire()
    assert (run.now, run.run.steps["nap"].output) == (6000, {"until": "1970-01-01T00:00:06.000Z"})
    failing = Driver(nap, step("a"))
    failing.end("a", "failed")
    assert failing.statuses == {"nap": "skipped", "a": "failed"}
