import pytest

from tests.engine.driving import NO, YES, Driver, human, pay, ref, step
from wfq.model.conditions import Condition
from wfq.model.effects import Cancel
from wfq.model.events import StopRequested, TimerFired
from wfq.model.plan import Exit, FanOut


def undo(name, **fields):
    return step(f"{name}.undo", name, **{"mapping": ref(f"steps.{name}.output"), **fields})


def order(**fields):
    steps = step("hold"), step("charge", "hold"), step("ship", "charge", safe=False)
    run = Driver(*steps, undo("hold"), undo("charge", retries=1), undo("ship"), **fields)
    run.end("hold", output="h")
    run.end("charge", output="c")
    return run


def test_finished_steps_are_reversed_dependants_first():
    run = order()
    run.end("ship", "failed", error="no")
    assert (run.out, run.alerts) == (["charge.undo"], ["run_failed"])
    run.end("charge.undo")
    run.end("hold.undo")
    assert (run.inputs["charge.undo"], run.inputs["hold.undo"]) == ("c", "h")
    assert (run.line["status"], run.line["undo"]) == ("failed", "succeeded")
    assert [run.line["steps"][n].get("undo") for n in ("charge", "ship")] == ["succeeded", None]
    assert run.alerts == ["run_failed"]


def test_nothing_is_undone_after_a_success():
    run = order()
    run.end("ship")
    assert list(run.line["steps"]) == run.started == ["hold", "charge", "ship"]


def test_a_result_that_cannot_be_built_is_a_failure_like_any_other():
    run = order(result=ref("input.absent"))
    run.end("ship")
    assert run.out == ["ship.undo"]


def test_a_step_that_was_cut_off_is_not_undone_and_nothing_interrupts_the_others():
    run = order(deadline_ms=10)
    run.feed(StopRequested("r"))
    run.end("ship", "cut")
    run.feed(StopRequested("r"))
    run.feed(TimerFired("r", "deadline"))
    run.end("charge.undo", "failed")
    run.end("charge.undo")
    run.end("hold.undo")
    assert [each.attempt.instance for each in run.of(Cancel)] == ["ship"]
    assert (run.line["status"], run.line["undo"]) == ("stopped", "succeeded")
    assert "ship.undo" not in run.started


def test_an_abandoned_run_is_left_as_it_is_for_a_person():
    run = order()
    run.end("ship", "lost")
    assert run.line["status"] == "abandoned"
    assert "undo" not in run.line


def test_a_failed_undo_alerts_and_the_others_go_on():
    run = order()
    run.end("ship", "failed", error="no")
    for _ in range(2):
        run.end("charge.undo", "failed", error="declined")
    run.end("hold.undo")
    assert run.alerts == ["run_failed", "undo_failed"]
    assert (run.line["undo"], run.line["error"]) == ("failed", "Step ship failed: no")
    assert run.line["steps"]["charge.undo"]["error"] == "declined"


def test_each_finished_item_is_undone_with_its_own_result():
    fanned = step("a", for_each=FanOut(ref("input"), 3))
    run = Driver(fanned, undo("a", mapping=[ref("item"), ref("steps.a.output")]), input=list("xyz"))
    run.end("a.0", output=0)
    run.end("a.2", output=2)
    run.end("a.1", "failed")
    assert {name: run.inputs[name] for name in run.out} == {
        "a.2.undo": ["z", 2],
        "a.0.undo": ["x", 0],
    }


def test_each_iteration_is_undone_as_it_then_stood():
    book = step("book", "quote", exit=Exit(Condition("steps.book.output", "ok"), "quote", 2))
    run = Driver(step("quote"), book, undo("book", mapping=ref("steps.quote.output")))
    for number in (1, 2):
        run.end(f"quote@{number}", output=number)
        run.end(f"book@{number}")
    run.end("book@2.undo")
    assert (run.inputs["book@2.undo"], run.inputs["book@1.undo"]) == (2, 1)


@pytest.mark.parametrize(("answer", "refunds"), [(YES, True), (NO, False)])
def test_an_undo_needs_the_approval_at_its_steps_place(answer, refunds):
    run = Driver(human("review"), step("a", "review"), step("b", "a"), pay("a", name="a.undo"))
    run.end("review", **answer)
    run.end("a")
    run.end("b", "failed")
    assert ("a.undo" in run.started, "undo_failed" in run.alerts) == (refunds, not refunds)


@pytest.mark.parametrize(("answers", "undone"), [((NO, YES), "hold@2"), ((YES, NO), "hold@1")])
def test_an_undo_needs_the_approval_of_its_own_iteration(answers, undone):
    twice = Exit(Condition("loop.iteration", 2), "review", 2)
    holding = step("hold", "review", exit=twice)
    run = Driver(human("review"), holding, pay("hold", name="hold.undo"), step("ship", "hold"))
    for number, answer in enumerate(answers, 1):
        run.end(f"review@{number}", **answer)
        run.end(f"hold@{number}")
    run.end("ship", "failed")
    run.end(f"{undone}.undo")
    assert [name for name in run.inputs if name.endswith(".undo")] == [f"{undone}.undo"]
    assert run.line["undo"] == "failed"
