"""`wfq logs`. Most cases write the log by hand, and call the command in this process."""

import json
import subprocess

import pytest

from tests.by_hand import coordinate, perform_next, settle
from tests.fleet import shell
from tests.waiting import wait_until
from wfq.cli.main import main
from wfq.client.logs import RunLog
from wfq.ledger import runs, step_logs
from wfq.ledger.bundles import Bundles
from wfq.model.errors import FleetUnavailable
from wfq.model.outcome import Outcome
from wfq.model.runs import AttemptId

CHAIN = {"fetch": shell(), "send": shell(needs=["fetch"])}
TALKS = """
import os, sys
%s execute(input, ctx):
    print("printed", end=" ")
    for character in ctx.secrets["KEY"]:
        sys.stdout.write(character)
        sys.stdout.flush()
    print()
    ctx.logger.warning("logged %%r", ctx.secrets["KEY"])
"""


@pytest.fixture
def logs(fleet, monkeypatch, capsys):
    def call(*words, exits=0):
        for name in ("WFQ_REDIS_URL", "WFQ_PREFIX"):
            monkeypatch.setenv(name, fleet.env[name])
        assert main(["logs", *words, "--dir", str(fleet.home.root)]) == exits
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in words else printed

    return call


def begin(fleet, **fields):
    fleet.deploy("w", CHAIN, **fields)
    return fleet.client.enqueue("w").id


def write(fleet, run, *pieces):
    """Each piece is a step, an attempt and a text, or a number of bytes to leave out."""
    offsets = {}
    for step, number, data in pieces:
        attempt = AttemptId(run, step, number)
        offset = offsets.get(attempt, 0)
        if isinstance(data, bytes):
            step_logs.append(fleet.store, attempt, "w1", offset, data, ())
        offsets[attempt] = offset + (len(data) if isinstance(data, bytes) else data)


def said(text):
    return [line for line in text.splitlines() if " ~ on " not in line]


def test_follow_streams_commands_and_actions_and_ends_with_the_step_or_the_run(fleet):
    last_gate = fleet.folder / "last-gate"
    halves = f"""
        printf 'begun\\nkey %.12s' "$KEY" >&2
        until [ -e "{fleet.gate}" ]; do sleep 0.05; done
        printf '%s used\\n' "${{KEY#????????????}}" >&2; echo 1
    """
    fleet.action("A_PLAIN", TALKS % "def")
    fleet.action("A_ASYNC", TALKS % "async def")
    steps = {
        "first": shell(halves, env=["KEY"]),
        "plain": {"uses": "A_PLAIN", "needs": ["first"]},
        "async": {"uses": "A_ASYNC", "needs": ["plain"]},
        "last": shell(f'until [ -e "{last_gate}" ]; do sleep 0.05; done; echo 1', needs=["async"]),
    }
    fleet.deploy("w", steps, secrets=["KEY"])
    fleet.env["KEY"] = "planted-1\nplanted-2"
    run = fleet.client.enqueue("w")
    whole, one = (
        fleet.spawn("logs", run.id[:8], *step, "-f", stdout=subprocess.PIPE)
        for step in ([], ["first"])
    )
    fleet.serve("--name", "w1")

    assert one.stdout.readline().startswith(b"first#1 ~ on w1, from 20")
    assert one.stdout.readline() == b"first#1 | begun\n"
    fleet.open_gate()
    assert (one.stdout.read(), one.wait(30)) == (b"first#1 | key *** used\n", 0)
    assert whole.poll() is None
    last_gate.touch()
    assert said(whole.stdout.read().decode()) == [
        "first#1 | begun",
        "first#1 | key *** used",
        "plain#1 | printed ***",
        "plain#1 | WARNING logged '***'",
        "async#1 | printed ***",
        "async#1 | WARNING logged '***'",
    ]
    assert (whole.wait(30), run.wait(0)["success"]) == (0, True)
    assert fleet.store.call("TTL", fleet.store.key("log", run.id)) > 0


def test_a_log_is_shown_by_step_and_attempt_with_its_cuts(fleet, logs):
    run = begin(fleet)
    pieces = [
        ("fetch", 1, b"one "),
        ("send", 1, b"other\n"),
        ("fetch", 2, b"again\n"),
        ("fetch", 1, b"line\nhal"),
        ("fetch", 1, 12_345),
        ("fetch", 1, b"end"),
    ]
    write(fleet, run, *pieces)
    assert said(logs(run).out) == [
        "fetch#1 | one line",
        "fetch#1 | hal",
        "fetch#1 ~ 12,345 bytes left out",
        "fetch#1 | end",
        "fetch#2 | again",
        "send#1 | other",
    ]
    reply = logs(run[:6], "send", "--json")
    [entry] = reply["entries"]
    assert (reply["run_id"], reply["ended"], reply["left_out"]) == (run, False, 0)
    assert entry | {"at": ""} == {
        "step": "send",
        "attempt": 1,
        "worker": "w1",
        "at": "",
        "offset": 0,
        "size": 6,
        "text": "other\n",
    }


