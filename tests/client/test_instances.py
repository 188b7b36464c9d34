"""Items, iterations and undos from outside a fleet: by command, by client and over HTTP."""

import asyncio
import contextlib
import json
import re

import pytest

from tests import commands
from tests.client.forms import FORMS, connect
from tests.conformance.test_conformance import ref
from tests.conformance.test_flow import EACH, asked, until
from tests.fleet import Fleet, shell
from tests.serving import serving
from tests.waiting import wait_until
from tests.web.test_progress import events
from wfq import Refused

wfq = commands.wfq

ASK = {"kind": "human", "prompt": "Pay?"}
SEND = 'read -r given; echo "sending $given" >&2; [ "$given" != \'"bad"\' ] && echo "$given"'
NEWS = {
    "draft": shell('echo "draft $WFQ_ITERATION" >&2; echo "$WFQ_ITERATION"')
    | until("steps.draft.output", 2, "draft"),
    "send": shell(SEND, needs=["draft"], on_error="continue", **EACH)
    | {"undo": shell('echo "recalling $WFQ_INDEX" >&2; cat', **{"with": ref("item")})},
}


@pytest.fixture(scope="module")
def fleet(shared_redis, tmp_path_factory, watcher):
    fleet = Fleet(shared_redis, tmp_path_factory.mktemp("instances"), watcher)
    with contextlib.closing(fleet), serving(fleet) as fleet.api:
        wide = {"max_concurrent_runs": 10}
        fleet.deploy("news", NEWS, **wide)
        fleet.deploy("ask", {"review": ASK | EACH | {"max_parallel": 3}}, **wide)
        again = until("steps.review.output.0.approved", True, "review")
        fleet.deploy("again", {"review": ASK | EACH | again}, **wide)
        fleet.deploy("bill", {"review": ASK}, **wide)
        fleet.deploy("bills", {"bill": {"kind": "workflow", "workflow": "bill", **EACH}}, **wide)
        fleet.deploy(
            "secret",
            {
                "send": shell("cat; echo hush >&2", **EACH),
                "review": ASK | {"needs": ["send"], "with": 0},
            },
            data_class="confidential",
        )
        fleet.serve()
        yield fleet


@pytest.fixture(scope="module")
def undone(fleet):
    run = fleet.client.enqueue("news", ["a", "bad", "c"])
    run.wait(60)
    return run.id


@pytest.fixture(params=FORMS)
def client(fleet, request):
    url, login = fleet.url, {"prefix": fleet.prefix}
    if "http" in request.param:
        url, login = fleet.api.url, {"token": fleet.api.token()}
    with (
        asyncio.Runner() as runner,
        contextlib.closing(connect(request.param, url, runner, **login)) as made,
    ):
        yield made


def test_inspect_shows_a_few_instances_and_any_one_by_name(wfq, undone):
    said = wfq(f"inspect {undone}")
    for words in ("and was undone", "draft@1", "iteration 2", "2 succeeded, 1 failed", "send.1"):
        assert words in said
    assert "send.0" not in said
    assert "send.2.undo succeeded" in wfq(f"inspect {undone} --items")
    assert wfq(f"inspect {undone} send.2").endswith('sending "c" "c"')
    assert wfq(f"inspect {undone} send.0.undo").endswith('recalling 0 "a"')
    assert wfq(f"inspect {undone} draft").endswith("draft 2 2")
    assert wfq(f"inspect {undone} draft@1").endswith("draft 1 1")
    assert "recalling" not in wfq(f"inspect {undone} send.undo")


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("send.3", "the items send.0 to send.2"),
        ("draft@3", "got as far as draft@2"),
        ("send.1.undo", "No undo of send.1 has begun"),
        ("sned.0", "has no step 'sned.0'"),
    ],
)
def test_a_name_that_the_run_lacks_is_told_what_it_has(wfq, undone, name, said):
    for command in ("inspect", "logs"):
        assert said in wfq(f"{command} {undone} {name}", exits=1)


def test_logs_are_picked_by_item_iteration_and_undo(wfq, undone):
    def writers(name):
        return sorted(re.findall(r"(\S+)#1 \|", wfq(f"logs {undone} {name}")))

    assert writers("draft") == ["draft@1", "draft@2"]
    assert writers("draft@1") == ["draft@1"]
    assert writers("send.2") == ["send.2", "send.2.undo"]
    assert writers("send.undo --follow") == ["send.0.undo", "send.2.undo"]


