"""Parked steps and their races, with the test as coordinator and worker."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.by_hand import coordinate, join, perform_next, settle, settled_until
from tests.fleet import shell
from tests.scheduler.test_clock import scheduled
from tests.waiting import wait_until
from wfq import Refused
from wfq.ledger import attempts, runs
from wfq.ledger.store import Store
from wfq.model.outcome import Outcome
from wfq.model.times import format_instant, parse_instant
from wfq.model.values import digest

ORDER = {"order": 7, "total": 12345678901234567890, "to": "planted-value"}


def gated(**review):
    return {
        "review": {"kind": "human", "prompt": "Refund this order?", **review},
        "pay": shell(needs=["review"], side_effects=["money"]),
    }


def parked(fleet, review=None, **fields):
    fleet.deploy("refund", gated(**review or {}), **fields)
    return fleet.client.enqueue("refund", ORDER), coordinate(fleet)


def refusal(decide, step="review", **how):
    with pytest.raises(Refused) as raised:
        decide(step, **how)
    return f"{raised.value.reason}: {raised.value}"


def test_a_parked_run_waits_holds_its_slot_and_gives_no_worker_anything(fleet):
    run, coordinator = parked(fleet)
    second = fleet.client.enqueue("refund")
    settle(coordinator)
    report, short = run.inspect(), run.id[:8]
    assert (report["status"], second.inspect()["status"]) == ("waiting", "queued")
    assert f"`wfq approvals {short}`" in report["waiting_for"]
    assert f"`wfq approve {short} review`" in report["steps"]["review"]["waiting_for"]
    assert fleet.keys("queue:*") == fleet.keys("unclaimed:*") == []
    assert attempts.claim(fleet.store, f"{run.id}:review:1", "token", join(fleet)) is None
    [asked] = fleet.client.approvals()
    assert run.approvals() == [asked]
    assert (asked["prompt"], asked["input"]) == ("Refund this order?", ORDER)
    assert "not waiting now" in refusal(second.approve)


def test_an_approval_is_recorded_with_who_when_and_what_and_lets_the_effect_run(fleet):
    run, coordinator = parked(fleet)
    before = format_instant(fleet.store.now())
    decision = run.approve("review", note="planted-value", by="ana")
    assert decision["at"] >= before
    assert (decision["approved"], decision["by"]) == (True, "ana")
    assert decision["input_digest"] == digest(ORDER)
    settle(coordinator)
    assert run.inspect()["steps"]["review"]["decision"] == decision
    perform_next(fleet, coordinator)
    assert run.wait()["steps"]["review"]["output"] == {"approved": True, "note": "planted-value"}
    assert fleet.ledger()[0]["steps"]["review"]["decision"] == decision
    history = fleet.store.call("LRANGE", fleet.store.key("history", run.id), 0, -1)
    assert decision in [json.loads(entry).get("decision") for entry in history]
    assert "planted-value" not in repr([fleet.ledger(), fleet.alerts(), history])
    assert fleet.keys("approvals*") == fleet.keys("timers:*") == []


def test_an_output_is_checked_before_the_decision_is_taken_and_a_decline_needs_none(fleet):
    schema = {"type": "object", "required": ["cap"], "properties": {"cap": {"type": "integer"}}}
    run, coordinator = parked(fleet, {"output": schema})
    assert "lacks the required field cap" in refusal(run.approve)
    assert "It has review" in refusal(run.approve, "pay")
    run.decline("review")
    settle(coordinator)
    steps = run.wait()["steps"]
    assert (steps["review"]["status"], steps["review"]["output"]) == (
        "succeeded",
        {"approved": False},
    )
    assert (steps["pay"]["status"], fleet.hints()) == ("failed", [])


def test_of_people_who_decide_at_once_one_stands_and_the_others_are_told(fleet):
    run, coordinator = parked(fleet)

    def decide(number):
        try:
            return (run.approve if number % 2 else run.decline)("review", by=f"person{number}")
        except Refused as refused:
            return refused

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(decide, range(8)))
    [first] = [answer for answer in answers if isinstance(answer, dict)]
    told = f"already {'approved' if first['approved'] else 'declined'} by {first['by']} at"
    assert sum(told in str(answer) for answer in answers) == 7
    settle(coordinator)
    assert run.inspect()["steps"]["review"]["decision"] == first
    assert len(fleet.hints()) == first["approved"]

    fleet.store.call("DEL", fleet.store.key("attempt", run.id, "review", 1))  # as it expires
    assert told in refusal(run.approve)
    run.stop()
    settle(coordinator)
    runs.delete_values(fleet.store, run.id)
    assert told in refusal(run.approve)


def test_a_decision_whose_reply_is_lost_counts_once(fleet, monkeypatch):
    run, coordinator = parked(fleet)
    send = Store.run
    with monkeypatch.context() as patch:
        patch.setattr(Store, "run", lambda *a, **k: send(*a, **k) and send(*a, **k))
        assert run.approve("review")["approved"]
    assert coordinator.drain() == 1
    assert len(fleet.hints()) == 1


def test_a_stop_ends_a_parked_run_at_once_and_a_later_approval_is_refused(fleet):
    run, coordinator = parked(fleet, {"max_wait": "1h"})
    run.stop()
    assert "has been stopped" in refusal(run.approve)  # though no coordinator has heard
    settle(coordinator)
    assert run.inspect()["status"] == "stopped"
    assert refusal(run.approve).startswith("not-waiting: ")
    assert fleet.keys("approvals*") == fleet.keys("attempt:*") == fleet.keys("timers:*") == []


def test_a_stop_just_after_an_approval_still_keeps_the_effect_from_running(fleet):
    run, coordinator = parked(fleet)
    run.approve("review")
    run.stop()
    settle(coordinator)
    assert (run.inspect()["status"], fleet.hints()) == ("stopped", [])


@pytest.mark.parametrize("heard", [True, False])
@pytest.mark.parametrize(
    ("review", "fields", "status", "said", "alert"),
    [
        ({"max_wait": "300ms"}, {}, "failed", "its max_wait", "max_wait"),
        ({}, {"deadline_ms": 300}, "timed_out", "passed its deadline", "run_failed"),
    ],
)
def test_a_decision_after_max_wait_or_the_deadline_is_refused(
    fleet, review, fields, status, said, alert, heard
):
    run, coordinator = parked(fleet, review, **fields)
    over = fleet.store.now() + 350
    wait_until(lambda: fleet.store.now() > over)
    if not heard:
        assert said in refusal(run.approve)
    wait_until(settled_until(coordinator, run.has_ended))
    assert said in refusal(run.approve)
    assert (run.inspect()["status"], fleet.hints(), fleet.keys("approvals*")) == (status, [], [])
    assert [each["kind"] for each in fleet.alerts()] == ["approval_needed", alert]


def test_a_parked_step_is_decided_by_the_version_that_asked(fleet):
    run, coordinator = parked(fleet, {"max_wait": "1h"})
    fleet.deploy("refund", gated(prompt="Another?", output={"type": "integer"}))
    [asked] = fleet.client.approvals("refund")
    assert asked["prompt"] == "Refund this order?"
    assert parse_instant(asked["expires_at"]) - parse_instant(asked["since"]) == 3_600_000
    run.approve("review")
    settle(coordinator)
    assert len(fleet.hints()) == 1


def test_an_occurrence_whose_first_step_is_a_persons_starts_with_no_worker(fleet):
    clock, due = scheduled(fleet, gated())
    clock.tick(due)
    coordinate(fleet)
    assert [asked["step"] for asked in fleet.client.approvals()] == ["review"]


def test_a_retry_after_a_decline_asks_again(fleet):
    run, coordinator = parked(fleet)
    run.decline("review")
    settle(coordinator)
    again = run.retry()
    settle(coordinator)
    assert [asked["run_id"] for asked in fleet.client.approvals()] == [again.id]
    assert fleet.hints() == []


def family(fleet):
    """A parent that asks a person, and then calls a child that does too."""
    fleet.define("refund", gated())
    steps = {
        "first": {"kind": "human", "prompt": "Begin?"},
        "call": {"kind": "workflow", "workflow": "refund", "needs": ["first"]},
    }
    fleet.deploy("parent", steps)
    run, coordinator = fleet.client.enqueue("parent", ORDER), coordinate(fleet)
    run.approve("first")
    settle(coordinator)
    [asked] = run.approvals()
    return run, fleet.client.get_run(asked["run_id"]), coordinator


def test_a_child_asks_for_itself_and_its_parent_leads_there(fleet):
    run, child, coordinator = family(fleet)
    report = run.inspect()
    assert (report["status"], fleet.hints()) == ("waiting", [])
    assert f"`wfq approve {child.id[:8]} review`" in report["steps"]["call"]["waiting_for"]
    assert [asked["parent_run_id"] for asked in fleet.client.approvals("refund")] == [run.id]
    assert "lists what waits in it and in its child runs" in refusal(run.approve)
    child.approve("review")
    settle(coordinator)
    perform_next(fleet, coordinator)
    assert run.inspect()["status"] == "succeeded"


def test_a_childs_step_cannot_be_approved_once_its_parent_is_stopped(fleet):
    run, child, coordinator = family(fleet)
    run.stop()
    assert "has been stopped" in refusal(child.approve)
    settle(coordinator)
    assert (child.inspect()["status"], fleet.keys("approvals*")) == ("stopped", [])


@pytest.mark.parametrize("change", [None, "effect", "input"])
def test_a_childs_approval_carries_only_while_its_effect_is_the_same(fleet, change):
    run, child, coordinator = family(fleet)
    child.approve("review")
    settle(coordinator)
    perform_next(fleet, coordinator, outcome=Outcome("failed", error="it broke"))
    steps = json.loads(fleet.home.path_of("parent").read_text())["steps"]
    if change == "effect":
        pay = shell("cat", needs=["review"], side_effects=["money"])
        fleet.define("refund", gated() | {"pay": pay})
    elif change == "input":
        steps["call"]["with"] = ORDER | {"total": 1}
    fleet.deploy("parent", steps)
    again = run.retry(latest=True)
    settle(coordinator)
    if [asked["step"] for asked in again.approvals()] == ["first"]:
        again.approve("first")
        settle(coordinator)
    asked = [asked["step"] for asked in again.approvals()]
    assert (asked, len(fleet.hints())) == ((["review"], 0) if change else ([], 1))
