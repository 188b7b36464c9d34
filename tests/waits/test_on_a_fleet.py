"""Event waits on a real Redis, with the test as their coordinator."""

import pytest

from tests.children.kin import Kin, call
from tests.waiting import wait_until
from tests.waits.steps import paid, ref, until_done
from wfq import Refused
from wfq.ledger import deployments, partitions, waits
from wfq.ledger.pruning import Pruner
from wfq.model import request_ids
from wfq.model.kinds import wait
from wfq.model.times import HOUR, MINUTE

ORDER = {"order": 7}
OUTPUT = ref("steps.w.output")


def deploy(fleet, name="ship", step=None, **fields):
    top = {"result": OUTPUT, "max_concurrent_runs": 10} | fields
    return fleet.deploy(name, {"w": step or paid()}, **top)


def emit(kin, payload=None, key=7, **how):
    sent = kin.fleet.client.emit("paid", payload, key=key, **how)
    kin.settle()
    return sent


def woken(sent):
    return [(each.run_id, each.step, each.status) for each in sent.waits]


def traces(fleet):
    return fleet.keys("wait*") + fleet.keys("attempt:*") + fleet.keys("timers:*")


def test_an_event_wakes_every_wait_with_its_name_and_key_and_no_other(fleet, kin):
    deploy(fleet, step=paid(max_wait="1h"))
    first, second, other = (kin.start("ship", {"order": key}) for key in (7, "7", "secret-8"))
    report = other.inspect()
    assert report["status"] == "waiting"
    assert 'the event paid with the key "secret-8", until 2' in report["steps"]["w"]["waiting_for"]
    assert (fleet.hints(), fleet.keys("*secret*")) == ([], [])
    assert waits.counts(fleet.store, ["ship"]) == {"ship": 3}

    assert fleet.client.emit("refunded", key=7).waits == []
    sent = emit(kin, {"cents": 12345678901234567890})
    assert woken(sent) == sorted((run.id, "w", "woken") for run in (first, second))
    assert first.result(0) == second.result(0) == {"cents": 12345678901234567890}
    assert woken(emit(kin, key=None, id="secret-8")) == [(other.id, "w", "woken")]
    assert traces(fleet) == []


def test_an_event_from_before_the_run_counts_with_its_first_payload(fleet, kin):
    deploy(fleet)
    sent = emit(kin, "first", id="e")
    assert (sent.waits, sent.error, bool(sent.kept_until)) == ([], None, True)
    assert emit(kin, "again", id="e").kept_until == sent.kept_until
    emit(kin, "later")
    assert [kin.start("ship", ORDER).result(0) for _ in range(2)] == ["first", "first"]
    assert traces(fleet) == []
    for key in fleet.keys("event*") + fleet.keys("topic:*") + fleet.keys("heard:*"):
        assert fleet.store.call("PTTL", fleet.store.key(key)) > HOUR


def test_an_event_past_its_period_does_not_count(fleet, kin):
    fleet.configure('[retention]\nevents = "1h"')
    deploy(fleet)
    emit(kin)
    [kept] = map(fleet.store.key, fleet.keys("event:*"))
    assert 0 < fleet.store.call("PTTL", kept) <= HOUR
    fleet.store.call("PEXPIRE", kept, 0)
    assert not kin.start("ship", ORDER).has_ended()


def test_a_call_that_is_sent_twice_gets_the_same_answer(fleet, kin):
    deploy(fleet)
    run = kin.start("ship", ORDER)
    with request_ids.asked_as("one call"):
        answers = [waits.wake(fleet.store, "paid", "7", "e", b"1", None) for _ in range(2)]
    assert answers[0] == answers[1]
    assert woken(answers[1]) == [(run.id, "w", "woken")]
    assert woken(emit(kin, id="e")) == [(run.id, "w", "duplicate")]


@pytest.mark.parametrize("in_a_child", [False, True])
def test_each_iteration_needs_an_event_of_its_own(fleet, kin, in_a_child):
    fleet.define("inner", {"w": paid()}, result=OUTPUT)
    deploy(fleet, step=(call("inner") if in_a_child else paid()) | {"exit": until_done("w")})
    emit(kin, {"done": False}, id="a")
    emit(kin, {"done": False}, id="b")
    run = kin.start("ship", ORDER)
    assert [each.status for each in emit(kin, {"done": True}, id="b").waits] == ["duplicate"]
    assert not run.has_ended()
    assert [each.status for each in emit(kin, {"done": True}, id="c").waits] == ["woken"]
    assert run.result(0) == {"done": True}
    assert kin.line(run)["steps"]["w"]["iteration"] == 3


