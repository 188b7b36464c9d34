"""A coordinator's next read goes out together with its commit."""

from tests.by_hand import coordinate
from wfq.ledger import store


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
