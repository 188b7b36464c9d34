"""Slots that stay for more steps: their calls made by hand, and then real workers."""

import contextlib
import json
import signal

import pytest

from tests.by_hand import SUCCESS, coordinate, join, settle, settled_until
from tests.fleet import shell
from tests.waiting import wait_until
from wfq.ledger import attempts, seats
from wfq.ledger.members import Member
from wfq.ledger.seats import Seat
from wfq.model.errors import FleetUnavailable
from wfq.steps.executors import Executors
from wfq.tasks.app import make_app
from wfq.tasks.disk import Scratch
from wfq.tasks.listing import Listing
from wfq.tasks.slot import Slots
from wfq.tasks.staying import Staying
from wfq.tasks.trust import Trust

GENERAL = ["general"]
TWO_STEPS = {"a": shell(), "b": shell(needs=["a"])}


@pytest.fixture
def seat(fleet, monkeypatch):
    monkeypatch.setattr(seats, "_PATIENCE_MS", 60_000)
    return Seat(fleet.store, join(fleet), "one")


@pytest.fixture
def staying(fleet):
    """A slot's stay, to be run on the test's own thread, and the event that a signal sets first."""
    store, worker = fleet.store, join(fleet)
    scratch, trust = Scratch(store, fleet.folder / "runs"), Trust(store, worker.name, ())
    with (
        contextlib.closing(Executors()) as executors,
        contextlib.closing(Listing(make_app(fleet.url, fleet.prefix), worker.name)) as listing,
    ):
        slots = Slots(store, worker, executors, fleet.folder / "bundles", scratch, trust)
        yield Staying(store, worker, slots, listing, GENERAL).stay, slots.draining
        slots.leases.drop_all()


def report(seat):
    return seat.take(GENERAL, (seat.taken.attempt, seat.taken.token, SUCCESS))


def test_a_sitting_slot_is_handed_the_next_step_with_no_message(fleet, seat):
    fleet.deploy("w", TWO_STEPS)
    run, coordinator = fleet.client.enqueue("w"), coordinate(fleet)
    seat.take(GENERAL)
    assert (seat.taken.claim.step, report(seat), seat.sitting) == ("a", "recorded", True)
    settle(coordinator)
    assert fleet.hints() == []
    seat.sit()
    assert (seat.taken.claim.step, report(seat)) == ("b", "recorded")
    settle(coordinator)
    seat.sit()
    assert (run.result(0), seat.taken, seat.sitting) == ({"b": {}}, None, False)
    assert fleet.keys("idle:*") + fleet.keys("bell:*") == []


def test_a_slot_is_handed_one_step_though_it_sits_for_two_queues(fleet, seat):
    fleet.deploy("w", {"a": shell(), "b": shell(needs=["mac.files"])}, concurrency=2)
    mac = Member("worker", "mac", offers=("mac.files",), general=True)
    Seat(fleet.store, mac, "one").take(["general", "mac.files"])
    fleet.client.enqueue("w")
    coordinate(fleet)
    assert len(fleet.hints() + fleet.hints("mac.files")) == 1


def test_a_call_whose_reply_was_lost_gets_the_same_attempt_again(fleet, seat, monkeypatch):
    fleet.deploy("w", {name: shell() for name in "abc"}, concurrency=3)
    fleet.client.enqueue("w")
    coordinate(fleet)
    seat.take(GENERAL)
    first, send, lost = seat.taken, fleet.store.run, []

    def lose_the_reply(*arguments, **how):
        lost.append(send(*arguments, **how))
        raise FleetUnavailable

    with monkeypatch.context() as patch, pytest.raises(FleetUnavailable):  # noqa: PT012
        patch.setattr(fleet.store, "run", lose_the_reply)
        report(seat)
    seat.take(GENERAL, (first.attempt, first.token, SUCCESS))
    assert (seat.taken.attempt, len(fleet.hints())) == (lost[0][1].decode(), 1)


def test_the_note_of_a_claim_outlasts_a_long_sleep_and_other_notes_soon_go(fleet, seat):
    fleet.deploy("w")
    fleet.client.enqueue("w")
    coordinate(fleet)
    note, week = fleet.store.key("seat", seat.name), 7 * 24 * 3600
    seat.take(GENERAL)
    assert fleet.store.call("TTL", note) > week
    report(seat)
    assert 0 < fleet.store.call("TTL", note) <= 3600


def test_a_call_that_arrives_after_a_later_one_claims_nothing(fleet, seat, monkeypatch):
    fleet.deploy("w", {name: shell() for name in "abc"}, concurrency=3)
    fleet.client.enqueue("w")
    coordinate(fleet)
    sent, send = [], fleet.store.run
    monkeypatch.setattr(fleet.store, "run", lambda *a, **how: sent.append(a) or send(*a, **how))
    seat.take(GENERAL)
    report(seat)
    assert (send(*sent[0]), len(fleet.hints())) == ([b"stale", b"leaving"], 1)


