"""Lists, branches, rework, waits and memory, whichever driver runs them."""

import pytest

from tests.conformance.test_conformance import echo, ref, statuses
from tests.conformance.test_kinds import COUNT, REVIEW, calling, paying
from tests.fleet import shell, step_is
from tests.providers import calls, says
from tests.waiting import wait_until
from wfq import Refused

EACH = {"for_each": ref("input")}
UNLESS_BAD = 'read -r given; [ "$given" != \'"bad"\' ] && echo "$given"'


def asked(run, *names):
    wait_until(lambda: sorted(each["step"] for each in run.approvals()) == list(names))


def until(path, value, rework, most=3):
    when = {"ref": path, "equals": value}
    return {"exit": {"when": when, "rework": rework, "max_iterations": most}}


def test_commands_actions_children_and_waits_fan_out_in_item_order(site):
    site.fleet.action("A_PLACE", "def execute(input, ctx): return ctx.index", side_effects=["none"])
    steps = {
        "command": echo([ref("index"), ref("item")]),
        "action": {"uses": "A_PLACE"},
        "child": calling(site, {"echo": shell("cat")}),
        "wait": {"kind": "wait", "duration": "1ms"},
        "picked": shell("cat", when={"ref": "item", "not_equals": "a"}, stagger="20ms"),
    }
    report = site.run({name: step | EACH for name, step in steps.items()}, ["a", "b"])
    output = report["output"]
    assert output, report["error"]
    assert [list(each) for each in output.pop("wait")] == [["until"]] * 2
    assert output == {
        "command": [[0, "a"], [1, "b"]],
        "action": [0, 1],
        "child": [{"echo": "a"}, {"echo": "b"}],
        "picked": [None, "b"],
    }
    assert list(site.lines()[0]["steps"]) == list(report["steps"])
    assert report["steps"]["picked"]["item_counts"] == {"succeeded": 1, "skipped": 1}
    items = site.runs[0].inspect(items=True)["steps"]
    assert (items["command.1"]["output"], items["picked.0"]["status"]) == ([1, "b"], "skipped")


def test_models_agents_and_judgments_fan_out(site):
    replies = (
        says({"n": 1}),
        calls("submit_result", n=1),
        says({"verdict": "yes", "probability": 0.9}),
    )
    site.provider.queue(*(reply for reply in replies for _ in "ab"))
    asking = {"lane": "sol", "prompt": "Count.", "output": COUNT, **EACH}
    steps = {
        "model": {"kind": "model", **asking},
        "agent": {"kind": "agent", "needs": ["model"], **asking},
        "judge": {"kind": "judgment", "question": "?", "caller": "gate", "output": {}}
        | EACH
        | {"needs": ["agent"]},
    }
    steps = site.run(steps, ["a", "b"])["steps"]
    assert steps["model"]["output"] == steps["agent"]["output"] == [{"n": 1}] * 2
    assert [each["act"] for each in steps["judge"]["output"]] == [True, True]


def test_items_have_their_own_keys_and_keep_to_max_parallel(site):
    site.define({"send": site.fleet.noted(gated=True, max_parallel=2, **EACH)})
    run = site.start([7, 7, 7])
    wait_until(lambda: len(site.fleet.notes()) == 2)
    report = run.inspect()
    assert statuses(report) == dict.fromkeys(("send", "send.0", "send.1"), "running")
    assert report["steps"]["send"]["item_counts"] == {"running": 2, "pending": 1}
    assert "max_parallel is 2" in report["steps"]["send"]["next_item_waits_for"]
    site.fleet.open_gate()
    assert run.result(60) == {"send": ["done"] * 3}
    assert len({note[2] for note in site.fleet.notes()}) == 3


@pytest.mark.parametrize(
    ("on_error", "status", "last", "after"),
    [
        ("stop", "failed", "skipped", None),
        ("continue", "failed", "succeeded", None),
        ("tolerate", "succeeded", "succeeded", ["a", None, "c"]),
    ],
)
def test_on_error_says_what_follows_a_failed_item(site, on_error, status, last, after):
    send = shell(UNLESS_BAD, on_error=on_error, max_parallel=1, **EACH)
    listed = echo(ref("steps.send.output"), needs=["send"])
    report = site.run({"send": send, "after": listed}, ["a", "bad", "c"])
    assert (report["status"], report["steps"]["after"]["output"]) == (status, after)
    assert list(report["steps"]) == ["send", "send.1", "after"]
    assert statuses(site.runs[0].inspect(items=True))["send.2"] == last


@pytest.mark.parametrize("approved", [True, False])
def test_an_effect_needs_the_approval_of_every_item(site, approved):
    site.define({"review": REVIEW | EACH, "pay": paying(site, "review")})
    run = site.start([5, 6])
    asked(run, "review.0", "review.1")
    with pytest.raises(Refused, match=r"review\.0, review\.1") as refusal:
        run.approve("review")
    assert refusal.value.reason == "ambiguous"
    (run.approve if approved else run.decline)("review.1", by="ada")
    with pytest.raises(Refused, match="by ada"):
        run.approve("review.1")
    run.approve("review")
    report = run.wait(60)
    assert (report["success"], len(site.fleet.notes())) == (approved, approved)
    assert site.lines()[0]["steps"]["review.1"]["decision"]["approved"] is approved