def test_following_a_long_list_prints_few_lines(wfq):
    said = wfq(f"run news --input {json.dumps(['bad'] * 12, separators=',:')}", exits=1)
    assert "12 items: 12 failed" in said
    assert len(re.findall(r"send\.\d+: failed", said)) == said.count("From send.") == 5


def test_retry_does_again_the_items_that_were_undone(fleet, wfq):
    run = fleet.client.enqueue("news", ["a", "bad"])
    run.wait(60)
    assert "send run again, since it was undone" in wfq(f"retry {run.id} --dry-run")
    (again := run.retry()).wait(60)
    before, after = (each.inspect(items=True)["steps"] for each in (run, again))
    assert (after["draft@1"]["reused_from"], after["send.0"]["reused_from"]) == (run.id, None)
    assert before["send.0"]["idempotency_key"] != after["send.0"]["idempotency_key"]


def test_the_stream_names_instances_and_counts_them(fleet, undone):
    told = list(events(fleet.api.caller().get(f"/v1/runs/{undone}/events").text.splitlines()))
    attempts = {data["step"]: data["outcome"] for _, name, data in told if name == "attempt"}
    assert (len(attempts), attempts["send.1"], attempts["send.2.undo"]) == (
        7,
        "failed",
        "succeeded",
    )
    last = {name: data for _, name, data in told}
    assert last["steps"] == {"draft": "succeeded", "send": "failed"}
    assert last["counts"]["draft"] == {"iteration": 2}
    assert last["counts"]["send"]["undo_counts"] == {"succeeded": 2}
    assert last["end"]["undo"] == "succeeded"


def test_every_client_reads_and_decides_instances(client, undone):
    ended = client.get_run(undone)
    assert list(ended.inspect()["steps"]) == ["draft@1", "draft", "send", "send.1"]
    assert ended.inspect(items=True)["steps"]["send.2.undo"]["output"] == "c"

    run = client.enqueue("again", [5, 6])
    asked(run, "review@1.0", "review@1.1")
    run.decline("review.0")
    run.decline("review")
    asked(run, "review@2.0", "review@2.1")
    for name, reason in (
        ("review", "ambiguous"),
        ("review@1.0", "already-decided"),
        ("review.2", "not-waiting"),
    ):
        with pytest.raises(Refused) as refusal:
            run.approve(name)
        assert refusal.value.reason == reason
    run.approve("review@2.1", note="second")
    run.approve("review@2")
    assert [each.get("note") for each in run.result(60)["review"]] == [None, "second"]


def test_all_decides_the_items_that_wait_now_and_no_later_one(fleet, wfq):
    run = fleet.client.enqueue("ask", [1, 2, 3, 4])
    asked(run, "review.0", "review.1", "review.2")
    assert "review --all" in wfq(f"approvals {run.id}")
    assert "--all decides them all" in wfq(f"approve {run.id} review", exits=1)
    assert "does not fit" in wfq(f"approve {run.id} review --all --output 5", exits=1)
    decided = json.loads(wfq(f"approve {run.id} review --all --json"))["decisions"]
    assert list(decided) == ["review.0", "review.1", "review.2"]
    asked(run, "review.3")
    assert "Declined review.3" in wfq(f"decline {run.id} review --all")
    assert [each["approved"] for each in run.result(60)["review"]] == [True, True, True, False]
    assert "none of its items is left" in wfq(f"approve {run.id} review --all", exits=1)


def test_a_path_leads_to_the_child_of_an_item(fleet, wfq):
    run = fleet.client.enqueue("bills", [1, 2, 3])
    wait_until(lambda: len(run.approvals()) == 3)
    route, caller = f"/v1/runs/{run.id}/steps/bill.1/review/decision", fleet.api.caller("approve")
    assert [caller.post(route, json={"approved": False}).status_code for _ in "12"] == [200, 409]
    assert "bill.0/review, bill.2/review" in wfq(f"approve {run.id} bill/review --all")
    assert [each["review"]["approved"] for each in run.result(60)["bill"]] == [True, False, True]


def test_a_confidential_runs_items_show_no_value(fleet, wfq):
    run = fleet.client.enqueue("secret", ["hush"])
    asked(run, "review")
    live = wfq(f"inspect {run.id} --items --json")
    assert json.loads(live)["steps"]["send.0"]["status"] == "succeeded"
    assert "hush" not in live + wfq(f"stop {run.id}") + wfq(f"inspect {run.id} --items --json")
