import hashlib
import json
import re
import shlex
import socket
import time
from pathlib import Path

import pytest

from tests.fleet import shell
from wfq.cli.main import main
from wfq.definition.editing.templates import TEMPLATES
from wfq.definition.reader import read_yaml
from wfq.ledger import deployments
from wfq.model.errors import Refused
from wfq.model.times import HOUR, parse_instant

FLOW = """\
# Kept by hand.
version: 2
name: 'flow'   # as the file
runs_on: local
steps:
    a:
        kind: command
        side_effects: [none]
        argv: [echo, "1"]  # é
    b: {kind: command, side_effects: [none], argv: [cat], needs: [a]}
"""
CAT = """--kind command --fields '{"argv": ["cat"], "side_effects": ["none"]}'"""
EDITS = [
    "put flow --file other.yaml",
    f"step add flow c {CAT}",
    """step set flow a --fields '{"retries": 2}'""",
    "step remove flow b",
    "step disconnect flow a b",
    "link first flow",
    "schedule flow --every 5",
    "set flow runs_on cloud",
    "rename flow other",
    "remove flow",
    "pause flow",
]


class Shell:
    def __init__(self, fleet, capsys):
        self.fleet, self.capsys = fleet, capsys
        self.path = fleet.write("flow.workflow.yaml", FLOW)

    def __call__(self, line, exits=0):
        before = self.files()
        code = main([*shlex.split(line), "--json"])
        reply = json.loads(self.capsys.readouterr().out)
        assert code == exits, reply
        if exits:
            assert self.files() == before
        return reply["error"] if exits else reply

    def files(self):
        return {p: p.is_file() and p.read_bytes() for p in self.fleet.home.root.rglob("*")}

    def data(self, name="flow"):
        return read_yaml(self.fleet.home.path_of(name).read_text("utf-8-sig")).value


@pytest.fixture
def wfq(offline, capsys, monkeypatch):
    monkeypatch.chdir(offline.folder)
    offline.define("first")
    (offline.folder / "other.yaml").write_text(FLOW + "alert: high\n")
    return Shell(offline, capsys)


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_template_validates_and_links_its_schema(wfq, template):
    after = "--after first" * (template == "after-chain")
    wfq(f"new team/1e3 --template {template} {after}")
    verdict = wfq("validate team/1e3")
    assert not [each for each in verdict["warnings"] if "queue_size" in each["message"]]
    path = wfq.fleet.home.path_of("team/1e3")
    schema = path.read_text().splitlines()[0].removeprefix("# yaml-language-server: $schema=")
    assert "steps" in json.loads((path.parent / schema).read_text())["properties"]


def test_new_makes_the_home_and_its_default_runs_with_no_fleet(wfq):
    wfq("new 007 --dir fresh")
    assert wfq("run 007 --dir fresh")["output"] == {}
    assert wfq("""run 007 --dir fresh --input '{"text":"hello"}'""")["output"] == {"text": "hello"}


def test_an_after_chain_takes_what_its_upstream_promises(wfq):
    wfq.fleet.define("up", output={"type": "object", "required": ["only"]})
    wfq("new down --after up")
    assert wfq.data("down")["input"] == wfq.data("up")["output"]


