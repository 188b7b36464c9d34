"""What a Runner's steps get from their host: models, capabilities and a budget."""

import asyncio
import json
import time
from pathlib import Path

import pytest

import wfq
from tests.local.shop import REVIEW, Shop, text
from tests.waiting import wait_until
from wfq.model.config import Config
from wfq.steps.artifacts.expiry import sweep_shard
from wfq.steps.artifacts.shelf import in_process_shelf
from wfq.steps.artifacts.store import open_store

COUNT = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}
MODEL = {"kind": "model", "lane": "sol", "prompt": "Count.", "output": COUNT}


def costly(request):
    return wfq.ModelReply('{"n": 1}', usage={"model": "ours", "cost_usd": 0.4})


def test_a_hosts_reply_is_repaired_once_and_its_usage_recorded():
    shop, requests, replies = Shop(wfq.MemoryStore()), [], ['{"n": "x"}', '{"n": 1}', "no", "no"]

    def client(request):
        requests.append(request)
        return wfq.ModelReply(replies.pop(0), usage={"tokens_in": 3})

    with shop.open({"count": MODEL}, model_client=client) as runner:
        assert runner.start("order", "sheep").result(60) == {"count": {"n": 1}}
        assert "even after a repair" in runner.start("order").wait(60)["error"]
    assert (requests[0].lane, requests[0].prompt) == ("sol", '"sheep"')
    assert "integer" in requests[1].prompt
    assert shop.lines()[0]["steps"]["count"]["tokens_in"] == 6


def test_async_clients_run_on_the_hosts_loop(tmp_path):
    (tmp_path / "wfq.toml").write_text('[callers.gate]\nlane = "sol"\nmode = "live"\n')
    judge = {"kind": "judgment", "question": "Many?", "caller": "gate", "output": {}}

    async def main():
        loop = asyncio.get_running_loop()

        async def model(request):
            return json.dumps({"n": int(asyncio.get_running_loop() is loop)})

        async def judgment(question):
            return 0.9 if asyncio.get_running_loop() is loop else 0

        clients = {"model_client": model, "judgment_client": judgment, "loop": loop}
        steps = {"count": MODEL, "judge": judge}
        with Shop(wfq.MemoryStore()).open(steps, home=tmp_path, **clients) as runner:
            return await asyncio.to_thread(runner.start("order").result, 60)

    output = asyncio.run(main())
    assert (output["count"], output["judge"]["act"]) == ({"n": 1}, True)


def test_an_agent_asks_the_hosts_client():
    def client(request):
        [tool] = request.tools
        return wfq.ModelReply(calls=(wfq.ToolCall("1", tool.name, '{"n": 7}'),))

    steps = {"look": MODEL | {"kind": "agent"}}
    with Shop(wfq.MemoryStore()).open(steps, model_client=client) as runner:
        assert runner.start("order").result(60) == {"look": {"n": 7}}


def test_a_lane_with_no_client_and_no_setting_is_refused_with_both_mends():
    with pytest.raises(wfq.Refused, match=r"(?s)lanes\.sol.*model_client"):
        Shop(wfq.MemoryStore()).open({"count": MODEL})


def test_a_function_has_the_capabilities_that_it_requires_and_kv_outlasts_its_runner(tmp_path):
    def count(input, ctx):
        can = ctx.capabilities
        can.kv.set("runs", runs := (can.kv.get("runs") or 0) + 1)
        return [runs, can.llm("Count.").text, hasattr(can, "shell")]

    shop = Shop(wfq.FileStore(tmp_path / "runs.jsonl"))
    how = {"actions": {"A_COUNT": wfq.Action(count, requires=["kv", "llm"])}}
    for runs in (1, 2):
        with shop.open({"only": {"uses": "A_COUNT"}}, model_client=costly, **how) as runner:
            assert runner.start("order").result(60) == {"only": [runs, '{"n": 1}', False]}
    assert shop.lines()[0]["steps"]["only"]["cost_usd"] == 0.4


def test_a_functions_file_outlasts_a_wait_and_its_runner(tmp_path, monkeypatch):
    monkeypatch.setenv("WFQ_CACHE_DIR", str(tmp_path))

    def make(input, ctx):
        (path := ctx.workdir / "bill.txt").write_text("5 cents")
        return {"file": str(path)}

    def read(input, ctx):
        return Path(input["file"]).read_text()

    filed = {"type": "object", "properties": {"file": {"type": "string", "format": "artifact-ref"}}}
    actions = {"A_MAKE": wfq.Action(make, output=filed), "A_READ": wfq.Action(read, input=filed)}
    steps = {"make": {"uses": "A_MAKE"}, "review": REVIEW | {"needs": ["make"], "max_wait": "30d"}}
    steps["read"] = {"uses": "A_READ", "needs": ["review"], "with": {"$ref": "steps.make.output"}}
    shop = Shop(wfq.FileStore(tmp_path / "runs.jsonl"))
    with shop.open(steps, actions=actions) as runner:
        [waiting] = wait_until(runner.start("order").approvals)
    with open_store(in_process_shelf(Config())) as store:
        for shard in store.shards():
            assert list(sweep_shard(store, shard, time.time() + 30 * 86400)) == []
    with shop.open(steps, actions=actions) as runner:
        run = runner.get_run(waiting["run_id"])
        run.approve("review")
        assert run.result(60) == {"read": "5 cents"}


