"""The `store` and `sync` actions, on each of the stores."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

from tests.waiting import wait_until
from wfq.definition.actions import find_action
from wfq.definition.home import Home
from wfq.local.file_key_values import FileKeyValues
from wfq.model.errors import FleetUnavailable
from wfq.model.plan import Step
from wfq.model.schemas import Schema
from wfq.model.times import DAY, parse_instant
from wfq.model.values import dump
from wfq.steps.job import Cancel
from wfq.steps.key_values import KeyValues, prepare
from wfq.steps.lone_action import lone_job
from wfq.steps.memory.step import OPERATIONS, remember
from wfq.steps.provisions import Provisions
from wfq.tasks.key_values import FleetKeyValues

PACKAGES = {name: find_action(Home(Path("nowhere")), name) for name in OPERATIONS}
CONTRACTS = {n: (Schema(p.manifest.input), Schema(p.manifest.output)) for n, p in PACKAGES.items()}
BIG = 2**70 + 1


class Steps:
    """Attempts, each held to its action's manifest. A failed one gives its error line."""

    def __init__(self, store):
        self.store = store

    def __call__(self, name, again=None, **fields):
        takes, gives = CONTRACTS[name]
        assert not takes.misfit(fields, "input")
        job = replace(
            lone_job(Step("s", PACKAGES[name].work), Path()),
            input=dump(fields),
            idempotency_key=again or str(uuid.uuid4()),
            provisions=Provisions(key_values=self.store),
        )
        outcome = remember(name, job, Cancel())
        if outcome.status != "succeeded":
            return outcome.error
        output = json.loads(outcome.output)
        assert not gives.misfit(output, "output")
        return output

    def later(self):
        """An instant after all that has been seen so far."""
        before = self("sync.watermark")["now"]
        return wait_until(lambda: (now := self("sync.watermark")["now"]) > before and now)

    def unseen(self, since, **fields):
        return [each["id"] for each in self("sync.unseen", since=since, **fields)["records"]]


@pytest.fixture(params=["redis", "file", "memory"])
def do(request, tmp_path):
    if request.param == "redis":
        return Steps(FleetKeyValues(request.getfixturevalue("fleet").store, "w"))
    return Steps(FileKeyValues(tmp_path, "w") if request.param == "file" else KeyValues())


def test_a_value_comes_back_exactly_and_kv_has_the_same_keys(do):
    assert do("store.get", key="k", default=5) == {"found": False, "value": 5}
    for value in (None, False, "", [], {}, {"z": BIG, "a": [1.0, 1e-320, "é\0/"]}):
        do("store.put", key="k", value=value)
        assert repr(do("store.get", key="k", default=5)) == repr({"found": True, "value": value})
    assert prepare(do.store, "get", "k", None, None)()["z"] == BIG
    prepare(do.store, "set", "7", BIG, None)()
    assert do("store.increment", key=7, by=-BIG * 2) == {"value": -BIG}


def test_a_counter_is_exact_at_any_size(do):
    total = 0
    for by in (1, -1, -7, 10**15 - 1, 10**15 - 1, 2**53, 1, -(2**53), -(2 * 10**15), 1):
        total += by
        assert do("store.increment", key="n", by=by) == {"value": total}


def test_names_that_look_alike_are_apart(do):
    names = ["a", ["a"], ["a", "b"], ["a:b"], "a:b", 'a":b', "watermarks", "a\n", "*"]
    for number, name in enumerate(names):
        do("store.put", key=name, value=number)
        do("sync.record", scope=name, id="b", local_id=number, position=number)
    for number, name in enumerate(names):
        assert do("store.get", key=name)["value"] == number
        assert do("sync.check", scope=name, id="b")["local_id"] == number
        assert do("sync.watermark", scope=name)["position"] == number


