import json
import signal
import threading

from tests.by_hand import coordinate, perform_next, settle, settled_until
from tests.fleet import shell, step_is
from tests.waiting import wait_until
from wfq.engine import cache, rules
from wfq.engine.coordinator import Coordinator
from wfq.ledger import attempts, members, outages
from wfq.ledger.deployments import PARTITIONS

CHAIN = {"a": shell(), "b": shell(needs=["a"])}


def test_a_chore_that_meets_a_fault_is_tried_again(monkeypatch, caplog):
    monkeypatch.setattr(outages, "_FAULT_SECONDS", 0)
    stop, passes = threading.Event(), [lambda: 1 / 0, lambda: stop.set() or 0]
    outages.keep_up(lambda: passes.pop(0)(), stop)
    assert not passes
    assert "ZeroDivisionError" in caplog.text


def test_an_ended_run_leaves_its_line_its_values_and_nothing_live(fleet):
    fleet.deploy("w", {"a": shell(max_wait="1h"), "b": shell(needs=["a"])}, deadline_ms=60_000)
    run = fleet.client.enqueue("w")
    coordinator = coordinate(fleet)
    perform_next(fleet, coordinator)
    perform_next(fleet, coordinator)

    assert [line["run_id"] for line in fleet.ledger()] == [run.id]
    live = ("attempt:*", "timers:*", "unclaimed:*", "queue:*", "active:*", "queued:*")
    assert [key for pattern in live for key in fleet.keys(pattern)] == []
    store = fleet.store
    assert [store.call("XLEN", store.key(key)) for key in fleet.keys("inbox:*")] == [0]
    assert {store.call("TTL", store.key(k, run.id)) // 3600 for k in ("run", "history")} <= {
        167,
        168,
    }
    history = map(json.loads, store.call("LRANGE", store.key("history", run.id), 0, -1))
    assert [entry["event"] for entry in history] == ["admitted", "attempt", "attempt"]


def test_coordinators_share_the_partitions(fleet):
    first, second = coordinate(fleet), coordinate(fleet)
    assert (len(first.held), len(second.held)) == (PARTITIONS, 0)
    settle(first), settle(second)
    assert len(first.held) == len(second.held) == PARTITIONS / 2
    assert first.held.keys().isdisjoint(second.held)
    first.leave()
    assert len(settle(second).held) == PARTITIONS


def test_a_coordinator_that_lost_its_partition_commits_nothing(fleet):
    fleet.periods(service_lease="500ms")
    fleet.deploy("w")
    frozen, successor = coordinate(fleet), Coordinator(fleet.store)
    wait_until(settled_until(successor, lambda: len(successor.held) == PARTITIONS))

    fleet.client.enqueue("w")
    assert frozen.drain() == 1
    assert (fleet.hints(), frozen.held) == ([], {})
    settle(successor)
    assert len(fleet.hints()) == 1


def test_a_coordinator_does_not_trust_its_cache_after_another_held_the_partition(fleet):
    fleet.periods(service_lease="500ms")
    fleet.deploy("w", CHAIN)
    run = fleet.client.enqueue("w")
    first, second = coordinate(fleet), Coordinator(fleet.store)
    wait_until(settled_until(second, lambda: len(second.held) == PARTITIONS))
    perform_next(fleet, second)
    second.leave()
    perform_next(fleet, settle(first))
    assert run.result(0) == {"b": {}}


def test_every_write_is_safe_to_send_twice(fleet, monkeypatch):
    once = fleet.store.run

    def twice(*call, **how):
        once(*call, **how)
        return once(*call, **how)

    monkeypatch.setattr(fleet.store, "run", twice)
    fleet.deploy("w", CHAIN)
    run = fleet.client.enqueue("w")
    coordinator = coordinate(fleet)
    assert len(fleet.hints()) == 1
    monkeypatch.undo()
    perform_next(fleet, coordinator)
    perform_next(fleet, coordinator)
    assert (run.result(0), len(fleet.ledger())) == ({"b": {}}, 1)


