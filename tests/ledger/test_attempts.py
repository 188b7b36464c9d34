import pytest

from tests.by_hand import SUCCESS, claim_next, coordinate, join, pop, settle, settled_until
from tests.fleet import shell, step_is
from tests.waiting import wait_until
from wfq.ledger import attempts
from wfq.model.outcome import Outcome

UNSAFE = {"side_effects": ["write"]}


def dispatched(fleet, **fields):
    fleet.deploy("w", {"a": shell(**fields)})
    run = fleet.client.enqueue("w", {"n": 1})
    return run, coordinate(fleet)


def let_time_pass(fleet, coordinator, milliseconds):
    until = fleet.store.now() + milliseconds
    wait_until(settled_until(coordinator, lambda: fleet.store.now() > until))


def test_one_token_gets_the_claim_and_gets_it_again(fleet):
    dispatched(fleet)
    worker, attempt = join(fleet), pop(fleet)
    first = attempts.claim(fleet.store, attempt, "mine", worker)
    assert first.input == b'{"n":1}'
    assert attempts.claim(fleet.store, attempt, "other", worker) is None
    assert attempts.claim(fleet.store, attempt, "mine", worker) == first


def test_a_claim_needs_every_offer(fleet):
    dispatched(fleet, needs=["mac.files", "worker.gpu"])
    attempt = pop(fleet, "mac.files,worker.gpu")
    for offers in ([], ["mac.files"], ["mac.files", "worker.gpu2"]):
        assert attempts.claim(fleet.store, attempt, "t", join(fleet, offers=offers)) is None
    both = join(fleet, offers=["mac.files", "mac.lan", "worker.gpu"])
    assert attempts.claim(fleet.store, attempt, "t", both)


def test_a_repeated_report_changes_nothing(fleet):
    run, coordinator = dispatched(fleet)
    attempt, token = claim_next(fleet, join(fleet))
    assert attempts.report(fleet.store, attempt, token, SUCCESS) == "recorded"
    assert attempts.report(fleet.store, attempt, token, Outcome("failed")) == "stale"
    assert coordinator.drain() == 1
    assert run.wait(0)["success"]


def test_stale_report_changes_nothing(fleet):
    fleet.periods(attempt_lease="500ms")
    run, coordinator = dispatched(fleet)
    sleeper = join(fleet, "sleeper")
    old, old_token = claim_next(fleet, sleeper)
    wait_until(settled_until(coordinator, fleet.hints))
    new, token = claim_next(fleet, join(fleet))

    assert attempts.renew(fleet.store, sleeper, {old_token: old}).gone == [old_token]
    for attempt in (old, new):
        assert attempts.report(fleet.store, attempt, old_token, SUCCESS) == "stale"
    attempts.report(fleet.store, new, token, Outcome("succeeded", b'"new"'))
    settle(coordinator)
    assert run.result(0) == {"a": "new"}


def test_an_unsafe_step_waits_for_its_silent_worker_and_takes_its_report(fleet):
    fleet.periods(attempt_lease="500ms")
    run, coordinator = dispatched(fleet, **UNSAFE)
    mac = join(fleet, "mac")
    attempt, token = claim_next(fleet, mac)
    wait_until(settled_until(coordinator, step_is(run, "a", "unknown")))
    assert (run.inspect()["status"], fleet.hints()) == ("waiting", [])

    assert attempts.renew(fleet.store, mac, {token: attempt}).gone == []
    assert step_is(run, "a", "running")()
    attempts.report(fleet.store, attempt, token, SUCCESS)
    settle(coordinator)
    assert (run.wait(0)["success"], fleet.alerts()) == (True, [])


