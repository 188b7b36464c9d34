"""Runs that wait for a person in a Runner's store."""

import json
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import wfq
from tests.local.shop import PAY, REVIEW, Shop, text
from tests.test_docs import ROOT
from tests.waiting import wait_until
from wfq.local import driver, local_run, parking
from wfq.model.times import HOUR, local_now
from wfq.model.values import digest


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(parking, "_PERIOD_SECONDS", 0.02)
    monkeypatch.setattr(local_run, "_POLL_SECONDS", 0.02)


@pytest.fixture
def one_shop(tmp_path):
    return Shop(wfq.FileStore(tmp_path / "runs.jsonl"))


@pytest.fixture
def an_hour_passes(monkeypatch):
    def jump():
        for module in (driver, local_run, parking, wfq.local.carrier):
            monkeypatch.setattr(module, "local_now", lambda: local_now() + HOUR + 1)

    return jump


def park(shop, input=None, **how):
    """Start a run, and end its host once it waits. Gives its id."""
    before = len(shop.asked)
    with shop.open(**how) as runner:
        run = runner.start("order", input)
        wait_until(lambda: shop.asked[before:])
    return run.id


def host_process(shop, code):
    begin = f"""
import os, sys, wfq
from tests.local.shop import *
shop = Shop(wfq.FileStore({str(shop.store.ledger)!r}))
"""
    return subprocess.Popen(
        [sys.executable, "-c", begin + code],
        cwd=ROOT,
        env={"TMPDIR": str(shop.store.ledger.parent)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def test_a_run_resumes_after_a_restart_on_the_definition_that_it_began_with(shop):
    order = {"cents": 12345678901234567890, "odd": "\0😀"}
    run_id = park(shop, order)
    assert shop.lines() == []
    with shop.open({"other": REVIEW}) as runner:
        [waiting] = runner.approvals()
        assert waiting == shop.asked[0]
        assert (waiting["prompt"], waiting["input"]) == ("Pay this?", order)
        assert runner.approvals("another") == []
        run = runner.get_run(run_id)
        assert run.inspect()["status"] == "waiting"
        decision = run.approve("review", by="ada", note="fine")
        report = run.wait(60)
        assert runner.approvals() == []
    assert (report["output"], shop.paid, len(shop.asked)) == ({"pay": "paid"}, [order], 1)
    assert report["steps"]["review"]["output"] == {"approved": True, "note": "fine"}
    [line] = shop.lines()
    assert line["steps"]["review"]["decision"] == decision
    assert (decision["by"], decision["input_digest"]) == ("ada", digest(order))


def test_parked_runs_hold_no_thread_and_no_slot():
    shop = Shop(wfq.MemoryStore())
    askers = []

    def ask(approval):
        askers.append(threading.current_thread())
        shop.asked.append(approval)

    with shop.open(on_approval=ask) as runner:
        runs = [runner.start("order", number) for number in range(20)]
        wait_until(lambda: len(shop.asked) >= 20)
        names = {thread.name for thread in askers}
        assert names == {f"wfq-run-{run.id}" for run in runs}
        wait_until(lambda: names.isdisjoint(thread.name for thread in threading.enumerate()))
        assert [each["input"] for each in shop.asked] == list(range(20))
        runs[7].approve("review")
        assert (runs[7].result(60), shop.paid) == ({"pay": "paid"}, [7])


def test_a_decline_pays_nothing_and_a_later_approval_is_told_who_was_first(shop):
    run_id = park(shop)
    with shop.open() as runner:
        runner.get_run(run_id).decline("review", by="ada")
        assert "declined" in runner.get_run(run_id).wait(60)["error"]
    with shop.open() as runner, pytest.raises(wfq.Refused, match="declined by ada") as refusal:
        runner.get_run(run_id).approve("review")
    assert (refusal.value.reason, shop.paid) == ("already-decided", [])


def test_a_bad_answer_leaves_the_step_waiting(one_shop):
    schema = {"type": "object", "required": ["cents"]}
    with one_shop.open({"review": REVIEW | {"output": schema}}) as runner:
        run = runner.start("order")
        wait_until(run.approvals)
        with pytest.raises(wfq.Refused, match="cents") as refusal:
            run.approve("review")
        assert "--output" not in str(refusal.value)
        with pytest.raises(wfq.Refused, match="The run waits at review"):
            run.approve("reveiw")
        with pytest.raises(wfq.UnknownRun, match="whole id"):
            runner.get_run(run.id[:8])
        run.approve("review", output={"cents": 5})
        assert run.result(60)["review"]["cents"] == 5


def test_a_decision_that_loses_the_swap_is_judged_against_the_winner():
    class Racy(wfq.MemoryStore):
        def swap_parked(self, *words):
            while rivals:
                rivals.pop().decline("review", by="first")
            return super().swap_parked(*words)

    rivals, shop = [], Shop(Racy())
    run_id = park(shop)
    with shop.open() as one, shop.open() as other:
        rivals.append(other.get_run(run_id))
        with pytest.raises(wfq.Refused, match="declined by first"):
            one.get_run(run_id).approve("review")
        assert one.get_run(run_id).wait(60)["status"] == "failed"
    assert (shop.paid, len(shop.lines())) == ([], 1)


def test_two_processes_that_decide_at_once_give_one_decision_and_one_payment(one_shop):
    ids = [park(one_shop, number) for number in range(4)]
    code = f"""
with shop.open() as runner:
    runs, won = [runner.get_run(each) for each in {ids!r}], 0
    print(flush=True)
    sys.stdin.read()
    for run in runs:
        try:
            run.approve("review")
            won += 1
        except wfq.Refused as refusal:
            assert refusal.reason == "already-decided"
    assert all(run.result(60) for run in runs)
print([won, shop.paid])
"""
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        hosts = [stack.enter_context(host_process(one_shop, code)) for _ in "12"]
        for host in hosts:
            host.stdout.readline()
        first, second = pool.map(lambda host: json.loads(host.communicate("", 90)[0]), hosts)
    assert (first[0] + second[0], sorted(first[1] + second[1])) == (4, [0, 1, 2, 3])
    assert sorted(line["run_id"] for line in one_shop.lines()) == sorted(ids)


def test_a_step_expires_while_no_host_runs(shop, an_hour_passes):
    run_id = park(shop, steps={"review": REVIEW | {"max_wait": "1h"}, "pay": PAY})
    an_hour_passes()
    with shop.open() as runner:
        assert runner.approvals() == []
        wait_until(shop.lines)
        with pytest.raises(wfq.Refused, match="max_wait of 1h"):
            runner.get_run(run_id).approve("review")
    assert (shop.paid, shop.alerts[-1].kind) == ([], "max_wait")


@pytest.mark.parametrize("limit", [{"max_wait": "1h"}, {}])
def test_an_answer_after_a_limit_is_late_though_nothing_has_noticed(limit, an_hour_passes):
    class Unwatched(wfq.MemoryStore):
        def due_parked(self, now):
            return []

    shop, top = Shop(Unwatched()), {} if limit else {"deadline_ms": HOUR}
    run_id = park(shop, steps={"review": REVIEW | limit, "pay": PAY}, top=top)
    an_hour_passes()
    with shop.open() as runner, pytest.raises(wfq.Refused, match="1h"):
        runner.get_run(run_id).approve("review")


def test_a_parked_run_stops_after_a_restart(shop):
    run_id = park(shop)
    with shop.open() as runner:
        run = runner.get_run(run_id)
        assert run.stop()
        with pytest.raises(wfq.Refused, match="stopped"):
            run.approve("review")
        assert (run.wait(60)["status"], run.stop(), shop.paid) == ("stopped", False, [])


@pytest.mark.parametrize(
    ("actions", "cause"),
    [({}, "is gone"), ({"A_PAY": wfq.Action(print, side_effects=["deploy"])}, "gained the effect")],
)
def test_a_host_that_cannot_go_on_refuses_the_decision_and_can_stop(one_shop, actions, cause):
    run_id = park(one_shop)
    with one_shop.open({"review": REVIEW}, actions=actions) as runner:
        run = runner.get_run(run_id)
        with pytest.raises(wfq.Refused, match=f"uses A_PAY, which .*{cause}"):
            run.approve("review")
        assert run.approvals()
        run.stop()
        assert run.wait(60)["status"] == "stopped"


def test_a_grant_that_was_taken_back_during_a_wait_pays_nothing():
    shop = Shop(wfq.MemoryStore())
    others = {"inner": text("inner", {"pay": {"uses": "A_PAY", "authority": "till"}})}
    call = {"kind": "workflow", "workflow": "inner", "needs": ["review"]}
    grant = {"till": wfq.Authority(("inner",), ("money",))}
    run_id = park(shop, steps={"review": REVIEW, "call": call}, others=others, authorities=grant)
    with shop.open() as runner, pytest.raises(wfq.Refused, match="does not grant money to inner"):
        runner.get_run(run_id).approve("review")
    with shop.open(authorities=grant) as runner:
        (run := runner.get_run(run_id)).approve("review")
        assert (run.wait(60)["success"], shop.paid) == (True, [{}])


def test_a_package_that_gained_an_effect_during_a_wait_does_not_follow_a_decline(offline):
    shop, code = Shop(wfq.MemoryStore()), "def execute(input, ctx): return 1"
    offline.action("A_PAY", code, side_effects=["read"])
    run_id = park(shop, home=offline.home.root, actions={})
    offline.action("A_PAY", code, side_effects=["money"])
    with (
        shop.open(home=offline.home.root, actions={}) as runner,
        pytest.raises(wfq.Refused, match="gained the effect money"),
    ):
        runner.get_run(run_id).decline("review")


@pytest.mark.parametrize("landed", [False, True])
def test_a_start_that_the_store_failed_can_be_made_again_with_its_key(shop, landed, monkeypatch):
    swap = shop.store.swap_parked

    def fail(*arguments):
        if landed:
            swap(*arguments)
        raise OSError("the database is away")

    with shop.open() as runner:
        with monkeypatch.context() as patch, pytest.raises(OSError, match="away"):  # noqa: PT012
            patch.setattr(shop.store, "swap_parked", fail)
            runner.start("order", key="7")
        if not landed:
            wait_until(runner.start("order", key="7").approvals)
        with pytest.raises(wfq.Refused, match="already started") as refusal:
            runner.start("order", key="7")
    assert [each["run_id"] for each in shop.store.list_parked()] == [refusal.value.run_id]


def test_a_run_that_no_host_can_go_on_with_raises_one_alert_and_waits_for_one_that_can(one_shop):
    run_id = park(one_shop)
    with one_shop.open() as runner:
        run = runner.get_run(run_id)
    run.approve("review")
    with one_shop.open({"review": REVIEW}, actions={}):
        wait_until(lambda: [alert for alert in one_shop.alerts if "is gone" in alert.message])
    with one_shop.open() as runner:
        assert runner.get_run(run_id).result(60) == {"pay": "paid"}


def test_a_crash_in_mid_resume_repeats_a_safe_step_and_never_an_unsafe_one(
    one_shop, an_hour_passes
):
    looked = []
    steps = {"review": REVIEW, "look": {"uses": "A_LOOK", "needs": ["review"]}, "pay": PAY}
    steps["look"] |= {"retries": 1}
    actions = {
        "A_LOOK": wfq.Action(lambda input, ctx: looked.append(ctx.attempt), side_effects=["read"]),
        "A_PAY": wfq.Action(one_shop.pay, side_effects=["money"]),
    }
    run_id = park(one_shop, steps=steps, top={"concurrency": 2}, actions=actions)
    code = f"""
import threading
actions = {{
    "A_LOOK": wfq.Action(lambda *_: threading.Event().wait()),
    "A_PAY": wfq.Action(lambda *_: os._exit(7), side_effects=["money"]),
}}
run = shop.open(actions=actions).get_run({run_id!r})
run.approve("review")
run.wait()
"""
    with host_process(one_shop, code) as host:
        assert host.wait(90) == 7
    an_hour_passes()
    with one_shop.open(actions=actions) as runner:
        report = runner.get_run(run_id).wait(60)
    assert (report["status"], report["steps"]["pay"]["outcome_unknown"]) == ("abandoned", True)
    assert (one_shop.paid, looked, len(one_shop.lines())) == ([], [2], 1)


def test_a_run_whose_host_is_killed_while_its_child_waits_is_not_abandoned(
    one_shop, an_hour_passes
):
    steps = {"ship": {"kind": "workflow", "workflow": "inner"}}
    others = {"inner": text("inner", {"review": REVIEW, "pay": PAY})}
    code = f"""
shop.open({steps!r}, others={others!r}, on_approval=lambda _: os._exit(7)).start("order").wait()
"""
    with host_process(one_shop, code) as host:
        assert host.wait(90) == 7
    an_hour_passes()
    with one_shop.open() as runner:
        [waiting] = wait_until(lambda: one_shop.asked)  # The first hook never returned.
        assert (waiting["step"], waiting["workflow"]) == ("ship/review", "inner")
        assert one_shop.lines() == []
        run = runner.get_run(waiting["run_id"])
        run.approve(waiting["step"])
        assert run.result(60) == {"ship": {"pay": "paid"}}
    child, parent = one_shop.lines()
    assert (child["status"], child["parent_run_id"]) == ("succeeded", parent["run_id"])


def test_a_host_that_stalls_past_its_lease_starts_nothing_more(an_hour_passes):
    shop, stalled, release = Shop(wfq.MemoryStore()), threading.Event(), threading.Event()

    def stall(approval):
        stalled.set()
        release.wait()

    with shop.open(on_approval=stall) as slow, ExitStack() as stack:
        stack.callback(release.set)
        run = slow.start("order")
        assert stalled.wait(60)
        run.approve("review")
        an_hour_passes()
        with shop.open() as other:
            assert other.get_run(run.id).result(60) == {"pay": "paid"}
    assert (len(shop.paid), len(shop.lines()), run.result(0)) == (1, 1, {"pay": "paid"})


def test_another_host_decides_while_a_branch_runs_and_closing_lets_that_finish(shop):
    release, steps = threading.Event(), {"slow": {"uses": "A_SLOW"}, "review": REVIEW, "pay": PAY}
    steps["last"] = {"uses": "A_SLOW", "needs": ["slow"]}
    actions = {
        "A_SLOW": wfq.Action(lambda *_: release.wait()),
        "A_PAY": wfq.Action(shop.pay, side_effects=["money"]),
    }
    with shop.open(steps, {"concurrency": 2}, actions=actions) as first:
        run_id = first.start("order").id
        wait_until(lambda: shop.asked)
        with shop.open(actions=actions) as second:
            second.get_run(run_id).approve("review")
        wait_until(lambda: shop.paid)
        threading.Timer(0.05, release.set).start()
    with shop.open(actions=actions) as third:
        report = third.get_run(run_id).wait(60)
    assert (report["output"], len(shop.paid)) == ({"pay": "paid", "last": True}, 1)


def test_a_store_that_fails_for_a_while_or_loses_replies_costs_no_outcome(caplog):
    class Flaky(wfq.MemoryStore):
        calls = 0

        def swap_parked(self, run_id, revision, record):
            self.calls += bool(shop.paid)
            if self.calls == 1:
                raise ConnectionError
            swapped = super().swap_parked(run_id, revision, record)
            if self.calls in (2, 3):
                raise ConnectionError
            return swapped

    shop = Shop(Flaky())
    with shop.open(
        on_approval=lambda each: runner.get_run(each["run_id"]).approve("review")
    ) as runner:
        assert runner.start("order").result(60) == {"pay": "paid"}
    assert (len(shop.paid), len(shop.lines())) == (1, 1)
    assert "The store failed" in caplog.text


def test_a_confidential_runs_values_leave_the_file_when_it_ends(one_shop, tmp_path):
    run_id = park(one_shop, "hush-hush", top={"data_class": "confidential"})
    file = tmp_path / "parked.sqlite"
    assert (b"hush-hush" in file.read_bytes(), file.stat().st_mode & 0o777) == (True, 0o600)
    with one_shop.open() as runner:
        run = runner.get_run(run_id)
        run.approve("review")
        assert run.result(60) == {"pay": "paid"}
    assert b"hush-hush" not in file.read_bytes()
    assert "hush-hush" not in repr((one_shop.lines(), one_shop.alerts))


def test_an_ended_run_leaves_the_store_with_its_values(shop, tmp_path, an_hour_passes):
    (tmp_path / "wfq.toml").write_text('[retention]\nvalues = "1h"\n')
    run_id = park(shop)
    with shop.open(home=tmp_path) as runner:
        run = runner.get_run(run_id)
        run.approve("review")
        run.wait(60)
        an_hour_passes()
        wait_until(lambda: shop.store.load_parked(run_id) is None)


@pytest.mark.parametrize(("state", "error"), [('{"format":3}', "Upgrade"), ('{"for', "damaged")])
def test_a_record_that_cannot_be_read_is_named_and_hides_no_other(shop, state, error):
    run_id = park(shop)
    record = {"run_id": "bad", "revision": "1", "live": True, "wake_at": 0, "state": state}
    assert shop.store.swap_parked("bad", None, record)
    with shop.open() as runner:
        assert [each["run_id"] for each in runner.approvals()] == [run_id]
        with pytest.raises(wfq.WfqError, match=error):
            runner.get_run("bad")
        wait_until(lambda: [alert for alert in shop.alerts if error in alert.message])


def test_a_store_of_two_methods_runs_all_but_human_steps():
    class Plain:
        def claim(self, run):
            return None

        def record(self, run):
            lines.append(run["workflow"])

    lines, shop = [], Shop(Plain())
    steps, actions = {"call": {"kind": "workflow", "workflow": "inner"}}, {}
    with pytest.raises(wfq.Refused, match=r"Step review of inner asks a person.*swap_parked"):
        shop.open(steps, others={"inner": text("inner", {"review": REVIEW})})
    actions["A_ONE"] = wfq.Action(lambda *_: 1)
    inner = {"inner": text("inner", {"one": {"uses": "A_ONE"}})}
    with shop.open(steps, others=inner, actions=actions) as runner:
        assert runner.start("order").result(60) == {"call": {"one": 1}}
        assert (runner.approvals(), lines) == ([], ["inner", "order"])


def test_the_manuals_example_resumes_in_a_second_runner(tmp_path, monkeypatch, capsys):
    section = (ROOT / "docs/embedding.md").read_text().partition("### People")[2]
    code, shown = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)[:2]
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out == shown