def test_a_fan_out_waits_for_each_key_and_items_may_share_one(fleet, kin):
    deploy(fleet, step=paid(for_each=ref("input"), key=ref("item")))
    emit(kin, "early", key="a")
    run = kin.start("ship", ["a", "b", "a", "b", "c"])
    assert [each.step for each in emit(kin, "both", key="b").waits] == ["w.1", "w.3"]
    emit(kin, "last", key="c")
    assert run.result(0) == ["early", "both", "early", "both", "last"]


def test_more_waits_than_one_script_takes_all_wake(fleet, kin, monkeypatch):
    monkeypatch.setattr(waits, "PAGE", 2)
    deploy(fleet, step=paid(for_each=ref("input"), key=7))
    run = kin.start("ship", [0] * 5)
    assert woken(emit(kin, "all")) == [(run.id, f"w.{item}", "woken") for item in range(5)]
    assert run.result(0) == ["all"] * 5


def test_a_stop_that_no_coordinator_has_seen_still_beats_an_event(fleet, kin):
    fleet.define("inner", {"w": paid()})
    deploy(fleet, step=call("inner"))
    run = kin.start("ship", ORDER)
    run.stop()
    assert emit(kin, "kept").waits == []
    assert (kin.line(run)["status"], traces(fleet)) == ("stopped", [])
    again = run.retry()
    kin.settle()
    assert again.result(0) == {"w": "kept"}


@pytest.mark.parametrize("limit", ["max_wait", "deadline"])
def test_an_event_after_the_limit_is_late_and_serves_the_retry(fleet, kin, limit):
    step, top = (
        (paid(max_wait="1h"), {}) if limit == "max_wait" else (paid(), {"deadline_ms": HOUR})
    )
    deploy(fleet, step=step, **top)
    run, store = kin.start("ship", ORDER), fleet.store
    if limit == "max_wait":
        store.call("HINCRBY", store.key("attempt", run.id, "w", 1), "dispatched_at", -HOUR)
    else:
        timers = store.key("timers", deployments.partition_of("ship"))
        store.call("ZADD", timers, store.now(), f"run:{run.id}:deadline")
        store.call("HSET", store.key("run", run.id), "accepted_at", store.now() + HOUR)
    assert emit(kin, "late").waits == []
    wait_until(lambda: kin.settle() or run.has_ended())
    assert kin.line(run)["status"] == {"max_wait": "failed", "deadline": "timed_out"}[limit]
    again = run.retry()
    kin.settle()
    assert again.result(0) == "late"


def test_a_deadline_that_has_fired_and_is_yet_to_be_acted_on_beats_an_event(fleet, kin):
    deploy(fleet, deadline_ms=HOUR)
    run, store, partition = kin.start("ship", ORDER), fleet.store, deployments.partition_of("ship")
    store.call("ZADD", store.key("timers", partition), store.now(), f"run:{run.id}:deadline")
    store.call("HSET", store.key("run", run.id), "accepted_at", store.now() + HOUR)
    partitions.fire_timers(store, [partition])
    assert emit(kin).waits == []
    assert kin.line(run)["status"] == "timed_out"


def test_max_wait_fails_the_step_with_an_alert_that_has_no_key(fleet, kin):
    deploy(fleet, step=paid(max_wait="1ms"))
    run = kin.start("ship", {"order": "secret-8"})
    wait_until(lambda: kin.settle() or run.has_ended())
    [alert] = fleet.alerts()
    assert "max_wait of 1ms for the event paid" in alert["message"]
    assert "secret" not in str([alert, kin.line(run)])
    assert traces(fleet) == []


def test_a_payload_that_misses_the_schema_fails_the_step_and_not_its_retry(fleet, kin):
    deploy(fleet, step=paid(output={"type": "integer"}))
    run = kin.start("ship", ORDER)
    emit(kin, "many")
    assert "output must be an integer" in kin.line(run)["error"]
    again = run.retry()
    kin.settle()
    assert woken(emit(kin, 3)) == [(again.id, "w", "woken")]
    assert again.result(0) == 3


