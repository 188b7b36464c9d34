"""No way through the engine, or through a continuation, leads to an effect that nobody approved."""

from dataclasses import replace

import pytest

from tests.engine.driving import YES, Driver, human, pay, ref, step
from wfq.engine.continuation import continuation_of
from wfq.engine.decisions import Decisions
from wfq.engine.revisions import revised_steps
from wfq.engine.rules import break_off
from wfq.model.bundle import BundleFile, Manifest
from wfq.model.conditions import Condition
from wfq.model.effects import Alert, Dispatch
from wfq.model.errors import Refused
from wfq.model.events import Admitted
from wfq.model.kinds.command import Command
from wfq.model.kinds.human import Human
from wfq.model.plan import Step
from wfq.model.runs import Origin
from wfq.model.stored_runs import StoredRun


def refund():
    """`quote` is shown to the person, `fee` is not, and both feed `pay`. Gives it once approved."""
    run = Driver(
        step("quote", safe=False),
        human("review", "quote", mapping=ref("steps.quote.output")),
        step("fee", "review", safe=False),
        pay("fee", mapping=[ref("steps.quote.output"), ref("steps.fee.output"), 1]),
        step("log", "pay"),
    )
    run.end("quote", output=10)
    run.end("review", **YES)
    return run


def failed_at(name):
    run = refund()
    for each in ("fee", "pay", "log"):
        run.end(each, "failed" if each == name else "succeeded", output=2)
        if each == name:
            break
    return run


def retry(run, decisions=None, changes=None, files=(None, None)):
    """Continue the run in place. `changes` gives steps' new fields, or new steps, as --latest."""
    old, steps = run.plan, dict(run.plan.steps)
    for name, change in (changes or {}).items():
        steps[name] = change if isinstance(change, Step) else replace(steps[name], **change)
    run.plan = replace(old, steps=steps)
    revised = revised_steps(Manifest(old, files[0] or {}), Manifest(run.plan, files[1] or {}))
    made = continuation_of(
        StoredRun(run.run, {}), run.plan, "w", "bundle", revised, decisions or Decisions(), old
    )
    run.run, run.effects = made.run, []
    run.feed(Admitted(""))
    return made


def test_a_decline_fails_the_effect_whatever_its_output_says():
    run = Driver(human("review"), pay("review"))
    run.end("review", output={"approved": True}, approved=False)
    assert run.started == ["review"]
    assert run.line["steps"]["pay"]["error"].endswith("not approved: step review was declined")


def test_every_person_before_an_effect_must_approve():
    run = Driver(human("a"), human("b"), pay("a", "b", approvers=("a", "b")))
    run.end("a", approved=False)
    run.end("b", **YES)
    assert (run.started, run.statuses["pay"]) == (["a", "b"], "failed")


@pytest.mark.parametrize("on_error", ["stop", "continue"])
def test_a_skipped_or_expired_human_step_approves_nothing(on_error):
    skipped = Driver(human("review", when=Condition("input", "never")), pay("review"))
    assert (skipped.started, skipped.statuses["pay"]) == ([], "skipped")

    expired = Driver(human("review", max_wait_ms=1000, on_error=on_error), pay("review"))
    expired.end("review", "expired")
    assert (expired.started, expired.statuses["pay"]) == (["review"], "skipped")
    assert expired.line["error"].endswith("its max_wait of 1s for a person to decide")


def test_asking_does_not_stand_for_the_alert_of_a_later_failure():
    run = failed_at("pay")
    assert [alert.kind for alert in run.of(Alert)] == ["approval_needed", "run_failed"]


def test_a_person_gets_the_whole_max_wait_however_long_the_occurrence_waited():
    run = Driver(human("review", max_wait_ms=1000), origin=Origin("w", "b", "k", waited_ms=5000))
    assert run.of(Dispatch)[0].max_wait_ms == 1000


@pytest.mark.parametrize(
    ("failed", "decisions", "changes", "starts"),
    [
        ("pay", None, None, "pay"),
        ("fee", None, None, "fee"),
        ("pay", Decisions(rerun=["pay"]), None, "pay"),
        ("pay", None, {"pay": {"timeout_ms": 5, "retries": 2}}, "pay"),
        ("pay", None, {"log": {"work": Command(("mended",))}}, "pay"),
        ("log", None, {"log": {"work": Command(("mended",))}}, "log"),
    ],
)
def test_an_approval_stands_while_what_it_gates_is_the_same(failed, decisions, changes, starts):
    run = failed_at(failed)
    assert retry(run, decisions, changes).asked_again == {}
    assert run.started == [starts]
    assert run.run.steps["review"].reused_from == "r"


