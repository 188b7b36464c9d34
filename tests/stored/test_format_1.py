"""What a release with format 1 stored goes on meaning what it did."""

import json
from pathlib import Path

import wfq
from tests.by_hand import join
from tests.waiting import wait_until
from wfq.ledger import records, scripts
from wfq.steps.key_values import packed

# `rush` was skipped, and so `courier`. `review` is asking, `pack` waits for the run's one place,
# and `ship` follows if the review's output has `approved: true`.
PARKED = json.loads((Path(__file__).parent / "parked-format-1.json").read_text())


def test_a_parked_run_goes_on_to_its_end():
    store = wfq.MemoryStore()
    assert store.swap_parked(PARKED["run_id"], None, PARKED)
    with wfq.Runner(definitions={}, store=store, alert=print) as runner:
        run = runner.get_run(PARKED["run_id"])
        for step in ("review", "pack", "ship"):
            assert [asked["step"] for asked in wait_until(run.approvals)] == [step]
            run.approve(step)
        assert set(run.result(timeout=60)) == {"pack", "ship"}


def test_a_step_whose_need_failed_is_read_from_redis():
    state = records.decode_step(b'{"step":"pay","status":"skipped","blocked":true}')
    assert (state.step, state.status) == ("pay", "skipped")


def test_a_fleet_takes_the_new_format_so_that_older_services_stop(fleet):
    fleet.store.call("HSET", fleet.store.key("meta"), "format", 1)
    join(fleet)
    assert int(fleet.store.call("HGET", fleet.store.key("meta"), "format")) == scripts.FORMAT > 1


def test_keys_of_kv_are_counted_and_forgotten(fleet):
    fleet.deploy("w")
    fleet.store.call("SET", fleet.store.key("kv", "w", "cursor"), packed(7))
    fleet.store.call("ZADD", fleet.store.key("kv-keys", "w"), "+inf", "cursor")
    listed = fleet.json("memory", "get", "w")
    assert (listed["key_count"], listed["keys"]) == (1, {"cursor": 7})
    assert fleet.json("memory", "forget", "w", "--all")["forgotten"] == 1
    assert fleet.keys("kv*") == []