@pytest.mark.parametrize("key", [True, "", 1.5, [7], "x" * 513])
def test_what_is_no_key_is_refused_at_both_ends(fleet, kin, key):
    deploy(fleet)
    assert "wait.key must" in kin.line(kin.start("ship", {"order": key}))["error"]
    with pytest.raises(Refused, match="integer, or a string"):
        emit(kin, key=key)


def test_an_event_is_kept_only_while_a_bundle_can_wait_for_it(fleet, kin):
    assert emit(kin).kept_until is None
    bundle = deploy(fleet)
    run = kin.start("ship", ORDER)
    assert emit(kin, key=None).kept_until is None
    assert fleet.keys("event*") == []

    def prune():
        fleet.store.call("DEL", fleet.store.key("versions", "ship"))
        fleet.store.call("ZADD", fleet.store.key("bundles"), 0, bundle.hash)
        Pruner(fleet.store, "c").prune()

    deployments.deploy(fleet.store, [], remove=["ship"])
    prune()
    assert woken(emit(kin)) == [(run.id, "w", "woken")]
    prune()
    assert (emit(kin).kept_until, fleet.keys("events:*")) == (None, [])


def test_past_the_ceiling_the_oldest_goes_with_one_alert(fleet, kin):
    fleet.configure("[ceilings]\nkept_events = 2")
    deploy(fleet)
    for key in range(4):
        emit(kin, key=key)
    ended = [kin.start("ship", {"order": key}).has_ended() for key in range(4)]
    assert ended == [False, False, True, True]
    assert [alert["kind"] for alert in fleet.alerts()] == ["events_dropped"]
    assert len(fleet.keys("event:*")) == len(fleet.keys("topic:*")) == 2


def test_one_key_keeps_only_its_newest_events(fleet, kin, monkeypatch):
    monkeypatch.setattr(wait, "MOST_KEPT_PER_KEY", 2)
    deploy(fleet)
    for number in range(3):
        emit(kin, number)
    assert kin.start("ship", ORDER).result(0) == 1


def test_a_large_payload_wakes_but_is_not_kept(fleet, kin, monkeypatch):
    deploy(fleet)
    large = "x" * wait.MOST_KEPT_BYTES
    assert "over 256 KB is not kept" in emit(kin, large, id="e").error
    run = kin.start("ship", ORDER)
    with monkeypatch.context() as patch:
        patch.setattr(wait, "MOST_COPIED_BYTES", len(large))
        assert "It woke nothing" in emit(kin, large, id="e").error
    sent = emit(kin, large, id="e")
    assert (sent.error, sent.kept_until, run.result(0)) == (None, None, large)


def test_a_full_redis_wakes_waits_and_says_what_it_does_not_keep(fragile_fleet):
    kin = Kin(fragile_fleet)
    deploy(fragile_fleet)
    run = kin.start("ship", ORDER)
    fragile_fleet.store.call("CONFIG", "SET", "maxmemory", 1)
    assert "it is not kept" in emit(kin, key=8).error
    assert emit(kin, "room").error is None
    assert (run.result(0), fragile_fleet.keys("event:*")) == ("room", [])


def test_a_confidential_run_hides_its_key_and_shortens_its_events_life(fleet, kin):
    deploy(fleet, data_class="confidential")
    run = kin.start("ship", ORDER)
    assert run.inspect()["steps"]["w"]["waiting_for"] == "the event paid"
    for status in ("woken", "duplicate"):  # The second is sent after the first has gone.
        assert woken(emit(kin, "private", id="e")) == [(run.id, "w", status)]
        [kept] = map(fleet.store.key, fleet.keys("event:*"))
        assert 0 < fleet.store.call("PTTL", kept) <= 5 * MINUTE
        fleet.store.call("DEL", kept)


def test_a_timed_wait_says_until_when(fleet, kin):
    deploy(fleet, step={"kind": "wait", "until": ref("input")})
    report = kin.start("ship", "2999-01-01T01:00:00+01:00").inspect()
    assert report["status"] == "waiting"
    assert report["steps"]["w"]["waiting_for"] == "its time, 2999-01-01T00:00:00.000Z"