def test_a_run_that_wrote_too_much_says_so(fleet, logs):
    run = begin(fleet)
    write(fleet, run, *[("fetch", n, b"x" * 2**20) for n in range(1, 7)])
    assert "3,145,728 bytes from the middle of its log were left out" in logs(run, "send").err


def test_control_characters_reach_no_terminal_wherever_the_pieces_end(fleet, logs):
    text = "\x1b[31mred\x1b[0m\r\n\x1b]0;title\x07\x1b[2J\x9b\x08\0\n10%\rsend#1 ~ fake\n".encode()
    whole, in_bytes = begin(fleet), fleet.client.enqueue("w").id
    write(fleet, whole, ("fetch", 1, text + b"\xff"))
    write(
        fleet, in_bytes, *[("fetch", 1, c.encode()) for c in text.decode()], ("fetch", 1, b"\xff")
    )
    for run in (whole, in_bytes):
        assert said(logs(run).out) == [
            "fetch#1 | red",
            r"fetch#1 | \u001b]0;title\u0007\u001b[2J\u009b\u0008\u0000",
            "fetch#1 | 10%",
            "fetch#1 | send#1 ~ fake",
            "fetch#1 | \ufffd",
        ]


def test_an_empty_log_says_whether_more_may_come(fleet, logs):
    run = begin(fleet)
    assert "nothing to stderr yet" in logs(run).err
    coordinator = coordinate(fleet)
    perform_next(fleet, coordinator)
    assert logs(run, "fetch", "-f").err == "Step fetch wrote nothing to stderr.\n"
    perform_next(fleet, coordinator)
    assert logs(run, "--follow", "--json")["ended"]
    assert fleet.keys("log:*") == []


def test_a_log_that_is_not_there_says_why(fleet, logs):
    run = begin(fleet)
    assert "Did you mean fetch" in logs(run, "fetc", exits=1).err.replace("'", "")
    assert "no run" in logs("zzz", exits=1).err.lower()
    coordinator = coordinate(fleet)
    perform_next(fleet, coordinator)
    perform_next(fleet, coordinator)
    runs.delete_values(fleet.store, run)
    assert logs(run, "-f", "--json", exits=1)["reason"] == "expired"
    private = begin(fleet, data_class="confidential")
    assert logs(private, "--json", exits=1)["reason"] == "confidential"


def test_a_reused_step_points_to_the_run_that_has_its_log(fleet, logs):
    run, coordinator = begin(fleet), coordinate(fleet)
    perform_next(fleet, coordinator)
    perform_next(fleet, coordinator, outcome=Outcome("failed", error="exited with status 1"))
    again = fleet.json("retry", run, "--detach")["run_id"]
    settle(coordinator)
    assert f"`wfq logs {run} fetch`" in logs(again, "fetch").err


def test_a_run_with_no_fleet_has_no_logs(offline):
    offline.define("w")
    run = offline.json("run", "w")["run_id"]
    assert offline.json("logs", run, exits=1)["reason"] == "in-process"


def test_follow_goes_on_where_it_was_after_redis_was_away(fleet, monkeypatch):
    run = begin(fleet)
    write(fleet, run, ("fetch", 1, b"before"))
    following = RunLog(fleet.store, Bundles(fleet.store), run).follow()
    assert [entry.text for entry in next(following).entries] == ["before"]
    write(fleet, run, ("send", 1, b"after"))

    def away_once(*_, **__):
        monkeypatch.delattr(fleet.store, "call_each")
        raise FleetUnavailable

    monkeypatch.setattr(fleet.store, "call_each", away_once)
    assert [entry.text for entry in next(following).entries] == ["after"]


def test_a_step_runs_on_while_redis_is_away_and_its_log_follows(fragile_fleet):
    fleet, done = fragile_fleet, fragile_fleet.folder / "done"
    step = fleet.noted(gated=True)
    step["argv"][2] += f'; seq 500000 >&2; touch "{done}"'
    fleet.deploy("w", {"a": step})
    fleet.serve()
    run = fleet.client.enqueue("w")
    wait_until(fleet.notes)
    fleet.redis.process.kill()
    fleet.redis.end(10)
    fleet.open_gate()
    wait_until(done.exists)
    fleet.redis.start()
    assert (wait_until(lambda: answers(fleet)), run.result(60)) == (True, {"a": "done"})
    # Redis may have come back between the worker's last try with the log and its report.
    wait_until(lambda: "500000" in fleet.wfq("logs", run.id).stdout)
    lines = said(fleet.wfq("logs", run.id).stdout)
    assert (lines[0], lines[-1], len(fleet.notes())) == ("a#1 | 1", "a#1 | 500000", 1)
    assert sum("bytes left out" in line for line in lines) == 1


def answers(fleet):
    try:
        return fleet.store.now() > 0
    except FleetUnavailable:
        return False
