"""A secret and a value go through a real fleet by every road, and each place is searched for them.

Whatever is searched must also show something that belongs there, so that no search is of nothing.
"""

import base64
import contextlib
import json
import subprocess

import redis

from tests.cli.test_fleet_effects import LISTENS
from tests.fleet import shell
from tests.monitor.hooks import Hook
from tests.tasks.test_flower import get
from tests.waiting import wait_until
from wfq.ledger import deployments, members, receipts
from wfq.model.config import Alerts, Config

VALUE = "planted_value"
SECRET = "planted_secret_hunter1\nplanted_secret_hunter2"
RETURNED = "planted_returned"  # a secret that a step puts in its output, which makes it a value
INPUT = {"text": VALUE, VALUE: [VALUE]}
FORMATS = ("text", "json")

SPILL = 'cat >&2; printf "%.9s" "$KEY" >&2; printf "%s\\n" "${KEY#?????????}" >&2'
ACTION = """
import os, time
%s execute(input, ctx):
    text, key = input["text"], ctx.secrets["KEY"]
    print(text, key)
    ctx.logger.error("%%r", {text: key})
    %s
"""
ACTIONS = {
    "A_RAISE": ("def", "raise ValueError(text + key) from KeyError(key)"),
    "A_RAISE_ASYNC": ("async def", "raise OSError(2, key, text)"),
    "A_NOT_JSON": ("def", "return {text: {key: {text}}}"),
    "A_ASK": ("def", "ctx.secrets[text + key]"),
    "A_IMPORT": ("def", "__import__(text + key)"),
    "A_CRASH": ("def", "os._exit(9)"),
}


def command(script, **fields):
    return shell(f"{SPILL}; {script}", env=["KEY", "OTHER"], **fields)


def echo(**fields):
    return shell(argv=["cat"], **fields)


# Each step, and words of the error that it must end with.
STEPS = {
    "returns": (command('echo "\\"$OTHER\\""'), None),
    "echoes": (echo(), None),
    "exits": (command("exit 3", retries=1), "status 3"),
    "killed": (command("kill -9 $$"), "SIGKILL"),
    "slow": (command("sleep 600", timeout_ms=1000), "timed out"),
    "chatty": (shell('echo "$KEY"; cat', env=["KEY"]), "logs belong on stderr"),
    "nan": (shell("sed 's/\\[.*\\]/NaN/'"), "NaN"),
    "closed": (echo(output={"properties": {"text": {}}, "additionalProperties": False}), "output"),
    "keyed": (echo(output={"additionalProperties": {"type": "string"}}), "must be a string"),
    "enum": (echo(input={"properties": {"text": {"enum": ["a"]}}}), "input.text"),
    "pattern": (command('echo "\\"$OTHER\\""', output={"pattern": "^x"}), "pattern"),
    "path": (echo(**{"with": {"$ref": "input.text.absent"}}), "absent"),
    "raises": ({"uses": "A_RAISE"}, "ValueError"),
    "raises-async": ({"uses": "A_RAISE_ASYNC"}, "FileNotFoundError"),
    "not-json": ({"uses": "A_NOT_JSON"}, "not JSON"),
    "asks": ({"uses": "A_ASK"}, "does not declare"),
    "imports": ({"uses": "A_IMPORT"}, "ModuleNotFoundError"),
    "crashes": ({"uses": "A_CRASH"}, "status 9"),
}
# Each workflow's step, and the fields that make its run fail.
RUNS = {
    "result": (echo(), {"result": {"$ref": "steps.a.output"}, "output": {"enum": [1]}}),
    "deadline": (command("sleep 600"), {"deadline_ms": 1000}),
    "absent": (echo(needs=["mac.files"], max_wait="1s"), {}),
}


def start(fleet, hook):
    """A coordinator and a worker for each log format. Gives Flower's URL."""
    deployments.deploy(fleet.store, [], config=Config(alerts=Alerts(("env:CHAT",), group_for=1)))
    flower = fleet.spawn("flower", "--port=0", "--json", stdout=subprocess.PIPE)
    for name in FORMATS:
        fleet.spawn("coordinator", f"--log-format={name}", env={"CHAT": hook.url})
        options = (f"--log-format={name}", f"--name={name}", f"--offers=worker.{name}", "--general")
        fleet.spawn("worker", *options)
    url = json.loads(flower.stdout.readline())["flower_url"]
    wait_until(lambda: len(json.loads(get(url, "/api/workers"))) == 2)
    wait_until(lambda: len(members.living(fleet.store, "coordinator")) == 2)
    return url


