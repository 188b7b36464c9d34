import pytest

from tests.engine.driving import NO, YES, Driver, human, pay, ref, step
from wfq.model.conditions import Condition
from wfq.model.effects import Cancel, ClearTimer, SetTimer
from wfq.model.events import StopRequested
from wfq.model.plan import MAX_ITEMS, FanOut


def each(max_parallel=16, stagger=None, **fields):
    return {
        "for_each": FanOut(ref("input"), max_parallel, stagger),
        "mapping": ref("item"),
    } | fields


def test_results_come_in_item_order_whichever_ends_first():
    run = Driver(step("a", **each(mapping=[ref("index"), ref("item.n")])), input=[{"n": 5}] * 3)
    assert run.inputs == {"a.0": [0, 5], "a.1": [1, 5], "a.2": [2, 5]}
    for index in (2, 0, 1):
        run.end(f"a.{index}", output=index * 10)
    assert run.run.progress.output == {"a": [0, 10, 20]}
    assert run.line["steps"].keys() == {"a"}
    assert (run.line["steps"]["a"]["items"], run.line["steps"]["a"]["attempts"]) == (3, 3)


def test_equal_items_have_their_own_keys_and_attempts():
    run = Driver(step("a", **each(retries=1)), input=["x", "x"])
    first = run.keys
    run.end("a.1", "failed")
    assert len(set(first.values())) == 2
    assert run.keys == first
    assert [run.run.steps[name].attempts for name in first] == [1, 2]


def test_max_parallel_bounds_the_items_and_the_whole_takes_one_place():
    run = Driver(step("a", **each(2)), step("b"), step("c"), input=[1, 2, 3], concurrency=2)
    assert sorted(run.out) == ["a.0", "a.1", "b"]
    run.end("a.1")
    assert sorted(run.out) == ["a.0", "a.2", "b"]


def test_an_empty_list_gives_an_empty_list():
    assert Driver(step("a", **each()), input=[]).run.progress.output == {"a": []}


@pytest.mark.parametrize(
    ("given", "cause"),
    [({}, "was given an object"), ([0] * (MAX_ITEMS + 1), "50,001 items, and the limit is 50,000")],
    ids=["no list", "too long"],
)
def test_what_is_no_list_or_too_long_starts_nothing(given, cause):
    run = Driver(step("a", **each()), input=given)
    assert not run.started
    assert cause in run.line["error"]


def test_an_items_end_touches_as_much_in_a_long_list():
    runs = [Driver(step("a", **each()), input=list(range(count))) for count in (20, 5000)]
    short, long = (run.end("a.3") for run in runs)
    assert short.steps.keys() == long.steps.keys() == {"a", "a.3", "a.16"}


def test_a_failed_item_stops_the_rest():
    run = Driver(step("a", **each(2)), step("b", "a"), input=[1, 2, 3])
    run.end("a.0", "failed", error="no")
    assert [each.attempt.instance for each in run.of(Cancel)] == ["a.1"]
    run.end("a.1")
    assert run.started == ["a", "a"]
    assert run.statuses == {"a": "failed", "a.0": "failed", "b": "skipped"}
    assert run.line["error"] == "Step a.0 failed: no"


def test_tolerated_items_leave_null_in_their_places():
    after = step("b", "a", mapping=[ref("steps.a.output"), ref("steps.a.error")])
    run = Driver(step("a", **each(1, on_error="tolerate")), after, input=[1, 2])
    run.end("a.0", "failed", error="no")
    run.end("a.1", output=2)
    assert run.inputs["b"] == [[None, 2], "1 of 2 items failed; a.0: no"]
    run.end("b")
    assert run.line["status"] == "succeeded"


def test_a_condition_on_the_item_picks_items():
    run = Driver(step("a", **each(when=Condition("item", 1, "gt"))), input=[1, 2])
    run.end("a.1", output="done")
    assert run.run.progress.output == {"a": [None, "done"]}


def test_a_staggered_item_keeps_its_offset_wherever_it_stands():
    def starts(items):
        run, found = Driver(step("a", **each(stagger=3_600_000)), input=items), {}
        while len(found) < len(items):
            run.fire()
            [name] = run.out
            found[run.inputs[name]] = run.now
            run.end(name)
        assert run.line["status"] == "succeeded"
        return found

    first = starts(["x", "y", "z"])
    assert first.items() <= starts(["z", "new", "x", "y"]).items()
    assert len(set(first.values())) == 3
    assert max(first.values()) < 1000 + 3_600_000


def test_between_staggered_items_the_place_is_free():
    run = Driver(step("a", **each(stagger=3_600_000)), step("b"), input=["x"])
    assert run.out == ["b"]
    run.fire()
    assert run.out == ["b"]
    run.end("b")
    assert run.out == ["a.0"]


def test_a_stop_ends_a_staggered_fan_out_at_once():
    run = Driver(step("a", **each(stagger=3_600_000)), input=["x", "y"])
    run.feed(StopRequested("r"))
    assert (run.line["status"], run.statuses) == ("stopped", {"a": "skipped"})
    assert run.of(ClearTimer)[0].timer == run.of(SetTimer)[0].timer


@pytest.mark.parametrize(
    ("answers", "pays"), [([YES, YES], True), ([YES, NO], False), ([], False)], ids=str
)
def test_a_fanned_out_person_approves_only_if_every_item_did(answers, pays):
    run = Driver(human("review", **each()), pay("review"), input=[1] * len(answers))
    for index, answer in enumerate(answers):
        run.end(f"review.{index}", **answer)
    assert ("pay" in run.started) == pays
    assert run.alerts.count("approval_needed") == bool(answers)


def test_a_list_that_runs_despite_a_halt_succeeds_without_the_items_that_it_does_not_pick():
    picking = each(when=Condition("item", 1), join="always")
    run = Driver(step("a"), step("tidy", "a", **picking), input=[0, 1])
    run.end("a", "failed")
    run.end("tidy.1", output="done")
    assert run.statuses == {"a": "failed", "tidy": "succeeded"}
    assert run.run.steps["tidy"].output == [None, "done"]