def test_a_swap_compares_as_a_condition_does(do):
    assert do("store.cas", key="k", expected=0, value=1) == {"swapped": False, "value": None}
    assert do("store.cas", key="k", expected=0, default=0, value={"a": 1, "b": BIG})["swapped"]
    for other in (None, {"a": True, "b": BIG}, {"a": 1, "b": BIG + 1}):
        assert not do("store.cas", key="k", expected=other, value=2)["swapped"]
    assert do("store.cas", key="k", expected={"b": BIG, "a": 1.0}, value=None)["swapped"]
    assert do("store.cas", key="k", value="mine") == {"swapped": True, "value": "mine"}


def test_a_repeat_gives_the_first_answer_and_undoes_nothing_newer(do):
    steps = [
        ("store.increment", {"key": "n"}),
        ("store.put", {"key": "p", "value": "old"}),
        ("store.cas", {"key": "c", "value": "old"}),
        ("sync.record", {"id": 1, "fingerprint": "old"}),
        ("sync.forget", {"id": 2}),
    ]
    first = [do(name, again=name, **fields) for name, fields in steps]
    for key, value in (("n", 10), ("p", "new"), ("c", None)):
        do("store.put", key=key, value=value)
    for id in (1, 2):
        do("sync.record", id=id, fingerprint="new")
    assert [do(name, again=name, **fields) for name, fields in steps] == first
    assert [do("store.get", key=key)["value"] for key in "npc"] == [10, "new", None]
    assert [do("sync.check", id=id)["fingerprint"] for id in (1, 2)] == ["new", "new"]


def test_a_lost_reply_counts_once(do, monkeypatch):
    write = do.store.write

    def unanswered(writes):
        monkeypatch.setattr(do.store, "write", write)
        write(writes)
        raise FleetUnavailable("Redis hung up.")

    monkeypatch.setattr("wfq.steps.memory.step._OUTAGE_PAUSE", 0)
    monkeypatch.setattr(do.store, "write", unanswered)
    assert [do("store.increment", key="n")["value"] for _ in range(2)] == [1, 2]


def test_workers_that_race_lose_no_count_and_add_none(do, monkeypatch):
    monkeypatch.setattr("wfq.steps.memory.store._COUNTING", nullcontext())  # as in processes
    with ThreadPoolExecutor(6) as threads:
        found = list(threads.map(lambda n: do("store.increment", f"k{n // 2}", key="n"), range(24)))
    assert found[::2] == found[1::2]
    assert sorted(each["value"] for each in found[::2]) == list(range(1, 13))


def test_a_counter_keeps_the_ttl_that_it_began_with(do):
    do("store.increment", key="lasting")
    do("store.increment", key="lasting", ttl="1ms")
    do("store.increment", key="brief", ttl="30ms")
    wait_until(lambda: do("store.increment", key="brief")["value"] == 1)
    assert do("store.get", key="lasting")["value"] == 2


def test_a_record_is_new_until_recorded_and_then_compared(do):
    post = {"title": "a", "n": BIG}
    seen = do("sync.check", id=7, fingerprint=post, item=post)
    assert (seen["status"], seen["item"], seen["first_seen"]) == ("new", post, None)
    assert do("sync.check", id=7)["status"] == "new"
    first = do("sync.record", id=7, fingerprint=seen["fingerprint"], local_id=BIG)
    assert do("sync.check", id="7", fingerprint={"n": BIG, "title": "a"})["status"] == "unchanged"
    assert do("sync.check", id=7)["status"] == "unchanged"
    assert do("sync.check", id=7, fingerprint=None)["status"] == "changed"
    do.later()
    do("sync.record", id=7, fingerprint="v2")
    seen = do("sync.check", id=7, fingerprint=post)
    assert (seen["status"], seen["local_id"]) == ("changed", BIG)
    assert first["first_seen"] == seen["first_seen"] < seen["last_seen"]
    assert [do("sync.forget", id=7)["found"] for _ in range(2)] == [True, False]
    assert do("sync.check", id=7)["status"] == "new"