@pytest.mark.parametrize("line", EDITS)
def test_an_edit_needs_the_hash_that_show_gives(wfq, line):
    shown = wfq("show flow")
    assert (shown["text"], shown["hash"]) == (FLOW, hashlib.sha256(FLOW.encode()).hexdigest())
    assert "stale" in wfq(f"{line} --base-hash {'0' * 64}", exits=1)
    reply = wfq(f"{line} --base-hash {shown['hash']}")
    assert reply["changed"]
    assert reply["hash"] == (
        None if line == "remove flow" else wfq(f"show {reply['name']}")["hash"]
    )


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: b"---\n" + text.rstrip().encode(),
    ],
)
def test_a_run_of_edits_changes_only_the_lines_concerned(wfq, saved):
    wfq.path.write_bytes(saved(FLOW))
    for line in (
        "schedule flow --cron '*/5 * * * *' --tz UTC",
        "link first flow",
        "pause flow",
        f"step add flow c {CAT} --needs a",
        "step connect flow b c",
        "step disconnect flow a b",
        """step set flow a --fields '{"argv": ["echo", "2"]}'""",
    ):
        wfq(line)
    assert wfq.path.read_bytes() == saved("""\
# Kept by hand.
version: 2
name: 'flow'   # as the file
runs_on: local
enabled: false
triggers:
    - type: manual
    - type: schedule
      cron: "*/5 * * * *"
      timezone: UTC
    - type: after
      workflow: first
      status: succeeded
queue_size: 100
steps:
    a:
        kind: command
        side_effects: [none]
        argv: [echo, "2"]  # é
    b: {kind: command, side_effects: [none], argv: [cat]}
    c:
        kind: command
        needs: [a, b]
        argv: [cat]
        side_effects: [none]
""")


@pytest.mark.parametrize(
    ("line", "exits", "says"),
    [
        ("new flow", 1, "already exists"),
        ("new 'My Flow.yaml'", 1, "as in my-flow"),
        ("new ../out", 1, "not a workflow's name"),
        ("new x --template after-chain", 2, "--after"),
        ("new x --template event --after first", 2, "--after goes with"),
        ("new x --after frist", 1, "Did you mean first?"),
        ("put first --file other.yaml", 1, "wfq rename"),
        ("put flow --file absent.yaml", 1, "absent.yaml"),
        ("pause other.yaml", 1, "outside"),
        (f"step add flow a {CAT}", 1, "already has a step a"),
        ("step add flow c --kind command", 1, "argv"),
        ("step add flow c --fields '{argv}'", 2, "not JSON"),
        ("step set flow a --fields '[]'", 2, "JSON object"),
        ("""step set flow a --fields '{"argv": null}'""", 1, "missing-field"),
        ("""step set flow b --fields '{"neds": null}'""", 1, "Did you mean needs?"),
        ("step set flow z --kind human", 1, "no step"),
        ("step remove flow a", 1, "needed by b"),
        ("step remove flow a --kind human", 2, "go with"),
        ("step connect flow b a", 1, "dependency-cycle"),
        ("step connect flow a", 2, "FROM and TO"),
        ("step disconnect flow b a", 1, "earlier step first"),
        ("link flow flow", 1, "self-reference"),
        ("schedule flow", 2, "--cron"),
        ("schedule flow --cron '0 8 * * *'", 1, "--tz"),
        ("schedule flow --cron '0 25 * * *' --tz UTC", 1, "cron-invalid"),
        ("schedule flow --every 5 --in 2h", 2, "only one"),
        ("schedule flow --every 90s", 2, "whole minutes"),
        ("schedule flow --every 0", 1, "out-of-range"),
        ("schedule flow --at 2030-01-01T09:00", 1, "offset"),
        ("schedule flow --remove once", 1, "no time trigger"),
        ("set flow runs_on moon", 2, "cloud"),
        ("rename flow first", 1, "already exists"),
        ("pause", 2, "--all"),
        ("pause flow --all", 2, "--all"),
        ("remove flw", 1, "Did you mean flow?"),
    ],
)
def test_a_bad_edit_says_why_and_writes_nothing(wfq, line, exits, says):
    assert says in wfq(line, exits)


@pytest.mark.parametrize("line", ["link first flow", "schedule flow --every 5", "pause flow"])
def test_an_edit_made_twice_changes_nothing_more(wfq, line):
    first, second = wfq(line), wfq(line)
    assert (first["changed"], second["changed"], second["hash"]) == (True, False, first["hash"])


