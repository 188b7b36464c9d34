import asyncio
import json
import subprocess
import sys
import threading
from datetime import timedelta

import pytest

import wfq
from tests.test_docs import block
from tests.waiting import wait_until


def definition(name="job", top=None, **step):
    steps = {"only": {"uses": "A_HOST", **step}}
    fields = {"version": 2, "name": name, "runs_on": "cloud", "steps": steps, **(top or {})}
    return {name: json.dumps(fields)}


def runner(function, top=None, step=None, contract=None, **more):
    given = {"store": wfq.MemoryStore(), "alert": lambda alert: None} | more
    actions = {"A_HOST": wfq.Action(function, **(contract or {}))}
    return wfq.Runner(definitions=definition(top=top, **(step or {})), actions=actions, **given)


def test_the_manuals_example_runs_once_for_its_key(tmp_path):
    python = [sys.executable, "-c", block("docs/embedding.md", "python")]
    first, second = (
        subprocess.run(python, cwd=tmp_path, capture_output=True, text=True) for _ in "12"
    )
    assert first.stdout == block("docs/embedding.md", "console"), first.stderr
    assert "has already started run" in second.stderr
    line = json.loads((tmp_path / "state/runs.jsonl").read_text())
    assert line["steps"]["pay"]["authority"] == ["checkout"]


def test_the_alert_comes_before_the_record_and_neither_holds_a_value(monkeypatch):
    monkeypatch.setenv("TOKEN", "hush-hush")
    store, heard = wfq.MemoryStore(), []

    def fail(input, ctx):
        raise ValueError(input, ctx.secrets["TOKEN"])

    def alert(alert):
        heard.append((alert, len(store.records)))
        raise OSError("the pager is down")

    with runner(fail, {"secrets": ["TOKEN"]}, store=store, alert=alert) as host:
        report = host.start("job", "private").wait(60)
    [(raised, records)] = heard
    assert (raised.kind, raised.run_id, records) == ("run_failed", report["run_id"], 0)
    assert "A_HOST raised ValueError at test_runner.py" in store.records[0]["error"]
    assert "private" not in repr((raised, store.records))
    assert "('private', '***')" in report["steps"]["only"]["stderr"]


@pytest.mark.parametrize(("output", "error"), [("7", "integer"), ({1}, "not JSON")])
def test_a_function_is_held_to_its_contract(output, error):
    host = runner(lambda input, ctx: output, contract={"output": {"type": "integer"}})
    with host, pytest.raises(wfq.RunFailed, match=error):
        host.start("job").result(60)


@pytest.mark.parametrize("workflows", [None, ("other",)])
def test_an_effect_needs_an_authority_that_covers_it(workflows):
    authorities = {"shop": wfq.Authority(workflows, ("money",))} if workflows else {}
    gated = {"step": {"authority": "shop"}, "contract": {"side_effects": ["money"]}}
    with pytest.raises(wfq.Refused, match="missing-human-gate"):
        runner(print, authorities=authorities, **gated)


@pytest.mark.parametrize(
    "mistake",
    [{"alert": None}, {"alert": asyncio.sleep}, {"authorities": {"a": wfq.Authority("job", ())}}],
)
def test_arguments_that_would_fail_silently_are_refused(mistake):
    with pytest.raises(TypeError, match=next(iter(mistake))):
        runner(print, **mistake)


@pytest.mark.parametrize("function", ["shop.pay", lambda input: 1])
def test_what_cannot_be_called_as_an_action_is_refused_at_once(function):
    with pytest.raises(TypeError, match=r"A_HOST.*\(input, ctx\)"):
        runner(function)


def test_a_timeout_leaves_a_plain_function_behind():
    release = threading.Event()
    with runner(lambda input, ctx: release.wait(), step={"timeout_ms": 100}) as host:
        step = host.start("job").wait(60)["steps"]["only"]
    release.set()
    assert (step["timed_out"], step["outcome_unknown"]) == (True, True)


def test_closing_stops_live_runs_and_cancels_async_functions():
    store, seen = wfq.MemoryStore(), []

    async def hang(input, ctx):
        try:
            seen.append("began")
            await asyncio.Event().wait()
        finally:
            seen.append("cancelled")

    with runner(hang, store=store) as host:
        host.start("job"), host.start("job")
        wait_until(lambda: seen)
    assert [line["status"] for line in store.records] == ["stopped", "stopped"]
    assert seen == ["began", "cancelled"]
    with pytest.raises(wfq.WfqError, match="closed"):
        host.start("job")


def test_async_functions_run_on_the_hosts_loop():
    async def main():
        loop = asyncio.get_running_loop()

        async def where(input, ctx):
            return asyncio.get_running_loop() is loop

        with runner(where, loop=loop) as host:
            return await asyncio.to_thread(host.start("job").result, 60)

    assert asyncio.run(main()) == {"only": True}