def test_runs_that_fall_out_of_the_cache_go_on_from_redis(fleet, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 1)
    fleet.deploy("w", CHAIN, max_concurrent_runs=3)
    runs = [fleet.client.enqueue("w") for _ in range(3)]
    coordinator = coordinate(fleet)
    for _ in range(6):
        perform_next(fleet, coordinator)
    assert [run.result(0) for run in runs] == [{"b": {}}] * 3


def test_a_run_of_5000_steps_commits(fleet):
    fleet.deploy("w", {f"s{n}": shell() for n in range(5000)}, concurrency=64)
    run = fleet.client.enqueue("w")
    coordinator = coordinate(fleet)
    assert attempts.queue_depths(fleet.store) == {"general": 64}
    run.stop()
    settle(coordinator)
    assert (len(run.wait(0)["steps"]), fleet.hints()) == (5000, [])


def test_an_engine_fault_fails_one_run_and_the_partition_goes_on(fleet, monkeypatch, caplog):
    real = rules.advance

    def faulty(plan, run, event, now):
        if run.input:
            raise KeyError(run.input["text"])
        return real(plan, run, event, now)

    monkeypatch.setattr(rules, "advance", faulty)
    fleet.deploy("w")
    poisoned, healthy = fleet.client.enqueue("w", {"text": "PLANTED"}), fleet.client.enqueue("w")
    perform_next(fleet, coordinate(fleet))

    assert (poisoned.wait(0)["status"], healthy.wait(0)["status"]) == ("failed", "succeeded")
    assert [(a["kind"], a["run_id"]) for a in fleet.alerts()] == [("engine_error", poisoned.id)]
    assert "KeyError" in caplog.text
    assert "PLANTED" not in caplog.text + json.dumps([fleet.alerts(), fleet.ledger()])


def test_a_run_whose_bundle_is_gone_fails_with_the_mend(fleet):
    bundle = fleet.deploy("w")
    run = fleet.client.enqueue("w")
    fleet.store.call("DEL", fleet.store.key("blob", bundle.hash))
    coordinate(fleet)
    assert "deploy the workflow again" in run.wait(0)["error"]


def test_a_redis_that_is_behind_the_last_commit_raises_one_alert(fleet):
    fleet.deploy("w")
    fleet.client.enqueue("w")
    coordinator = coordinate(fleet)
    fleet.store.call("DEL", *map(fleet.store.key, fleet.keys()))
    settle(settle(coordinator))
    assert [alert["kind"] for alert in fleet.alerts()] == ["redis_behind"]


def test_a_slow_pass_keeps_its_partitions(fleet):
    fleet.periods(service_lease="2s")
    busy, rival = coordinate(fleet), Coordinator(fleet.store)
    two_leases_on = fleet.store.now() + 4000

    def time_passed():
        busy.cover_long_pass()
        assert not settle(rival).held
        return fleet.store.now() > two_leases_on

    wait_until(time_passed)


def test_a_second_coordinator_finishes_the_runs_of_one_that_was_killed(fleet):
    fleet.deploy(
        "w", {"a": fleet.noted(gated=True, side_effects=["write"]), "b": shell(needs=["a"])}
    )
    fleet.serve()
    run = fleet.client.enqueue("w")
    wait_until(step_is(run, "a", "running"))
    fleet.coordinator.send_signal(signal.SIGKILL)
    fleet.open_gate()
    fleet.start("coordinator")
    assert run.result(30) == {"b": {}}
    assert (len(fleet.notes()), len(fleet.ledger())) == (1, 1)


def test_each_coordinator_copies_the_whole_ledger(fleet):
    names = [f"w{number}" for number in range(8)]
    for name in names:
        fleet.deploy(name)
    copies = [fleet.folder / "one.jsonl", fleet.folder / "two.jsonl"]
    for copy in copies:
        fleet.start("coordinator", env={"WFQ_LEDGER": str(copy)})
    fleet.start("worker")
    wait_until(lambda: len(set(members.lease_holders(fleet.store)[1]) - {""}) == 2)
    for run in [fleet.client.enqueue(name) for name in names]:
        run.result(30)

    for copy in copies:
        wait_until(lambda: copy.read_text().count("\n") == len(names))  # noqa: B023
        assert list(map(json.loads, copy.read_text().splitlines())) == fleet.ledger()
