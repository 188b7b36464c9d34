import json
import os
from pathlib import Path

import pytest

from tests.bun import put_bun_on_the_path
from wfq.ledger import deployments

SAMPLES = Path(__file__).parents[3] / "shared/samples/lifeos"
COUNT = {"n": {"type": "integer", "required": True}}


def test_a_new_action_runs_and_is_never_overwritten(offline):
    folder = Path(offline.json("action", "new", "A_COUNT")["path"])
    reply = offline.json("action", "run", "A_COUNT", "--input", '{"text": "a b c"}')
    assert reply["output"] == {"words": 3}
    (folder / "action.py").write_text("mine")
    assert "already exists" in offline.json("action", "new", "A_COUNT", exits=1)["error"]
    assert (folder / "action.py").read_text() == "mine"
    assert "A_SEND_MAIL" in offline.json("action", "new", "../send-mail", exits=1)["error"]


def test_a_new_typescript_action_runs_as_written(offline, monkeypatch):
    put_bun_on_the_path(monkeypatch)
    offline.json("action", "new", "A_COUNT", "--typescript")
    assert (offline.home.root / "actions/lib/types.v2.ts").is_file()
    words = ("action", "run", "A_COUNT", "--input", '{"text": " a b\\nc"}')
    assert offline.json(*words, env={"PATH": os.environ["PATH"]})["output"] == {"words": 3}


def test_a_lone_run_keeps_its_kv_and_tells_of_a_wait(offline):
    code = """
        import wfq
        def execute(input, ctx):
            if not ctx.capabilities.kv.add("seen", True):
                raise wfq.RetryAfter(30)
    """
    offline.action("A_ONCE", code, requires=["kv"])
    offline.json("action", "run", "A_ONCE")
    assert offline.json("action", "run", "A_ONCE", exits=1)["retry_after_ms"] == 30_000


def test_the_list_says_where_each_action_comes_from(offline):
    offline.action("A_EXAMPLE_FORMAT", "")
    offline.write("actions/A_BROKEN/action.json", "{")
    actions = offline.json("action", "list")["actions"]
    assert [(each["name"], each["source"], each["runnable"]) for each in actions[:3]] == [
        ("A_BROKEN", "home", False),
        ("A_EXAMPLE_FORMAT", "override", True),
        ("A_EXAMPLE_SUMMARIZE", "built-in", True),
    ]


def test_a_lone_run_is_held_to_both_schemas(offline):
    offline.action("A_HALF", "execute = lambda i, c: {'n': i['n'] / 2}", input=COUNT, output=COUNT)
    assert offline.json("action", "run", "A_HALF", exits=1)["refused"] == "input"
    reply = offline.json("action", "run", "A_HALF", "--input", '{"n": 3}', exits=1)
    assert "output.n must be an integer" in reply["error"]


def test_an_action_that_sends_must_be_confirmed(offline):
    code = "execute = lambda i, ctx: len(ctx.secrets['TOKEN'])"
    offline.action("A_SEND", code, side_effects=["outbound"])
    assert "--confirm A_SEND" in offline.json("action", "run", "A_SEND", exits=1)["error"]
    words = ("action", "run", "A_SEND", "--confirm", "A_SEND", "--secret", "TOKEN")
    assert offline.json(*words, env={"TOKEN": "abcde"})["output"] == 5
    assert "add --secret" in offline.json(*words[:-2], exits=1)["error"]


def test_contracts_fail_for_an_action_that_takes_any_object(offline):
    offline.action("A_LOOSE", "", input={"type": "object"}, output=COUNT)
    offline.define("loose", {"a": {"uses": "A_LOOSE"}})
    offline.define("tight", {"a": {"uses": "A_EXAMPLE_FORMAT"}})
    assert offline.json("contracts", "tight")["vague"] == []
    assert offline.json("contracts", exits=1)["actions"][1] == {
        "name": "A_LOOSE",
        "input": "any-object",
        "output": "specific",
        "used_by": ["loose"],
    }


def test_a_pipeline_runs_on_the_fleet_and_keeps_its_used_keys_when_migrated(offline):
    old = offline.write("pipelines/P_NOTE.yaml", "name: P_NOTE\nactions: [A_EXAMPLE_FORMAT]\n")
    offline.up("--no-flower", "--no-web")
    words = ("--input", '{"summary": "One. Two."}', "--occurrence", "first")
    run = offline.json("run", "P_NOTE", *words)
    assert run["output"] == {"formatted": "# Summary\n\n- One.\n- Two.", "format": "markdown"}
    assert "version: 2" in offline.json("migrate", "P_NOTE", "--dry-run")["text"]
    assert old.exists()
    assert offline.json("migrate", "P_NOTE")["name"] == "p-note"
    assert offline.json("run", "p-note", *words, exits=1)["run_id"] == run["run_id"]
    assert offline.json("migrate", "p-note")["changed"] is False


def test_an_older_file_run_by_its_path_displaces_no_deployment(offline):
    offline.define("note")
    text = "version: 1\nname: note\nsteps: {a: {uses: A_EXAMPLE_FORMAT, with: {summary: x}}}"
    path = offline.write("old.yaml", text)
    offline.up("--no-flower", "--no-web")
    before = deployments.deployed(offline.store)
    assert list(offline.json("run", str(path))["steps"]) == ["a"]
    assert deployments.deployed(offline.store) == before


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample files are not beside this checkout")
def test_the_samples_that_only_format_run(offline):
    offline.up("--no-flower", "--no-web")
    words = ("--input", json.dumps({"summary": "It ran"}))
    for file in ("v1/format-summary", "v1/scheduled-summary", "pipelines/P_EXAMPLE_FORMAT"):
        reply = offline.json("run", f"{SAMPLES / file}.yaml", *words)
        assert "It ran" in reply["output"]["formatted"]
    assert offline.json("run", str(SAMPLES / "v2/example-cloud.workflow.yaml"))["success"]
    summarizer = SAMPLES / "pipelines/P_EXAMPLE_SUMMARIZE_AND_FORMAT.yaml"
    words = ("--input", json.dumps({"content": "It ran"}))
    assert "[lanes.openaiLow]" in offline.json("run", str(summarizer), *words, exits=1)["error"]
