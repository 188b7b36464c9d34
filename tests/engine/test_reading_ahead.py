"""A coordinator's next read goes out together with its commit."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

from tests.by_hand import coordinate
from tests.waiting import wait_until
from wfq.ledger import store
from wfq.model.errors import FleetUnavailable


def test_a_commit_and_the_next_read_are_one_round_trip(fleet, monkeypatch):
    fleet.deploy("w", max_concurrent_runs=2)
    coordinator = coordinate(fleet)
    fleet.client.enqueue("w")
    coordinator.drain()  # so that Redis has the script
    fleet.client.enqueue("w")
    sent, exchange = [], store.exchange

    def noting(connection, commands, **how):
        sent.append([command[0] for command in commands])
        return exchange(connection, commands, **how)

    monkeypatch.setattr(store, "exchange", noting)
    assert (coordinator.drain(wait=True), coordinator.drain(wait=True)) == (1, 0)
    assert sent == [["XREAD"], ["EVALSHA", "XREAD"]]


def test_a_fenced_commit_waits_for_no_read_and_the_event_is_taken_again(fleet):
    fleet.deploy("w")
    coordinator = coordinate(fleet)
    run = fleet.client.enqueue("w")
    key = fleet.store.key(
        "partition", fleet.store.call("HGET", fleet.store.key("run", run.id), "partition").decode()
    )
    fleet.store.call("HSET", key, "commit", "another's", "commits", 9)
    coordinator.drain(wait=True)
    assert (coordinator.held, fleet.hints()) == ({}, [])
    coordinator.tick()
    assert (coordinator.drain(wait=True), len(fleet.hints())) == (1, 1)


def test_a_commit_is_known_as_made_though_the_read_behind_it_is_cut_off(fragile_fleet):
    """Or a Redis that came back without that commit would raise no alert."""
    (fleet := fragile_fleet).deploy("w", max_concurrent_runs=2)
    coordinator = coordinate(fleet)
    fleet.client.enqueue("w")
    coordinator.drain()
    fleet.client.enqueue("w")
    coordinator._spare_ms = lambda: 4000
    with ThreadPoolExecutor() as threads:
        passing = threads.submit(coordinator.drain, wait=True)
        wait_until(lambda: len(fleet.hints()) == 2)
        with contextlib.suppress(FleetUnavailable):
            fleet.store.call("SHUTDOWN", "NOSAVE", "NOW")
        assert passing.result() == 1
    assert max(position.commits for position in coordinator.held.values()) == 2