def run_everything(fleet):
    for name, parts in ACTIONS.items():
        fleet.action(name, ACTION % parts, side_effects=["none"])
    for name in FORMATS:
        more = {"needs": [f"worker.{name}"], "on_error": "continue"}
        steps = {key: step | more for key, (step, _) in STEPS.items()}
        fleet.deploy(name, steps, secrets=["KEY", "OTHER"], concurrency=2)
    for name, (step, fields) in RUNS.items():
        fleet.deploy(name, {"a": step}, secrets=["KEY", "OTHER"], **fields)
    runs = {name: fleet.client.enqueue(name, INPUT) for name in (*FORMATS, *RUNS)}
    fleet.deploy("busy", {"a": echo(needs=["mac.files"])}, triggers=LISTENS)
    _, [dropped] = (fleet.client.emit("order.paid", INPUT).targets for _ in range(2))
    assert dropped.status == "dropped"
    reports = {name: run.wait(90) for name, run in runs.items()}
    for name in FORMATS:
        for key, (_, words) in STEPS.items():
            error = reports[name]["steps"][key]["error"]
            assert words in error if words else error is None, (key, error)
    return reports


def last_attempts(reports):
    return {
        f"{reports[name]['run_id']}:{key}:{step['attempts']}"
        for name in FORMATS
        for key, step in reports[name]["steps"].items()
        if step["attempts"]
    }


def ended_in(flower):
    tasks = json.loads(get(flower, "/api/tasks"))
    return {id for id, task in tasks.items() if task["state"] in ("SUCCESS", "FAILURE")}


def commands_until_now(monitor, fleet):
    """Every command that Redis ran, scripts' own included, so also what was stored and deleted."""
    fleet.store.call("ECHO", "now")
    lines = []
    while not (line := monitor.connection.read_response()).endswith(b'"ECHO" "now"'):
        lines.append(line.decode())
    return lines


def published(listener):
    """Celery's events and remote control, out of their envelopes."""
    bodies = []
    while message := listener.get_message():
        if message["type"] == "pmessage":
            envelope = json.loads(message["data"])
            bodies.append(f"{envelope} {base64.b64decode(envelope['body'])}")
    return bodies


def test_a_secret_and_a_value_are_only_where_they_belong(fleet):
    fleet.env |= {"KEY": SECRET, "OTHER": RETURNED, "no_proxy": "127.0.0.1"}
    with (
        contextlib.closing(Hook()) as hook,
        redis.Redis.from_url(fleet.url, protocol=2) as server,
        server.monitor() as monitor,
        server.pubsub() as listener,
    ):
        listener.psubscribe("*")
        flower = start(fleet, hook)
        reports = run_everything(fleet)
        ids = [report["run_id"] for report in reports.values()]
        jsonl = fleet.home.root / ".wfq/runs.jsonl"
        wait_until(lambda: ended_in(flower) >= last_attempts(reports))
        wait_until(lambda: jsonl.exists() and all(run in jsonl.read_text() for run in ids))
        wait_until(lambda: fleet.log().count("status 9") == len(FORMATS))
        wait_until(lambda: all(alert["delivered_to"] for alert in receipts.alerts(fleet.store)))
        commands, events = commands_until_now(monitor, fleet), published(listener)

    tasks = json.loads(get(flower, "/api/tasks"))
    pages = ["/api/tasks", "/api/workers?refresh=1", *(f"/api/task/info/{id}" for id in tasks)]
    hints = [line for line in commands if "lua] " in line and "delivery_tag" in line]
    hints = [line.partition('"hint"')[2] or line for line in hints]  # A slot may be handed one.
    log = fleet.log().splitlines()
    failure = "A_RAISE raised ValueError"
    places = {
        "ledger": (fleet.store.call("XRANGE", fleet.store.key("ledger"), "-", "+"), failure, *ids),
        "runs.jsonl": (jsonl.read_text(), failure, *ids),
        "Celery's messages": (hints, "wfq.step", "json/raises", *ids),
        "Celery's events": (events, "task-received", "task-succeeded", failure),
        "Flower": ([get(flower, page) for page in pages], "json/raises", "wfq@text", failure),
        "stored alerts": (fleet.alerts(), "run_failed", "run_dropped", "max_wait", *ids),
        "delivered alerts": (hook.got, "run_failed", "max_wait", "wfq inspect"),
        "text logs": ([line for line in log if line[0] != "{"], failure, "coordinator: ", ids[0]),
        "JSON logs": ([line for line in log if line[0] == "{"], failure, '"coordinator"', ids[1]),
        "metrics": (fleet.wfq("metrics").stdout, 'status="failed",workflow="json"} 1'),
    }
    for place, (found, *expected) in places.items():
        assert [words for words in expected if words not in str(found)] == [], place
        assert "planted" not in str(found), place

    stored = "\n".join(commands)
    said = "".join(entry["text"] for entry in fleet.json("logs", ids[0])["entries"])
    assert all(words in stored for words in (VALUE, RETURNED, f"{fleet.prefix}log:", "***"))
    assert f"ValueError: {VALUE}***" in said
    assert "planted_s" not in stored + said
    assert "hunter" not in stored + said