@pytest.mark.parametrize(("given", "price"), [("live", "live"), ("bad", "cached")])
def test_a_fallback_rejoins_a_tolerated_step(site, given, price):
    either = ref("steps.live.output") | {"default": ref("steps.cached.output")}
    steps = {
        "live": shell(UNLESS_BAD, on_error="tolerate"),
        "cached": echo(
            "cached", needs=["live"], when={"ref": "steps.live.status", "in": ["failed"]}
        ),
        "price": echo([either, ref("steps.live.error")], needs=["live", "cached"], join="any"),
    }
    report = site.run(steps, given)
    live = report["steps"]["live"]
    assert report["output"] == {"price": [price, live["error"]]}
    assert live.get("tolerated", False) == bool(live["error"]) == (given == "bad")


def test_only_join_always_runs_after_a_failure(site):
    steps = {join: shell(needs=["a"], join=join) for join in ("all", "any", "always")}
    report = site.run({"a": shell("exit 1"), **steps})
    assert [report["status"], *statuses(report).values()] == [
        *("failed", "failed", "skipped", "skipped", "succeeded")
    ]


def test_each_condition_picks_its_items(site):
    low, high = {"ref": "item", "lt": 2}, {"ref": "item", "gt": 2}
    conditions = {
        "gte": ({"ref": "item", "gte": 3}, [3]),
        "lte": ({"ref": "item", "lte": 1}, [1]),
        "in": ({"ref": "item", "in": [2, "3"]}, [2]),
        "any": ({"any": [low, high]}, [1, 3]),
        "all": ({"all": [{"ref": "item.n", "exists": True}, {"ref": "item.n", "gt": 0}]}, []),
    }
    steps = {name: shell("cat", when=when, **EACH) for name, (when, _) in conditions.items()}
    picked = {
        name: list(filter(None, each))
        for name, each in site.run(steps, [1, 2, 3])["output"].items()
    }
    assert picked == {name: items for name, (_, items) in conditions.items()}


@pytest.mark.parametrize(("most", "status"), [(3, "succeeded"), (2, "failed")])
def test_rework_goes_on_until_its_exit_or_its_cap(site, most, status):
    before = ref("loop.previous.n") | {"default": 0}
    check = echo(ref("steps.draft.output"), needs=["draft"])
    steps = {
        "draft": echo({"n": ref("loop.iteration"), "before": before}),
        "check": check | until("steps.check.output.n", 3, "draft", most),
    }
    report = site.run(steps)
    draft, first = report["steps"]["draft"], report["steps"]["draft@1"]
    assert (report["status"], draft["iteration"]) == (status, most)
    assert (first["output"]["n"], draft["output"]) == (1, {"n": most, "before": most - 1})
    assert first["idempotency_key"] != draft["idempotency_key"]


def test_a_person_is_asked_afresh_in_each_iteration(site):
    review = REVIEW | until("steps.review.output.approved", True, "review")
    site.define({"review": review, "pay": paying(site, "review")})
    run = site.start()
    asked(run, "review@1")
    run.decline("review")
    asked(run, "review@2")
    with pytest.raises(Refused, match="already declined"):
        run.approve("review@1")
    assert site.fleet.notes() == []
    run.approve("review@2")
    assert run.result(60) == {"pay": "done"}


def test_a_wait_says_what_it_awaits_and_ends_at_a_stop_or_its_max_wait(site):
    steps = {
        "past": {"kind": "wait", "until": ref("input")},
        "late": {
            "kind": "wait",
            "event": "paid",
            "key": 7,
            "max_wait": "20ms",
            "on_error": "tolerate",
        },
        "long": {"kind": "wait", "duration": "1h", "needs": ["past", "late"]},
    }
    site.define(steps)
    run = site.start("2020-01-01T00:00:00Z")
    wait_until(step_is(run, "long", "waiting"))
    assert "its time" in run.inspect()["steps"]["long"]["waiting_for"]
    run.stop()
    assert statuses(run.wait(60)) == {"past": "succeeded", "late": "failed", "long": "skipped"}


def test_each_item_and_iteration_counts_once_and_the_next_run_remembers(site):
    count = {"uses": "store.increment", "with": {"key": "n"}, "max_parallel": 1, **EACH}
    each = {"with": {"id": ref("item")}, **EACH}
    steps = {
        "count": count,
        "twice": echo(ref("loop.iteration"), needs=["count"])
        | until("steps.twice.output", 2, "count"),
        "check": {"uses": "sync.check", "needs": ["twice"], **each},
        "record": {"uses": "sync.record", "needs": ["check"], **each},
    }
    site.define(steps)
    for items, counts, first in ((["a", "b"], [3, 4], "new"), (["b", "c"], [7, 8], "unchanged")):
        steps = site.start(items).wait(60)["steps"]
        assert [each["value"] for each in steps["count"]["output"]] == counts
        assert [each["status"] for each in steps["check"]["output"]] == [first, "new"]
