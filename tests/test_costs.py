"""What a step and a run ask of Redis. One thread plays every part in turn, so counts are exact.

docs/performance.md gives the same figures.
"""

import contextlib
from functools import partial

import pytest

from tests.by_hand import coordinate, join, perform_next
from wfq.ledger import seats, store
from wfq.ledger.seats import Seat
from wfq.steps.executors import Executors
from wfq.tasks.disk import Scratch
from wfq.tasks.slot import Slots
from wfq.tasks.trust import Trust

SAME = {"uses": "A_SAME"}


def chain(length):
    steps = {f"s{n}": SAME | {"needs": [f"s{n - 1}"]} for n in range(1, length)}
    return {"s0": SAME} | steps


def fan_out(length):
    return {"each": SAME | {"for_each": list(range(length)), "max_parallel": 50}}


@pytest.fixture
def cost_of(fragile_fleet, monkeypatch):
    """The round trips and commands of a second run of so many steps, with those inside scripts."""
    fleet, trips, exchange = fragile_fleet, [], store.exchange
    fleet.periods(attempt_lease="10m", service_lease="10m")
    fleet.action("A_SAME", "def execute(input, ctx): return 1")
    monkeypatch.setattr(store, "exchange", lambda *a, **k: trips.append(1) or exchange(*a, **k))
    monkeypatch.setattr(seats, "_PATIENCE_MS", 600_000)
    worker, coordinator = join(fleet), coordinate(fleet)
    seat = Seat(fleet.store, worker, "one")
    seat.take(["general"])

    def spent():
        stats = fleet.store.call("INFO", "stats").decode()
        return len(trips), int(stats.partition("total_commands_processed:")[2].split()[0])

    def run(slots, steps):
        started = fleet.client.enqueue("w")
        while steps:
            coordinator.drain()
            seat.sit()
            assert seat.taken
            while seat.taken:
                slots.run(seat.taken, lambda *report: seat.take(["general"], report), len)
                steps -= 1
        coordinator.drain()
        assert started.result(0)

    def measure(slots, shape, steps):
        fleet.deploy("w", shape(steps))
        run(slots, steps)
        before = spent()
        run(slots, steps)
        return tuple(after - then - 1 for after, then in zip(spent(), before, strict=True))

    scratch, trust = Scratch(fleet.store, fleet.folder / "runs"), Trust(fleet.store, "server", ())
    with contextlib.closing(Executors()) as executors:
        slots = Slots(fleet.store, worker, executors, fleet.folder / "bundles", scratch, trust)
        yield partial(measure, slots)
        slots.leases.drop_all()


@pytest.mark.parametrize(("shape", "cost"), [(chain, (4, 44)), (fan_out, (1, 32))])
def test_what_a_step_costs_in_round_trips_and_commands(cost_of, shape, cost):
    pairs = zip(cost_of(shape, 20), cost_of(shape, 40), strict=True)
    assert tuple((more - fewer) / 20 for fewer, more in pairs) == cost


def test_what_a_run_of_one_step_costs_in_round_trips_and_commands(cost_of):
    assert cost_of(chain, 1) == (9, 110)


def test_the_result_of_a_run_that_was_just_enqueued_is_one_round_trip(fleet, monkeypatch):
    fleet.deploy("w")
    run, coordinator = fleet.client.enqueue("w"), coordinate(fleet)
    perform_next(fleet, coordinator)
    trips, exchange = [], store.exchange
    monkeypatch.setattr(store, "exchange", lambda *a, **k: trips.append(1) or exchange(*a, **k))
    assert (run.result(), run.result(), len(trips)) == ({"only": {}}, {"only": {}}, 1)
