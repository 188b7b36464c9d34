import threading

import pytest

import wfq
from tests.fleet import shell
from tests.local.shop import REVIEW, Shop
from tests.waiting import wait_until
from wfq.local.slots import FileSlots, MemorySlots
from wfq.model.plan import Plan

PLAN = Plan("w", {})


def test_a_runner_starts_each_keys_runs_in_order_and_beside_other_keys():
    started, gate = [], threading.Event()

    def work(input, ctx):
        started.append(input["n"])
        return gate.wait(60)

    top, actions = {"concurrency_key": {"$ref": "input.c"}}, {"A_WORK": wfq.Action(work)}
    with Shop(wfq.MemoryStore()).open({"a": {"uses": "A_WORK"}}, top, actions=actions) as runner:
        runs = [runner.start("order", {"c": c, "n": n}) for n, c in enumerate("aaab")]
        wait_until(lambda: sorted(started) == [0, 3])
        assert "concurrency_key" in runs[1].inspect()["waiting_for"]
        with pytest.raises(wfq.Refused, match="concurrency_key"):
            runner.start("order", {})
        gate.set()
        assert [run.wait(60)["status"] for run in runs] == ["succeeded"] * 4
    assert started[2:] == [1, 2]


def test_all_keys_share_one_bound():
    slots, started = MemorySlots(2), []
    leave = {
        n: slots.join(PLAN, n[0], lambda n=n: started.append(n)) for n in ("a1", "a2", "b", "c")
    }
    assert started == ["a1", "b"]
    leave["a1"]()
    assert started[2:] == ["c"]
    leave["b"]()
    assert started[3:] == ["a2"]


def test_slot_files_are_for_each_key_and_go_with_their_runs(tmp_path):
    started = []
    leave = [FileSlots(tmp_path).join(PLAN, k, lambda k=k: started.append(k)) for k in "aab"]
    assert started == ["a", "b"]
    leave[0]()
    wait_until(lambda: len(started) == 3)
    for each in leave[1:]:
        each()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("state", ["first", "other"])
def test_shared_files_outlast_a_parking_or_are_known_to_be_gone(tmp_path, state):
    steps = {
        "make": shell('echo 7 > "$WFQ_WORKDIR/n"; echo 0'),
        "review": REVIEW | {"needs": ["make"]},
        "use": shell('cat "$WFQ_WORKDIR/n"', needs=["review"], same_worker_as="make"),
    }
    shop = Shop(wfq.MemoryStore())
    with shop.open(steps, state_dir=tmp_path / "first") as runner:
        run = runner.start("order")
        wait_until(run.approvals)
    with shop.open(steps, state_dir=tmp_path / state) as runner:
        runner.get_run(run.id).approve("review")
        report = runner.get_run(run.id).wait(60)
    if state == "first":
        assert (report["output"], list((tmp_path / "first/scratch").iterdir())) == ({"use": 7}, [])
    else:
        assert "the files of step make are not on worker" in report["error"]