def test_put_reads_stdin_and_mends_a_file_that_does_not_parse(wfq):
    wfq.path.write_text("steps: [")
    assert "cannot be edited" in wfq("pause flow", exits=1)
    wfq.fleet.json("put", "flow", "--file", "-", stdin=FLOW)
    assert wfq.path.read_text() == FLOW


def test_a_schedule_replaces_its_like_and_keeps_what_was_not_given(wfq):
    old = {"type": "schedule", "cron": "0 8 * * *", "timezone": "Asia/Tokyo", "missed_run": "once"}
    wfq.fleet.define("flow", triggers=[old])
    assert "0 8 * * *" in wfq("schedule flow --cron '0 9 * * *'")["note"]
    assert wfq.data()["triggers"] == [old | {"cron": "0 9 * * *"}]
    wfq("schedule flow --cron '0 18 * * *' --tz UTC --add")
    assert '1 for the schedule "0 18 * * *"' in wfq("schedule flow --remove schedule", exits=1)
    wfq("schedule flow --every 2h --remove 0")
    wfq("schedule flow --remove schedule")
    assert wfq.data()["triggers"] == [{"type": "interval", "minutes": 120, "missed_run": "once"}]
    wfq("schedule flow --remove interval")
    assert "triggers" not in json.loads(wfq.path.read_text())


def test_a_once_counts_from_now_and_a_past_one_is_remarked_on(wfq):
    start = time.time() * 1000
    wfq("schedule flow --in 2h")
    due = parse_instant(wfq.data()["triggers"][1]["at"])
    assert start - 1 <= due - 2 * HOUR <= time.time() * 1000 + 1000
    assert "already passed" in wfq("schedule flow --at 2020-01-01T09:00:00Z")["note"]


def test_types_that_disagree_refuse_a_link_and_an_edit_to_its_upstream(wfq):
    def upstream(name, kind):
        result = {"$ref": "steps.only.output"}
        return wfq.fleet.define(name, output={"type": kind}, result=result)

    wfq.fleet.define("down", input={"type": "integer"})
    upstream("words", "string")
    assert "type-mismatch" in wfq("link words down", exits=1)
    text = upstream("numbers", "integer").read_text()
    wfq("link numbers down")
    (wfq.fleet.folder / "other.yaml").write_text(text.replace("integer", "string"))
    assert "would break down" in wfq("put numbers --file other.yaml", exits=1)


def test_a_neighbour_that_was_already_broken_blocks_no_edit(wfq):
    wfq.fleet.define("down", triggers=[{"type": "after", "workflow": "flow"}], concurrency=0)
    assert wfq("set flow runs_on cloud")["changed"]


def test_runs_on_stays_where_a_trigger_needs_it(wfq):
    wfq.fleet.define("flow", runs_on="cloud", triggers=[{"type": "queue", "queue": "jobs"}])
    assert "cloud-only-trigger" in wfq("set flow runs_on local", exits=1)


def test_an_invalid_file_can_be_paused_and_removed_but_not_resumed(wfq):
    wfq.path.write_text(FLOW + "concurrency: 0\nconcurrency: 0\n")
    wfq("pause flow")
    assert wfq.data()["enabled"] is False
    assert "duplicate" in wfq("resume flow", exits=1)
    wfq("remove flow")
    assert not wfq.path.exists()


@pytest.mark.parametrize(
    "line", ["pause flow", "schedule flow --every 5", f"step add flow c {CAT}"]
)
@pytest.mark.parametrize(
    "text",
    ["version: 1\nname: flow\nsteps:\n  a: { uses: A_DO }\n", "name: flow\nactions: [A_DO]\n"],
)
def test_an_older_format_is_sent_to_migrate(wfq, text, line):
    wfq.fleet.action("A_DO", "def execute(input, ctx):\n    return input\n")
    wfq.path.write_text(text)
    assert "wfq migrate flow" in wfq(line, exits=1)