def test_a_step_handed_to_a_slot_that_has_vanished_is_sent_again(fleet, seat):
    fleet.periods(resend_after="100ms")
    fleet.deploy("w")
    seat.take(GENERAL)
    fleet.client.enqueue("w")
    coordinator = coordinate(fleet)
    assert (len(fleet.keys("bell:*")), fleet.hints()) == (1, [])
    [hint] = wait_until(settled_until(coordinator, fleet.hints))
    assert json.loads(hint)["headers"]["shadow"] == "w/only"


def test_a_step_handed_to_a_slot_that_drains_goes_back_at_once(fleet, seat):
    fleet.deploy("w")
    seat.take(GENERAL)
    fleet.client.enqueue("w")
    coordinate(fleet)
    seats.clear(fleet.store, [seat], GENERAL)
    seat.sit()
    assert (seat.taken, len(fleet.hints())) == (None, 1)


def test_a_staying_slot_takes_its_queues_in_turn(fleet):
    def note(word, **fields):
        return {"only": shell(f"echo {word} >> {fleet.journal}; echo 1", **fields)}

    fleet.deploy("many", note("many"), max_concurrent_runs=10)
    fleet.deploy("few", note("few", needs=["mac.files"]), max_concurrent_runs=10)
    for name in ["many"] * 10 + ["few"] * 3:
        fleet.client.enqueue(name)
    coordinate(fleet)
    fleet.start("worker", "--concurrency", "1", "--offers", "mac.files", "--general")
    wait_until(lambda: len(fleet.notes()) == 13)
    assert fleet.notes()[:9].count(["few"]) == 3


def test_a_staying_slot_finishes_its_step_on_sigterm_and_takes_no_other(fleet):
    steps = {"a": shell(), "b": fleet.noted(gated=True), "c": fleet.noted()}
    fleet.deploy("w", steps, concurrency=3)
    run, coordinator = fleet.client.enqueue("w"), coordinate(fleet)
    worker = fleet.start("worker", "--concurrency", "1")
    wait_until(fleet.notes)
    assert len(fleet.keys("seat:*")) == 1
    worker.send_signal(signal.SIGTERM)
    wait_until(lambda: "Waiting for 1 step" in fleet.log())
    fleet.open_gate()
    assert worker.wait(45) == 0
    settle(coordinator)
    assert run.inspect()["steps"]["b"]["status"] == "succeeded"
    assert (len(fleet.notes()), len(fleet.hints())) == (1, 1)


def test_a_step_that_dies_in_a_shutdown_is_the_last_that_its_slot_takes(
    fleet, staying, monkeypatch
):
    stay, draining = staying
    fleet.deploy("w", {"a": shell("kill -TERM $$"), "b": fleet.noted()}, concurrency=2)
    fleet.client.enqueue("w")
    coordinate(fleet)
    monkeypatch.setattr(draining, "wait", lambda _: draining.set() or True)
    stay()
    assert (fleet.notes(), len(fleet.hints())) == ([], 1)


def test_a_draining_slot_runs_a_claim_that_replicas_were_slow_to_confirm(
    fleet, staying, monkeypatch
):
    (stay, draining), confirmed = staying, attempts.confirmed
    fleet.deploy("w", {"a": fleet.noted(side_effects=["write"])})
    run, coordinator = fleet.client.enqueue("w"), coordinate(fleet)

    def behind_at_first(*claim):
        if draining.is_set():
            return confirmed(*claim)
        draining.set()
        raise FleetUnavailable

    monkeypatch.setattr(attempts, "confirmed", behind_at_first)
    stay()
    settle(coordinator)
    assert (run.result(0), len(fleet.notes())) == ({"a": "done"}, 1)


def test_a_staying_slot_looks_in_its_workers_own_queue_after_that_was_unlisted(fleet):
    fleet.periods(service_lease="1s")
    own = fleet.noted(gated=True, same_worker_as="a", needs=["a"])
    fleet.deploy("w", {"a": shell(), "b": own})
    fleet.client.enqueue("w")
    coordinator, store, check_ins = coordinate(fleet), fleet.store, set()
    fleet.start("worker", "--concurrency", "1", "--name", "one")
    wait_until(settled_until(coordinator, fleet.notes))
    wait_until(settled_until(coordinator, lambda: store.call("SCARD", store.key("queues")) == 1))

    def has_checked_in_twice():
        check_ins.add(store.call("ZSCORE", store.key("seen", "worker"), "one"))
        return len(check_ins) > 2

    wait_until(has_checked_in_twice)
    # Sitting down for a queue gives its list of seats an expiry.
    store.call("ZADD", idle := store.key("idle", "general@one"), 0, "a seat long gone")
    fleet.open_gate()
    wait_until(lambda: store.call("PTTL", idle) != -1)
