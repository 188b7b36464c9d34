"""Waits with no fleet: in a Runner, under `wfq run` and under `wfq test`."""

import json
import subprocess
import types

import pytest

import wfq
from tests.children.kin import call
from tests.local.conftest import shop  # noqa: F401
from tests.local.shop import Shop, text
from tests.local.test_parking import an_hour_passes, brisk, one_shop  # noqa: F401
from tests.test_docs import ROOT, block
from tests.waiting import wait_until
from tests.waits.steps import paid, ref, until_done
from wfq.cli.main import main
from wfq.local import kept_events
from wfq.model.times import DAY, MINUTE, local_now

# ruff: noqa: F811
ORDER = {"order": 7}
RESULT = {"result": ref("steps.w.output")}


def waiting(runner, input=ORDER):
    run = runner.start("order", input)
    wait_until(lambda: run.inspect()["status"] == "waiting")
    return run


def kept(store, by=2**53):
    return [name for name in store.due_parked(by) if name.startswith(kept_events.PREFIX)]


def test_a_run_outlasts_its_host_through_both_kinds_of_wait(shop, an_hour_passes):
    steps = {"nap": {"kind": "wait", "duration": "1h"}, "w": paid(needs=["nap"])}
    with shop.open(steps, RESULT) as runner:
        run = waiting(runner)
        assert run.inspect()["steps"]["nap"]["waiting_for"].startswith("its time, 2")
    an_hour_passes()
    with shop.open(steps, RESULT) as runner:
        run, awaited = runner.get_run(run.id), 'the event paid with the key "7"'
        wait_until(lambda: run.inspect()["steps"]["w"]["waiting_for"] == awaited)
    with shop.open(steps, RESULT) as runner:
        assert runner.emit("paid", key=8).waits == []
        [woken] = runner.emit("paid", {"cents": 5}, key="7").waits
        assert (woken.run_id, woken.step) == (run.id, "w")
        assert runner.get_run(run.id).result(30) == {"cents": 5}


@pytest.mark.parametrize("in_a_child", [False, True])
def test_early_events_count_once_for_each_iteration(one_shop, in_a_child):
    inner = {"inner": text("inner", {"w": paid()}, **RESULT)}
    steps = {"w": (call("inner") if in_a_child else paid()) | {"exit": until_done("w")}}
    with one_shop.open(steps, RESULT, inner) as runner:
        for id in "aab":
            assert runner.emit("paid", {"done": False}, key=7, id=id).kept_until
        run = runner.start("order", ORDER)
        runner.emit("paid", {"done": True}, key=7, id="b")
        runner.emit("paid", {"done": True, "id": "c"}, key=7, id="c")
        assert run.result(30) == {"done": True, "id": "c"}
    assert one_shop.lines()[-1]["steps"]["w"]["iteration"] == 3


def test_a_fan_out_takes_early_events_and_later_ones(one_shop):
    with one_shop.open({"w": paid(for_each=ref("input"), key=ref("item"))}, RESULT) as runner:
        for key in range(12):
            runner.emit("paid", key, key=key)
        run = runner.start("order", [*range(13), 0])
        runner.emit("paid", 12, key=12)
        assert run.result(30) == [*range(13), 0]


def test_an_event_after_max_wait_is_late_and_a_stop_ends_a_wait(one_shop, monkeypatch):
    with one_shop.open({"w": paid(max_wait="1h")}) as runner:
        late, stopped = waiting(runner), waiting(runner, {"order": 8})
        stopped.stop()
        assert runner.emit("paid", key=8).waits == []
        monkeypatch.setattr(kept_events, "local_now", lambda: local_now() + 61 * MINUTE)
        assert runner.emit("paid", key=7).waits == []
        assert "max_wait of 1h for the event paid" in late.wait(30)["error"]
        assert stopped.wait(30)["status"] == "stopped"


def test_kept_events_are_bounded_and_deleted(one_shop, tmp_path, monkeypatch):
    (tmp_path / "wfq.toml").write_text("[ceilings]\nkept_events = 2")
    with one_shop.open({"w": paid()}, {"data_class": "confidential"}, home=tmp_path) as runner:
        assert "256 KB" in runner.emit("paid", "x" * 300_000, key=1).error
        errors = [runner.emit("paid", key=key).error for key in (6, 7, 8)]
        assert errors[:2] == [None, None]
        assert "kept_events" in errors[2]
        assert runner.start("order", ORDER).wait(30)["success"]
        assert len(kept(one_shop.store, local_now() + 5 * MINUTE)) == 1
        for module in (kept_events, wfq.local.parking):
            monkeypatch.setattr(module, "local_now", lambda: local_now() + DAY + 1)
        wait_until(lambda: not kept(one_shop.store))


def test_a_store_that_cannot_park_takes_only_timed_waits():
    plain = Shop(types.SimpleNamespace(claim=lambda run: None, record=lambda run: None))
    with plain.open({"w": {"kind": "wait", "duration": "1ms"}}) as runner:
        assert "until" in runner.start("order").result(30)["w"]
    with pytest.raises(wfq.Refused, match="waits for an event, and this Runner's store cannot"):
        plain.open({"w": paid()})


@pytest.fixture
def manual(offline, monkeypatch):
    offline.write("ship.workflow.yaml", block("docs/waiting.md", "yaml"))
    monkeypatch.chdir(offline.folder)
    return offline


def test_the_manuals_fixture_skips_the_time_and_stubs_the_event(manual, capsys):
    fixtures = block("docs/waiting.md", "yaml", 1)
    manual.write("ship.fixtures.yaml", fixtures)
    assert main(["test", "ship"]) == 0
    manual.write("ship.fixtures.yaml", json.dumps({"fixtures": [{"input": ORDER}]}))
    assert main(["test", "ship"]) == 1
    assert "waits for the event order.paid, which a test never sends" in "".join(
        capsys.readouterr()
    )


def test_the_manuals_runner_works_as_shown(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(block("docs/waiting.md", "python"), {})
    assert f"```console\n{capsys.readouterr().out}```" in (ROOT / "docs/waiting.md").read_text()


def test_a_run_with_no_fleet_hears_an_emit_from_another_process(offline, monkeypatch, capsys):
    offline.define("ship", {"w": paid()}, **RESULT)
    run = offline.spawn("run", "ship", "--input", json.dumps(ORDER), stdout=subprocess.PIPE)
    wait_until(lambda: "the event paid with the key" in offline.log())
    assert "`wfq emit paid --key KEY` reaches it" in offline.log()
    monkeypatch.chdir(offline.folder)
    assert main(["emit", "paid", "--key", "7", "--input", "5"]) == 0
    assert "for any run in this home" in capsys.readouterr().out
    assert (run.stdout.read(), run.wait(60)) == (b"5\n", 0)

    (offline.home.root / ".wfq/had-fleet").touch()
    for words in (["run", "ship", "--input", json.dumps(ORDER)], ["emit", "paid", "--key", "7"]):
        assert main(words) == 1
        assert "has had a fleet" in capsys.readouterr().err