def test_runs_take_their_slot_in_order_and_a_key_once():
    release, order = threading.Event(), []
    with runner(lambda input, ctx: release.wait() and order.append(input)) as host:
        runs = [host.start("job", number, key=str(number)) for number in range(5)]
        assert runs[1].inspect()["status"] == "queued"
        with pytest.raises(wfq.Refused) as refusal:
            host.start("job", key="3")
        release.set()
        runs[-1].result(60)
    assert (order, refusal.value.run_id) == ([0, 1, 2, 3, 4], runs[3].id)


def test_a_store_that_cannot_record_is_not_a_success():
    class Full(wfq.MemoryStore):
        def record(self, run):
            raise OSError("no room")

    with runner(lambda *_: 1, store=Full()) as host, pytest.raises(wfq.WfqError, match="no room"):
        host.start("job").wait(60)


def test_a_store_that_fails_in_mid_run_leaves_no_step_going():
    seen = []

    class Failing(wfq.MemoryStore):
        def claim(self, run):
            if "parent_run_id" in run:
                wait_until(lambda: seen)
                raise OSError("no room")

    async def hang(input, ctx):
        try:
            seen.append("began")
            await asyncio.Event().wait()
        finally:
            seen.append("cancelled")

    steps = {"hang": {"uses": "A_HOST"}, "call": {"kind": "workflow", "workflow": "inner"}}
    texts = definition("outer", {"steps": steps, "concurrency": 2})
    texts |= definition("inner", uses="A_QUICK")
    actions = {"A_HOST": wfq.Action(hang), "A_QUICK": wfq.Action(lambda *_: 1)}
    with wfq.Runner(definitions=texts, actions=actions, store=Failing(), alert=id) as host:
        with pytest.raises(wfq.WfqError, match="no room"):
            host.start("outer").wait(60)
        wait_until(lambda: seen == ["began", "cancelled"])


def test_a_home_mixes_its_own_actions_and_the_built_in_ones_with_the_hosts(offline):
    offline.action("A_OWN", "def execute(input, ctx):\n    return ctx.step\n")
    steps = {
        "own": {"uses": "A_OWN"},
        "host": {"uses": "A_HOST"},
        "built": {"uses": "A_EXAMPLE_FORMAT", "with": {"summary": "Hi.", "word_count": 1}},
    }
    offline.define("mixed", steps)
    with runner(lambda input, ctx: ctx.workflow, home=offline.home.root) as host:
        output = host.start("mixed").result(60)
        with pytest.raises(wfq.Refused, match="has job, mixed"):
            host.start("absent")
    assert (output["own"], output["host"]) == ("own", "mixed")
    assert "Hi." in json.dumps(output["built"])


def test_a_new_runner_alerts_on_a_run_that_the_last_process_abandoned(tmp_path):
    ledger, heard = tmp_path / "runs.jsonl", []
    code = f"""
import os, wfq
actions = {{"A_HOST": wfq.Action(lambda *_: os._exit(0))}}
store = wfq.FileStore({str(ledger)!r})
wfq.Runner(definitions={definition()!r}, actions=actions, store=store, alert=id).start("job").wait()
"""
    subprocess.run([sys.executable, "-c", code], check=True, env={"TMPDIR": str(tmp_path)})
    for _ in range(2):
        runner(print, store=wfq.FileStore(ledger), alert=heard.append).close()
    line = json.loads(ledger.read_text())
    assert (line["status"], [alert.run_id for alert in heard]) == ("abandoned", [line["run_id"]])


def test_a_run_with_a_child_imports_neither_redis_nor_celery():
    parent = definition("parent", {"steps": {"call": {"kind": "workflow", "workflow": "job"}}})
    code = f"""
import sys, wfq
given = dict(actions=dict(A_HOST=wfq.Action(lambda *_: 1)), store=wfq.MemoryStore(), alert=id)
with wfq.Runner(definitions={definition() | parent!r}, **given) as runner:
    runner.start("parent").result(60)
print(sorted(sys.modules.keys() & ["redis", "celery"]))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_a_path_given_for_the_store_is_told_to_become_a_file_store():
    with pytest.raises(TypeError, match=r"wfq\.FileStore\('x\.jsonl'\)"):
        runner(print, store="x.jsonl")


@pytest.mark.parametrize("with_a_home", [False, True])
def test_an_issue_in_a_text_cites_no_folder_and_names_the_runners_argument(tmp_path, with_a_home):
    with pytest.raises(wfq.Refused, match=r"^job\.workflow\.yaml:1:") as refusal:
        runner(print, step={"authority": "shop"}, home=tmp_path if with_a_home else None)
    assert "authorities=" in str(refusal.value)


@pytest.mark.parametrize("timeout", [0.01, "10ms", timedelta(milliseconds=10)])
def test_a_timeout_is_written_as_for_a_fleets_run(timeout):
    text = "version: 2\nname: w\nruns_on: local\nsteps: {ask: {kind: human, prompt: Go on}}"
    runner = wfq.Runner(definitions={"w": text}, store=wfq.MemoryStore(), alert=print)
    with runner, pytest.raises(TimeoutError, match=r"after 0\.01s"):
        runner.start("w").result(timeout)
