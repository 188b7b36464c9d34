from tests.engine.driving import NO, YES, Driver, human, pay, ref, step
from wfq.model.conditions import Condition
from wfq.model.plan import Exit


def until(name, path="output", rework="draft", most=3):
    return Exit(Condition(f"steps.{name}.{path}", True), rework, most)


def test_the_steps_from_the_target_run_again_and_see_the_last_iteration():
    before = {"$ref": "loop.steps.draft.output", "default": "blank"}
    draft = step("draft", "brief", mapping=[ref("loop.iteration"), ref("loop.previous"), before])
    check = step("check", "draft", exit=until("check", "output.ok"))
    publish = step("publish", "draft", "check", mapping=ref("steps.draft.output"))
    run = Driver(step("brief"), draft, check, publish)
    run.end("brief")
    for number, ok in ((1, False), (2, True)):
        run.end(f"draft@{number}", output=f"text {number}")
        run.end(f"check@{number}", output={"ok": ok})
    run.end("publish")
    assert run.started == ["brief", "draft", "check", "draft", "check", "publish"]
    assert run.inputs["draft@1"] == [1, None, "blank"]
    assert run.inputs["draft@2"] == [2, {"ok": False}, "text 1"]
    assert run.inputs["publish"] == "text 2"
    assert run.keys["check@1"] != run.keys["check@2"]
    assert list(run.line["steps"]) == ["brief", "draft@1", "draft", "check@1", "check", "publish"]
    assert run.line["steps"]["check"]["iteration"] == 2


def test_the_cap_fails_the_step():
    run = Driver(step("poll", exit=until("poll", rework="poll", most=2)), step("b", "poll"))
    run.end("poll@1", output=False)
    run.end("poll@2", output=False)
    assert run.statuses == {"poll@1": "succeeded", "poll": "failed", "b": "skipped"}
    assert "did not hold after 2 iterations" in run.line["error"]


def test_an_outer_loop_gives_an_inner_one_its_iterations_again():
    check = step("check", "draft", exit=until("check", most=2))
    review = human("review", "check", exit=until("review", "output.approved"))
    run = Driver(step("draft", mapping=ref("loop.previous")), check, review, pay("review"))
    for outer, answer in ((1, NO), (2, YES)):
        for inner, ok in ((2 * outer - 1, False), (2 * outer, True)):
            run.end(f"draft@{inner}")
            run.end(f"check@{inner}", output=ok)
        run.end(f"review@{outer}", **answer)
    assert [run.inputs[f"draft@{n}"] for n in (2, 3, 4)] == [False, NO["output"], False]
    assert run.out == ["pay"]


def test_an_approval_does_not_carry_into_the_next_iteration():
    review = human("review", when=Condition("loop.iteration", 1))
    paying = pay("review", join="always", exit=until("pay", rework="review"))
    run = Driver(review, paying)
    run.end("review@1", **YES)
    run.end("pay@1", output=False)
    assert run.started == ["review", "pay"]
    assert "nobody was asked" in run.line["error"]


def test_an_approval_from_before_the_loop_does_not_do_for_a_step_in_it():
    inner = human("again", "review", when=Condition("input", "never"))
    paying = pay(
        "again", approvers=("review", "again"), join="always", exit=until("pay", rework="again")
    )
    run = Driver(human("review"), inner, paying)
    run.end("review", **YES)
    assert "nobody was asked in this iteration" in run.line["error"]