def define_users(fleet):
    fleet.define("down", triggers=[{"type": "after", "workflow": "flow"}])
    fleet.define("caller", {"flow": {"kind": "workflow", "workflow": "flow"}})
    fleet.define("feeder", feeds=[{"workflow": "flow", "via": "flow"}])


def test_a_workflow_that_others_need_is_not_removed(wfq):
    define_users(wfq.fleet)
    assert "caller calls it and down runs after it" in wfq("remove flow", exits=1)
    wfq("remove down")
    wfq("remove caller")
    assert "feeder still lists it" in wfq("remove flow")["note"]


def test_a_rename_takes_along_its_fixtures_its_schema_line_and_its_users(wfq):
    line = "# yaml-language-server: $schema={}workflow.schema.json\n"
    wfq.path.write_text(line.format("./") + FLOW)
    define_users(wfq.fleet)
    fixtures = wfq.fleet.write("flow.fixtures.yaml", "fixtures: []\n")
    reply = wfq("rename flow team/new")
    assert reply["repointed"] == ["caller", "down", "feeder"]
    assert wfq("show team/new")["text"] == line.format("../") + FLOW.replace("flow", "team/new")
    assert (fixtures.parent / "team/new.fixtures.yaml").read_text() == "fixtures: []\n"
    assert (wfq.path.exists(), fixtures.exists()) == (False, False)
    assert wfq.data("down")["triggers"][0]["workflow"] == "team/new"
    assert wfq.data("caller")["steps"] == {"flow": {"kind": "workflow", "workflow": "team/new"}}
    assert wfq.data("feeder")["feeds"] == [{"workflow": "team/new", "via": "flow"}]
    record = json.loads((wfq.fleet.home.root / ".wfq/renames.jsonl").read_text())
    assert (record["from"], record["to"]) == ("flow", "team/new")


def test_a_move_waits_until_the_new_folder_has_the_same_scripts(wfq):
    wfq.fleet.define("flow", {"a": shell(argv=["sh", "job.sh"])})
    wfq.fleet.write("job.sh", "echo 1\n")
    assert "job.sh" in wfq("rename flow team/flow", exits=1)
    wfq.fleet.write("team/job.sh", "echo 2\n")
    assert "job.sh" in wfq("rename flow team/flow", exits=1)
    wfq.fleet.write("team/job.sh", "echo 1\n")
    wfq("rename flow team/flow")


def test_a_rename_never_moves_an_authority_by_itself(wfq):
    grant = '[authorities.mail]\nworkflows = {}\neffects = ["outbound"]\n'
    wfq.fleet.write("wfq.toml", grant.format(["flow"]))
    wfq.fleet.define("flow", {"a": shell(side_effects=["outbound"], authority="mail")})
    assert "[authorities.mail]: add new there" in wfq("rename flow new", exits=1)
    wfq.fleet.write("wfq.toml", grant.format(["flow", "new"]))
    assert "still names flow in [authorities.mail]" in wfq("rename flow new")["note"]


def test_a_deployed_workflow_with_no_file_can_be_paused_and_removed(fleet):
    fleet.deploy("far")
    fleet.home.path_of("far").unlink()
    assert fleet.json("pause", "far")["path"] is None
    with pytest.raises(Refused, match="paused"):
        fleet.client.enqueue("far", {})
    fleet.json("remove", "far")
    assert deployments.deployed(fleet.store) == {}


def test_a_fleet_that_does_not_answer_stops_an_edit(wfq, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("WFQ_REDIS_URL", f"redis://{address}")
        assert address in wfq("pause flow", exits=1)


def test_the_manuals_example_runs_as_written(wfq):
    page = (Path(__file__).parents[2] / "docs/editing.md").read_text()
    example = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).replace("\\\n", "")
    for line in example.splitlines():
        wfq(line.removeprefix("wfq "))
    assert wfq.data("archive")["triggers"][1]["workflow"] == "morning-digest"
    assert re.findall(r"^\| `([a-z-]+)`", page, re.MULTILINE) == list(TEMPLATES)
