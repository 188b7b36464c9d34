"""What a retry makes of items, iterations, tolerated failures and undos."""

from dataclasses import replace

import pytest

from tests.engine.driving import NO, YES, Driver, human, pay, ref, step
from wfq.engine.continuation import continuation_of
from wfq.engine.decisions import Decisions
from wfq.engine.doubts import Undecided
from wfq.model.conditions import Condition
from wfq.model.errors import Refused
from wfq.model.events import Admitted
from wfq.model.plan import Exit, FanOut
from wfq.model.stored_runs import StoredRun


def retried(old, changes=None, revised=(), **decisions):
    steps = [
        replace(each, **(changes or {}).get(name, {})) for name, each in old.plan.steps.items()
    ]
    new = Driver(*steps, start=False, concurrency=old.plan.concurrency)
    ended = StoredRun(old.run, {})
    found = continuation_of(ended, new.plan, "w", "b", revised, Decisions(**decisions), old.plan)
    new.run = replace(found.run, id="r")
    new.feed(Admitted("r"))
    return new


def mailing(*fates):
    fanned = {"for_each": FanOut(ref("steps.list.output")), "mapping": ref("item")}
    run = Driver(
        step("list"), pay("list", approvers=(), name="send", **fanned), step("log", "send")
    )
    run.end("list", output=list("abc"))
    for index, fate in enumerate(fates):
        run.end(f"send.{index}", fate, output=index)
    return run


def test_only_the_items_that_failed_run_again_under_their_keys():
    old = mailing("succeeded", "failed", "succeeded")
    new = retried(old)
    assert new.keys == {"send.1": old.keys["send.1"]}
    new.end("send.1", output=1)
    assert new.run.steps["send"].output == [0, 1, 2]


def test_a_steps_id_decides_only_its_items_that_are_in_doubt():
    old = mailing("succeeded", "lost", "succeeded")
    with pytest.raises(Undecided) as refusal:
        retried(old)
    assert list(refusal.value.steps) == ["send.1"]
    assert retried(old, rerun=["send"]).out == ["send.1"]
    assert retried(old, assume={"send.1": 7}).run.steps["send"].output == [0, 7, 2]
    assert retried(old, assume={"send": [1]}).run.steps["send"].output == [1]
    with pytest.raises(Refused, match="does not fit"):
        retried(old, assume={"send": 1})


def test_a_finished_fan_out_can_be_rerun_whole():
    old = mailing(*["succeeded"] * 3)
    old.end("log", "failed")
    assert retried(old, rerun=["send"]).out == ["send.0", "send.1", "send.2"]


@pytest.mark.parametrize("name", ["send.x", "send@1", "log.0", "send.0.undo", "send.01", "@"])
def test_a_name_that_no_instance_can_have_is_refused(name):
    with pytest.raises(Refused, match="has no step"):
        retried(mailing("failed", "succeeded", "succeeded"), rerun=[name])


@pytest.mark.parametrize("shifted", [["b", "c"], ["c"]])
def test_an_item_that_was_sent_is_not_sent_again_from_another_index(shifted):
    new = retried(mailing("failed", "succeeded", "succeeded"), rerun=["list"])
    new.end("list", output=shifted)
    assert new.started == ["list"]
    with pytest.raises(Undecided, match="its input has changed"):
        retried(new)


def test_a_step_that_has_paid_and_becomes_a_fan_out_needs_a_decision():
    old = Driver(pay(approvers=()), step("log", "pay"), input=[1])
    old.end("pay")
    old.end("log", "failed")
    fanned = {"pay": {"for_each": FanOut(ref("input"))}}
    with pytest.raises(Undecided, match="for_each or its loop"):
        retried(old, fanned)
    assert retried(old, fanned, rerun=["pay"]).out == ["pay.0"]


def drafting():
    ends = Exit(Condition("steps.review.output.approved", True), "draft", 2)
    run = Driver(step("draft"), human("review", "draft", exit=ends), pay("review"))
    run.end("draft@1")
    run.end("review@1", **NO)
    return run


def test_a_loop_goes_on_in_the_iteration_that_failed_with_the_same_cap():
    old = drafting()
    old.end("draft@2", "failed")
    new = retried(old)
    assert new.keys == {"draft@2": old.keys["draft@2"]}
    new.end("draft@2")
    new.end("review@2", **NO)
    assert "after 2 iterations" in new.line["error"]


def test_a_loop_that_reached_its_cap_gets_as_many_iterations_again():
    old = drafting()
    old.end("draft@2")
    old.end("review@2", **NO)
    new = retried(old)
    new.end("draft@3", "failed")
    last = retried(new)
    for number in (3, 4):
        last.end(f"draft@{number}")
        last.end(f"review@{number}", **NO)
    assert last.line["status"] == "failed"
    assert last.started == ["draft", "review"] * 2


@pytest.mark.parametrize(("fallback", "again"), [("succeeded", "log"), ("failed", "mail")])
def test_a_tolerated_failure_stands_once_later_work_rests_on_it(fallback, again):
    text = step("text", "mail", when=Condition("steps.mail.status", "failed"))
    old = Driver(step("mail", on_error="tolerate"), text, step("log", "text"))
    old.end("mail", "failed", error="no")
    old.end("text", fallback)
    if fallback == "succeeded":
        old.end("log", "failed")
    assert retried(old).out == [again]


def order(refund):
    steps = step("quote"), pay("quote", approvers=(), name="charge"), step("ship", "charge")
    run = Driver(*steps, step("charge.undo", "charge", safe=False))
    run.end("quote")
    run.end("charge")
    run.end("ship", "failed")
    run.end("charge.undo", refund)
    return run