@pytest.mark.parametrize(
    ("fields", "queue"),
    [
        ({"timeout_ms": 1000}, "general"),
        ({"needs": ["mac.files"], "max_wait": "3s"}, "mac.files"),
    ],
)
def test_an_unknown_step_is_abandoned_in_the_end_and_a_late_report_is_kept(fleet, fields, queue):
    fleet.periods(attempt_lease="500ms")
    run, coordinator = dispatched(fleet, **UNSAFE, **fields)
    attempt, token = claim_next(fleet, join(fleet, offers=fields.get("needs", ())), queue)
    wait_until(settled_until(coordinator, run.has_ended))
    assert [alert["kind"] for alert in fleet.alerts()] == ["outcome_unknown"]

    assert attempts.report(fleet.store, attempt, token, Outcome("succeeded", b"[7]")) == "late"
    report = run.inspect()
    assert (report["status"], report["steps"]["a"]["outcome_unknown"]) == ("abandoned", True)
    assert report["steps"]["a"]["late_report"]["output"] == [7]
    assert (len(fleet.ledger()), fleet.keys("active:*"), fleet.keys("attempt:*")) == (1, [], [])


def test_a_mac_step_outwaits_its_timeout_since_the_mac_may_sleep(fleet):
    fleet.periods(attempt_lease="500ms")
    run, coordinator = dispatched(fleet, **UNSAFE, needs=["mac.files"], timeout_ms=100)
    claim_next(fleet, join(fleet, offers=["mac.files"]), "mac.files")
    wait_until(settled_until(coordinator, step_is(run, "a", "unknown")))
    let_time_pass(fleet, coordinator, 700)
    assert step_is(run, "a", "unknown")()


def test_max_wait_fails_the_step_names_the_need_and_takes_the_hint_back(fleet):
    run, coordinator = dispatched(fleet, needs=["mac.lan"], max_wait="1s")
    wait_until(settled_until(coordinator, run.has_ended))
    [alert] = fleet.alerts()
    assert (alert["kind"], alert["run_id"], run.wait()["status"]) == ("max_wait", run.id, "failed")
    assert "mac.lan" in alert["message"]
    assert fleet.hints("mac.lan") == []


def test_a_report_that_comes_after_a_stop_is_kept(fleet):
    run, coordinator = dispatched(fleet)
    attempt, token = claim_next(fleet, join(fleet))
    run.stop()
    settle(coordinator)
    assert attempts.report(fleet.store, attempt, token, SUCCESS) == "late"
    assert run.inspect()["steps"]["a"]["late_report"]["status"] == "succeeded"


def test_a_stop_beats_a_later_claim(fleet):
    run, coordinator = dispatched(fleet, **UNSAFE)
    attempt = pop(fleet)
    run.stop()
    settle(coordinator)
    assert attempts.claim(fleet.store, attempt, "t", join(fleet)) is None
    assert (run.wait(0)["status"], run.wait()["steps"]["a"]["outcome_unknown"]) == (
        "stopped",
        False,
    )


def test_only_a_hint_that_has_left_its_queue_is_sent_again(fleet):
    fleet.periods(resend_after="500ms")
    fleet.deploy("w", max_concurrent_runs=3)
    runs = [fleet.client.enqueue("w") for _ in range(3)]
    coordinator = coordinate(fleet)
    backlog = fleet.hints()
    let_time_pass(fleet, coordinator, 1500)
    assert fleet.hints() == backlog

    pop(fleet)
    wait_until(settled_until(coordinator, lambda: len(fleet.hints()) == 3))
    let_time_pass(fleet, coordinator, 1500)
    order = [pop(fleet).partition(":")[0] for _ in fleet.hints()]
    assert order == [runs[1].id, runs[2].id, runs[0].id]


def test_no_lease_is_judged_for_one_period_after_redis_was_away(fleet):
    fleet.periods(attempt_lease="2s")
    _, coordinator = dispatched(fleet)
    claim_next(fleet, join(fleet))
    lapsed = fleet.store.now() + 2100
    wait_until(lambda: fleet.store.now() > lapsed)  # No service gets through meanwhile.
    back = fleet.store.now()
    wait_until(settled_until(coordinator, fleet.hints))
    assert fleet.store.now() >= back + 2000