def test_unseen_lists_what_a_pass_neither_recorded_nor_touched(do):
    for id in ("z", "touched", "recorded", 1):
        do("sync.record", id=id)
        start = do.later()
    do("sync.record", scope="other", id="x", ttl="1ms")
    do("sync.record", id="recorded")
    assert [do("sync.touch", id=id)["found"] for id in ("touched", "stranger")] == [True, False]
    assert do.unseen(start) == ["z", 1]
    assert [do("sync.unseen", since=start, limit=n)["more"] for n in (1, 2)] == [True, False]
    assert do.unseen("1h") == []
    do("sync.forget", id="z")
    assert do.unseen(start) == [1]
    wait_until(lambda: do("sync.check", scope="other", id="x")["status"] == "new")
    assert do.unseen(do.later(), scope="other") == []


@pytest.mark.parametrize(
    ("lower", "higher"),
    [(BIG, BIG + 1), ("9", "10"), ("2026-01-01T09:00+09:00", "2026-01-01T01:00Z"), ("a9", "b")],
)
def test_the_watermark_only_moves_forward(lower, higher):
    do = Steps(KeyValues())
    assert do("sync.watermark", default=0)["position"] == 0
    for position in (lower, higher, lower, None):
        do("sync.record", id="a", position=position)
    assert do("sync.watermark", default=0)["position"] == higher


def test_a_refused_record_moves_no_watermark(do, monkeypatch):
    monkeypatch.setattr("wfq.steps.key_values.MAX_RECORDS", 1)
    monkeypatch.setattr("wfq.steps.key_values.MAX_TABLES", 2)
    do("sync.record", id=1, position=1)
    assert "limit of 1 records" in do("sync.record", id=2, position=2)
    assert "limit of 2 scopes" in do("sync.record", scope="other", id=2)
    assert do("sync.watermark")["position"] == 1
    do("sync.forget", id=1)
    assert do("sync.record", id=2)["id"] == 2


@pytest.mark.parametrize(
    ("name", "fields", "said"),
    [
        ("store.increment", {"key": "text"}, "holds a string, and not an integer"),
        ("store.put", {"key": "k", "value": 1, "ttl": "4242"}, "ttl is not a duration"),
        ("store.put", {"key": "k", "value": "4242" * 70_000}, "at most 256 KB"),
        ("store.get", {"key": ""}, "a key has 1 to 1,024 bytes"),
        ("sync.check", {"id": "4242" * 300}, "an id has 1 to 1,024 bytes"),
        ("sync.record", {"id": 1, "local_id": "4242" * 300}, "at most 1 KB"),
        ("sync.record", {"id": 1, "position": "x4242"}, "one is a number and one is text"),
        ("sync.unseen", {"since": "4242-01-01"}, "neither an ISO time"),
    ],
)
def test_a_refusal_names_its_cause_and_quotes_no_value(name, fields, said):
    do = Steps(KeyValues())
    do("store.put", key="text", value="4242")
    do("sync.record", id=0, position=4242)
    error = do(name, **fields)
    assert error.startswith(f"{name}: ")
    assert said in error
    assert "4242" not in error


def test_only_receipts_stay_in_redis_and_they_outlast_a_retry(fleet):
    do = Steps(FleetKeyValues(fleet.store, "w"))
    do("store.cas", "a", key="k", value="private", ttl="20ms")
    do("sync.record", "b", id="private", local_id="private", ttl="20ms")
    Steps(FleetKeyValues(fleet.store, "w", 100 * DAY))("sync.forget", "c", id="private")
    receipts = [f"kv:w receipts:{key}" for key in "abc"]
    wait_until(lambda: sorted(fleet.keys("kv*")) == receipts)
    keys = [fleet.store.key(name) for name in receipts]
    assert [round(fleet.store.call("PTTL", key) / DAY) for key in keys] == [28, 28, 200]
    assert b"private" not in b"".join(fleet.store.call("MGET", *keys))


def test_an_accepted_run_records_its_work_though_redis_is_nearly_full(fragile_fleet):
    do = Steps(FleetKeyValues(fragile_fleet.store, "w"))
    fragile_fleet.store.call("CONFIG", "SET", "maxmemory", "1")
    assert parse_instant(do("sync.record", id=1)["last_seen"]) <= fragile_fleet.store.now()
    assert do("sync.check", id=1)["status"] == "unchanged"