def test_what_was_undone_is_done_again_under_a_new_key_each_time():
    runs = [order("succeeded")]
    for _ in range(2):
        runs.append(new := retried(runs[-1]))
        for name, fate in (
            ("charge", "succeeded"),
            ("ship", "failed"),
            ("charge.undo", "succeeded"),
        ):
            new.end(name, fate)
        assert new.started == ["charge", "ship", "charge.undo"]
    assert len({run.keys[name] for run in runs for name in ("charge", "charge.undo")}) == 6


def test_what_could_not_be_undone_stands_and_its_undo_is_tried_at_the_next_failure():
    old = order("failed")
    new = retried(old)
    new.end("ship", "failed")
    assert new.started == ["ship", "charge.undo"]
    assert new.keys["charge.undo"] == old.keys["charge.undo"]


def test_what_was_not_undone_is_not_done_again_for_a_new_input_unless_a_person_says_so():
    hold = step("hold", "order", safe=False, mapping=ref("steps.order.output"))
    undos = (step(f"{name}.undo", name, safe=False) for name in ("order", "hold"))
    old = Driver(step("order"), hold, step("ship", "hold"), *undos)
    old.end("order", output=1)
    old.end("hold")
    old.end("ship", "failed")
    old.end("hold.undo", "failed")
    old.end("order.undo")
    new = retried(old)
    new.end("order", output=2)
    new.end("order.undo")
    assert new.started == ["order", "order.undo"]
    with pytest.raises(Undecided, match="hold: it has taken effect, and its input has changed"):
        retried(new)
    last = retried(new, rerun=["hold"])
    last.end("order", output=3)
    assert last.out == ["hold"]


@pytest.mark.parametrize(
    "edit",
    [
        {"revised": ["hold"]},
        {"changes": {"hold": {"output_schema": {"type": "string"}}}},
        {"changes": {"hold": {"for_each": FanOut([1])}}},
    ],
)
def test_an_edited_step_with_an_undo_runs_again_unasked_only_if_it_was_undone(edit):
    def held(fate):
        run = Driver(step("hold"), step("ship", "hold"), step("hold.undo", "hold"))
        run.end("hold", output=1)
        run.end("ship", "failed")
        run.end("hold.undo", fate)
        return run

    assert retried(held("succeeded"), **edit).out[0].startswith("hold")
    with pytest.raises(Undecided, match=r"Step hold: it .* taken effect"):
        retried(held("failed"), **edit)


def test_an_undo_whose_outcome_is_unknown_needs_a_decision():
    old = order("lost")
    with pytest.raises(Undecided, match="whether its undo took effect"):
        retried(old)
    assert retried(old, keep=["charge"]).out == ["ship"]
    assert retried(old, rerun=["charge"]).keys["charge"] != old.keys["charge"]


def test_an_approval_does_not_stand_for_a_changed_undo():
    steps = human("review"), step("hold", "review"), step("ship", "hold")
    old = Driver(*steps, pay("hold", name="hold.undo"))
    old.end("review", **YES)
    old.end("hold", "failed")
    assert retried(old).out == ["hold"]
    assert retried(old, {"hold.undo": {"mapping": 1000}}).out == ["review"]


def instalments():
    """What `plan` gives is paid in the next iteration. The second payment has failed."""
    amount = {"$ref": "loop.previous", "default": 10}
    again = Exit(Condition("steps.plan.output", 0), "review", 3)
    run = Driver(human("review"), pay("review", mapping=amount), step("plan", "pay", exit=again))
    run.end("review@1", **YES)
    run.end("pay@1")
    run.end("plan@1", output=10)
    run.end("review@2", **YES)
    run.end("pay@2", "failed")
    return run


def test_an_approval_stands_in_the_iteration_that_a_plain_retry_goes_on_in():
    assert retried(instalments()).inputs == {"pay@2": 10}


@pytest.mark.parametrize("decisions", [{"assume": {"plan@1": 999}}, {"rerun": ["plan"]}])
def test_an_approval_lapses_when_the_iteration_before_may_give_something_else(decisions):
    run = retried(instalments(), **decisions)
    while asked := [name for name in run.out if name != "review@2"]:
        assert asked != ["pay@2"]
        run.end(asked[0], **(YES if asked == ["review@1"] else {"output": 999}))
    assert run.out == ["review@2"]


@pytest.mark.parametrize("name", ["review", "review@1", "review@1.0"])
def test_no_item_or_iteration_of_a_human_step_can_be_assumed(name):
    again = Exit(Condition("steps.pay.output", True), "review", 2)
    run = Driver(human("review", for_each=FanOut([1])), pay("review", exit=again))
    run.end("review@1.0", **NO)
    with pytest.raises(Refused, match="a person's to decide"):
        retried(run, assume={name: [YES["output"]]})


def test_a_retry_asks_again_only_about_the_item_that_was_declined():
    run = Driver(human("review", for_each=FanOut([1, 2]), mapping=ref("item")), pay("review"))
    run.end("review.0", **YES)
    run.end("review.1", **NO)
    run = retried(run)
    assert run.out == ["review.1"]
    run.end("review.1", **NO)
    assert run.started == ["review"]


def test_a_payment_that_was_undone_is_approved_again():
    run = Driver(human("review"), pay("review"), pay("pay", name="pay.undo"), step("ship", "pay"))
    run.end("review", **YES)
    run.end("pay")
    run.end("ship", "failed")
    run.end("pay.undo")
    assert retried(run).out == ["review"]