def test_a_host_gives_an_async_function_files_and_takes_its_own(tmp_path):
    async def shout(files, ctx):
        (ctx.workdir / "loud.txt").write_text(Path(files[0]).read_text().upper())
        return ["loud.txt" if files[1:] else "absent.txt"]

    files = {"type": "array", "items": {"type": "string", "format": "artifact-ref"}}
    actions = {"A_SHOUT": wfq.Action(shout, input=files, output=files)}
    (tmp_path / "wfq.toml").write_text(f'[artifacts]\nurl = "{tmp_path}/store"\n')
    (tmp_path / "in.txt").write_text("hello")
    shop, store = Shop(wfq.MemoryStore()), wfq.Files(home=tmp_path)
    given = store.upload(tmp_path / "in.txt")
    with shop.open({"only": {"uses": "A_SHOUT"}}, actions=actions, home=tmp_path) as runner:
        [made] = runner.start("order", [given, given]).result(60)["only"]
        assert runner.start("order", [given]).wait(60)["status"] == "abandoned"
    assert store.fetch(made, tmp_path).read_text() == "HELLO"
    [alert] = shop.alerts
    assert "could not store output.0" in alert.message
    assert "wfq retry" not in alert.message


def test_a_function_defers_and_names_its_errors():
    def moody(input, ctx):
        raise wfq.RetryAfter(0) if ctx.attempt == 1 else wfq.ActionError("gone", "order 7")

    actions = {"A_MOODY": wfq.Action(moody, errors={"gone": {"retryable": False}})}
    steps = {"only": {"uses": "A_MOODY", "retries": 5}}
    with Shop(wfq.MemoryStore()).open(steps, actions=actions) as runner:
        step = runner.start("order").wait(60)["steps"]["only"]
    assert (step["attempts"], step["error"]) == (2, "A_MOODY failed with gone")


def test_a_budget_refuses_calls_and_then_runs_across_a_restart(shop):
    old = {"started_at": "2020-01-01T00:00:00.000Z", "cost_usd": 9}
    times = dict.fromkeys(("started_at", "finished_at"), old["started_at"])
    names = {"run_id": "old", "workflow": "order", "occurrence_key": "old", "status": "failed"}
    shop.store.record(times | names | {"steps": {"a": old}})
    how = {"steps": {"a": MODEL, "b": MODEL}, "top": {"budget_usd_month": 1}}
    with shop.open(**how, model_client=costly) as runner:
        assert runner.start("order").wait(60)["success"]
        steps = runner.start("order").wait(60)["steps"]
    assert (steps["a"]["status"], "$1.2 of its budget" in steps["b"]["error"]) == (
        "succeeded",
        True,
    )
    with shop.open(**how, model_client=costly) as runner, pytest.raises(wfq.Refused) as refusal:
        runner.start("order", key="kept")
    assert (refusal.value.reason, len(shop.lines())) == ("budget", 3)


def test_what_a_parked_run_has_spent_counts_once(shop):
    steps = {"a": MODEL, "review": REVIEW | {"needs": ["a"]}}
    how = {"steps": steps, "top": {"budget_usd_month": 0.7}, "model_client": costly}
    with shop.open(**how) as runner:
        first = runner.start("order")
        wait_until(first.approvals)
        first.approve("review")
        first.wait(60)
        wait_until(runner.start("order").approvals)
    with shop.open(**how) as runner, pytest.raises(wfq.Refused, match=r"spent \$0\.8 of"):
        runner.start("order")


def test_a_childs_calls_count_for_its_parent(shop):
    call = {"kind": "workflow", "workflow": "inner"}
    how = {"steps": {"a": call, "b": call}, "top": {"budget_usd_month": 0.4}}
    how |= {"others": {"inner": text("inner", {"count": MODEL})}, "model_client": costly}
    with shop.open(**how) as runner:
        assert "order has spent $0.4" in runner.start("order").wait(60)["steps"]["b"]["error"]
    with shop.open(**how) as runner, pytest.raises(wfq.Refused, match=r"spent \$0\.4 of"):
        runner.start("order")


def test_a_childs_failure_raises_one_alert_and_keeps_its_values_out_of_it():
    def fail(input, ctx):
        raise ValueError(input)

    shop, inner = Shop(wfq.MemoryStore()), {"inner": text("inner", {"x": {"uses": "A_FAIL"}})}
    steps = {"call": {"kind": "workflow", "workflow": "inner"}}
    with shop.open(steps, others=inner, actions={"A_FAIL": wfq.Action(fail)}) as runner:
        report = runner.start("order", "private").wait(60)
    assert [alert.workflow for alert in shop.alerts] == ["order"]
    assert "private" in report["steps"]["call"]["stderr"]
    assert "private" not in repr((shop.alerts, shop.lines()))
