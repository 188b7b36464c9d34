"""A Redis that loses data: the alert, and `wfq restore`."""

import codecs
import gzip
import json
import tracemalloc

import pytest

from tests.by_hand import perform_next, settle
from tests.ledger.ended_runs import (
    FAILURE,
    Keeper,
    a_line,
    alert_kinds,
    retain,
    roll_back,
    snapshot,
    wipe,
)
from wfq.ledger import renames, restoring
from wfq.model.config import Retention
from wfq.model.times import DAY, format_instant


def restore(fleet, *paths, dry_run=False):
    return restoring.restore(fleet.store, paths, [], Retention(), dry_run=dry_run)


def write(fleet, lines, name="copy.jsonl"):
    path = fleet.folder / name
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def aged(fleet, number, days, **fields):
    return a_line(number, finished_at=format_instant(fleet.store.now() - days * DAY), **fields)


def is_used(fleet, key, workflow="w"):
    return fleet.client.enqueue(workflow, key=key).duplicate


@pytest.mark.parametrize("wiped", [True, False])
@pytest.mark.parametrize("restarted", [True, False])
def test_a_loss_raises_one_alert_and_the_copies_go_on(fleet, keeper, wiped, restarted):
    first = keeper.end()
    saved = snapshot(fleet)
    lost = keeper.end()
    keepers = [keeper.copy(), Keeper(fleet, "two").copy()]
    roll_back(fleet, {} if wiped else saved)
    if restarted:
        keeper.coordinator.leave()
        keepers = [Keeper(fleet), Keeper(fleet, "two")]
    settle(keepers[0].coordinator)
    for each in keepers * 2:
        each.copy()
    assert alert_kinds(fleet) == ["redis_behind"]

    fleet.deploy("w")
    keepers[1].coordinator.leave()
    later = keepers[0].end()
    restore(fleet, keeper.path)
    assert [each.copy().ids() for each in keepers] == [[first.id, lost.id, later.id]] * 2
    assert alert_kinds(fleet) == ["redis_behind"]


def test_a_restart_with_nothing_lost_raises_nothing(fleet, keeper):
    retain(fleet, values=0, ledger=0)
    run = keeper.end()
    keeper.copy().prune().coordinator.leave()
    assert Keeper(fleet).copy().ids() == [run.id]
    assert fleet.alerts() == []


def test_the_command_restores_a_wiped_fleet_and_can_be_repeated(fleet, keeper):
    run = keeper.end("paid-17")
    env = {"WFQ_LEDGER": str(keeper.copy().path)}
    ledger = fleet.ledger()
    renames.record(renames.path_beside(keeper.path), renames.Rename("w", "v", fleet.store.now()))
    fleet.define("v")
    wipe(fleet)

    assert fleet.json("restore", "--dry-run", env=env)["keys"]["restored"] == 1
    assert fleet.keys() == []
    assert fleet.json("restore", env=env)["lines"]["restored"] == 1
    assert restore(fleet, keeper.path, dry_run=True).lines == {"present": 1}
    fleet.deploy("v")
    fleet.deploy("w")
    assert fleet.client.enqueue("v", key="paid-17").id == run.id
    assert not is_used(fleet, "paid-17")
    assert fleet.ledger() == ledger


def test_copies_are_merged_and_a_second_restore_changes_nothing(fleet, keeper):
    lines = [aged(fleet, number, 9 - number) for number in range(5)]
    paths = write(fleet, lines[:2] + lines[3:], "a"), write(fleet, lines[1:4], "b")
    assert restore(fleet, *paths).keys == {"restored": 5}
    before = snapshot(fleet)
    again = restore(fleet, *paths)
    assert again.keys == again.lines == {"present": 5}
    assert snapshot(fleet) == before
    assert keeper.copy().ids() == [line["run_id"] for line in lines]


def test_each_key_gets_what_is_left_of_its_period(fleet, keeper):
    lines = [aged(fleet, 0, 900, trigger="once"), aged(fleet, 1, 91), aged(fleet, 2, 60)]
    result = restore(fleet, write(fleet, lines))
    assert (result.keys, result.lines) == ({"restored": 2, "expired": 1}, {"expired": 3})
    lives = [fleet.store.call("PTTL", fleet.store.key("key:w", f"key-{n}")) for n in range(3)]
    assert (lives[0], lives[1], round(lives[2] / DAY)) == (-1, -2, 30)


def test_a_run_still_has_one_continuation_after_a_rollback(fleet, keeper):
    failed = keeper.end(outcome=FAILURE)
    saved = snapshot(fleet)
    continuation = failed.retry()
    perform_next(fleet, settle(keeper.coordinator))
    keeper.copy()
    roll_back(fleet, saved)
    restore(fleet, keeper.path)
    assert failed.inspect()["continued_by"] == failed.retry().id == continuation.id
    assert fleet.store.call("PTTL", fleet.store.key("continued", failed.id)) == -1


def test_what_has_run_or_will_run_twice_is_named(fleet, keeper):
    revived = fleet.client.enqueue("w")
    saved = snapshot(fleet)
    perform_next(fleet, settle(keeper.coordinator))
    first = keeper.end("twice")
    keeper.copy()
    roll_back(fleet, saved)
    second = fleet.client.enqueue("w", key="twice")
    result = restore(fleet, keeper.path)
    assert result.live_again == [revived.id]
    assert [(r["run_id"], r["other_run_id"]) for r in result.reused] == [(first.id, second.id)]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.replace(b"\n", b"  \r\n\r\n"),
        lambda text: (codecs.BOM_UTF8 + text) * 2,
        lambda text: text.rstrip(),
        gzip.compress,
    ],
    ids=["windows", "joined", "unended", "gzip"],
)
def test_a_file_as_people_save_it(fleet, keeper, save):
    path = write(fleet, [aged(fleet, 0, 1), aged(fleet, 1, 1, occurrence_key="é 1:*")])
    path.write_bytes(save(path.read_bytes()))
    result = restore(fleet, path)
    assert (result.keys, result.unreadable) == ({"restored": 2}, [])
    assert is_used(fleet, "key-0")
    assert is_used(fleet, "é 1:*")


def test_unreadable_lines_are_placed_and_the_rest_restored(fleet, keeper):
    path = write(fleet, [aged(fleet, 0, 1), {"run_id": "x"}, aged(fleet, 1, 1), aged(fleet, 2, 1)])
    path.write_bytes(path.read_bytes()[:-20])
    error = fleet.json("restore", path.name, exits=1)["error"]
    assert f"{path}:2: it has no workflow\n{path}:4: it is not whole JSON" in error
    assert is_used(fleet, "key-0")
    assert is_used(fleet, "key-1")


def test_memory_does_not_follow_the_size_of_the_file(fleet):
    ended = format_instant(fleet.store.now() - 40 * DAY)
    path = write(fleet, (a_line(n, finished_at=ended, error="e" * 3000) for n in range(2000)))
    tracemalloc.start()
    try:
        assert restore(fleet, path).keys == {"restored": 2000}
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()
