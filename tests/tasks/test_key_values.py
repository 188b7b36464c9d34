"""The stores behind `kv`, which must all behave alike."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import wfq
from tests.waiting import wait_until
from wfq.ledger import renames
from wfq.local.file_key_values import FileKeyValues
from wfq.steps.key_values import KeyValues, prepare
from wfq.tasks.key_values import FleetKeyValues


@pytest.fixture(params=["redis", "file", "memory"])
def store_of(request, fleet, tmp_path):
    return {
        "redis": lambda workflow: FleetKeyValues(fleet.store, workflow),
        "file": lambda workflow: FileKeyValues(tmp_path / ".wfq", workflow),
        "memory": lambda workflow: KeyValues(),
    }[request.param]


def do(store, verb, key, value=None, ttl=None):
    return prepare(store, verb, key, value, ttl)()


def test_keys_stay_text_and_belong_to_one_workflow(store_of):
    ours, theirs = store_of("shop"), store_of("shop/eu")
    keys = ["a", "A", "a ", "*", "/eu:a", "a\0b", "'; DROP TABLE kv; --", "é\r\n", "1", "1.0"]
    for number, key in enumerate(keys):
        do(ours, "set", key, number)
    do(ours, "delete", "*")
    assert [do(ours, "get", key) for key in keys] == [0, 1, 2, None, 4, 5, 6, 7, 8, 9]
    assert do(theirs, "get", "a") is None


def test_one_of_many_adds_wins_and_may_be_sent_again(store_of):
    store = store_of("w")
    adds = [prepare(store, "add", "k", True, None) for _ in range(8)]
    with ThreadPoolExecutor(8) as threads:
        won = list(threads.map(lambda add: add(), adds))
    assert won.count(True) == 1
    assert [add() for add in adds] == won


def test_a_full_store_has_room_again_once_a_key_expires(store_of, monkeypatch):
    monkeypatch.setattr("wfq.steps.key_values.MAX_KEYS", 2)
    store = store_of("w")
    do(store, "set", "a", 1)
    do(store, "set", "b", 1)
    with pytest.raises(wfq.CapabilityError, match="Delete some, or use a ttl"):
        do(store, "set", "c", 1)
    do(store, "set", "b", 2, ttl=0.01)
    wait_until(lambda: do(store, "get", "b") is None)
    assert do(store, "add", "c", 3)
    assert do(store, "get", "a") == 1


def test_nothing_stays_in_redis_after_the_last_key(fleet):
    store = FleetKeyValues(fleet.store, "w")
    do(store, "set", "brief", 1, ttl=0.05)
    do(store, "set", "lasting", 1)
    assert "kv:w:lasting" in fleet.keys("kv*")
    do(store, "delete", "lasting")
    wait_until(lambda: not fleet.keys("kv*"))


def test_a_store_follows_its_workflows_rename(fleet):
    old, new = (FleetKeyValues(fleet.store, name) for name in ("old", "new"))
    do(old, "set", "cursor", 7)
    renames.apply(fleet.store, [renames.Rename("old", "new", fleet.store.now())])
    assert do(new, "get", "cursor") == 7
    do(old, "set", "cursor", 8)  # by a run that was live at the time
    assert do(new, "get", "cursor") == 8


def test_a_redis_that_is_nearly_full_takes_no_new_key(fragile_fleet):
    store = FleetKeyValues(fragile_fleet.store, "w")
    do(store, "set", "cursor", 10)
    fragile_fleet.store.call("CONFIG", "SET", "maxmemory", "1")
    with pytest.raises(wfq.CapabilityError, match="Raise maxmemory"):
        do(store, "set", "new", 1)
    do(store, "set", "cursor", 11)
    assert do(store, "get", "cursor") == 11


def test_a_file_that_is_damaged_or_newer_is_named_and_left_alone(tmp_path):
    path, store = tmp_path / "kv.sqlite3", FileKeyValues(tmp_path, "w")
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(wfq.CapabilityError, match="Upgrade wfq"):
        do(store, "set", "a", 1)
    path.write_text("not a database" * 100)
    with pytest.raises(wfq.CapabilityError, match=r"cannot use .*kv\.sqlite3"):
        do(store, "set", "a", 1)
    assert path.read_text() == "not a database" * 100