CHANGES = {
    "the prompt": ("pay", None, {"review": {"work": Human("May it go twice?")}}),
    "what the person is shown": ("pay", None, {"review": {"mapping": 11}}),
    "the effect's program": ("pay", None, {"pay": {"work": Command(("other",))}}),
    "the effect's with": ("pay", None, {"pay": {"mapping": 1_000_000}}),
    "the kind of effect": ("pay", None, {"pay": {"gated_effects": ("money", "deploy")}}),
    "the effect's condition": ("pay", None, {"pay": {"when": Condition("input", {})}}),
    "the effect's machine": ("pay", None, {"pay": {"worker_needs": ("worker.live",)}}),
    "a new effect": ("log", None, {"tip": pay("review", name="tip")}),
    "a step between, mended": ("fee", None, {"fee": {"work": Command(("other",))}}),
    "a step between, given another input": ("pay", None, {"fee": {"mapping": 3}}),
    "a step between, rerun": ("pay", Decisions(rerun=["fee"]), None),
    "a step between, assumed": ("fee", Decisions(assume={"fee": 999}), None),
    "a step before, rerun": ("pay", Decisions(rerun=["quote"]), None),
    "a step before, assumed": ("pay", Decisions(assume={"quote": 999}), None),
    "the effect, a second time": ("log", Decisions(rerun=["pay"]), None),
    "the human step, rerun": ("pay", Decisions(rerun=["review"]), None),
}


@pytest.mark.parametrize(("failed", "decisions", "changes"), CHANGES.values(), ids=CHANGES)
def test_a_retry_that_changes_what_was_approved_asks_again(failed, decisions, changes):
    run = failed_at(failed)
    retry(run, decisions, changes)
    if run.started == ["quote"]:
        run.end("quote", output=10)
    assert run.started[-1] == "review"
    run.end("review", approved=False)
    if run.started[-1] == "fee":
        run.end("fee", output=2)
    assert {"pay", "tip"}.isdisjoint(run.started)
    assert run.line["status"] == "failed"


def test_a_change_to_a_file_that_the_effect_may_read_asks_again():
    run = failed_at("pay")
    made = retry(run, files=[{"rates.py": BundleFile(name)} for name in ("old", "new")])
    assert (run.started, list(made.asked_again)) == (["review"], ["review"])


def test_an_approval_that_lapsed_does_not_come_back_with_the_next_retry():
    run = failed_at("pay")
    retry(run, changes={"pay": {"mapping": 1_000_000}})
    run.end("review", "expired")
    retry(run)
    assert run.started == ["review"]
    run.end("review", **YES)
    assert run.started == ["review", "pay"]


def test_asking_one_person_again_asks_those_who_share_an_effect():
    both = pay("a", "b", approvers=("a", "b"), mapping=ref("steps.a.output"))
    run = Driver(human("a"), human("b"), both, pay("a", name="tip", approvers=("a",)))
    run.end("a", **YES)
    run.end("b", **YES)
    run.end("tip", "failed")
    assert retry(run, changes={"tip": {"mapping": 5}}).asked_again == {
        "a": "tip has changed, or is to be done again",
        "b": "pay follows a, which may now give something else",
    }


@pytest.mark.parametrize("fate", ["succeeded", "expired"])
def test_a_declined_or_expired_step_asks_again_and_another_persons_approval_stands(fate):
    run = Driver(human("a"), human("b"), pay("a", "b", approvers=("a", "b")))
    run.end("a", **YES)
    run.end("b", fate, approved=False)
    retry(run)
    assert run.started == ["b"]
    run.end("b", **YES)
    assert run.started == ["b", "pay"]


@pytest.mark.parametrize(
    "decisions", [Decisions(assume={"review": {"approved": True}}), Decisions(keep=["review"])]
)
def test_a_human_step_cannot_be_assumed(decisions):
    with pytest.raises(Refused, match="review is a person's to decide, so it cannot be assumed"):
        retry(failed_at("pay"), decisions)


def test_assuming_the_steps_after_a_decline_approves_nothing():
    run = Driver(human("review"), step("fee", "review"), pay("fee"))
    run.end("review", approved=False)
    run.end("fee", "failed")
    retry(run, Decisions(assume={"fee": 1}))
    run.end("review", approved=False)
    assert (run.started, run.statuses["pay"]) == (["review"], "failed")


def test_a_question_that_a_fault_broke_off_is_simply_asked_again():
    run = Driver(human("review"), pay("review"))
    break_off(run.plan, run.run, "a fault", 1).apply_to(run.run)
    retry(run)
    assert run.started == ["review"]
