"""The commands that only read: help, list, validate, graph, next, schema and completion."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fleet import WFQ, shell

TEXT = {"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}}
THE_FORMATS_COMMANDS = """help new list validate graph next run pause resume link schedule set
    rename runs stop test emit deploy show step put remove contracts"""


def handoff(**shout):
    mapping = {"text": {"$ref": "steps.greet.output.text"}}
    fields = {"needs": ["greet"], "with": mapping, "input": TEXT, "output": TEXT, **shout}
    steps = {"greet": shell(output=TEXT), "shout": shell(**fields)}
    return {"steps": steps, "output": TEXT, "result": {"$ref": "steps.shout.output"}}


def test_help_lists_the_commands_and_templates(offline):
    reply = offline.json("help")
    assert set(THE_FORMATS_COMMANDS.split()) <= {command["name"] for command in reply["commands"]}
    assert "human-approval" in [template["name"] for template in reply["templates"]]
    assert "--occurrence" in offline.wfq("help", "run").stdout


def test_the_plain_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *WFQ[1:], "--help"], capture_output=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "argparse" in imported
    assert imported.isdisjoint({"pydantic", "yaml", "redis", "rich", "dataclasses"})


def test_one_broken_file_leaves_the_others_to_list_and_run(offline):
    offline.define("team/good", enabled=False, triggers=[{"type": "interval", "minutes": 5}])
    offline.write("broken.workflow.yaml", "steps: [")
    offline.write("stray.workflow.yml", "")
    broken, good = offline.json("list")["workflows"]
    assert (broken["name"], broken["valid"]) == ("broken", False)
    assert (good["valid"], good["enabled"], good["triggers"]) == (True, False, ["interval"])
    assert "stray.workflow.yml is ignored" in offline.wfq("list").stderr
    assert offline.json("run", "team/good")["success"]

    whole = offline.json("validate", exits=1)
    assert [each["valid"] for each in whole["workflows"]] == [False, True]
    offline.home.path_of("broken").unlink()
    assert "1 workflow, all valid" in offline.wfq("validate").stdout


def test_graph_classes_each_connection(offline):
    offline.define("w", **handoff())
    reply = offline.json("graph", "w")
    assert [(c["from"], c["to"], c["at"], c["class"]) for c in reply["connections"]] == [
        ("input", "greet", "", "runtime"),
        ("greet", "shout", "text", "checked"),
        ("shout", "output", "", "checked"),
    ]
    assert [step["executor"] for step in reply["steps"]] == ["code", "code"]
    assert offline.json("validate", "w")["connections"] == {
        "checked": 2,
        "runtime": 1,
        "mismatch": 0,
    }
    assert "s0 -->|checked| s1" in offline.wfq("graph", "w", "--mermaid").stdout


def test_graph_shows_a_mismatch_and_fails(offline):
    offline.define("w", **handoff(input={"properties": {"text": {"type": "integer"}}}))
    classes = [each["class"] for each in offline.json("graph", "w", exits=1)["connections"]]
    assert "mismatch" in classes


def test_graph_draws_a_line_from_each_step_to_its_users(offline):
    needs = {"a": [], "b": ["a"], "c": ["a"], "d": ["b", "c"]}
    offline.define("w", {name: shell(needs=each) for name, each in needs.items()})
    drawn = offline.wfq("graph", "w").stdout.splitlines()[:4]
    assert [line[:6] for line in drawn] == ["●    a", "├─●  b", "● │  c", "●─╯  d"]


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("30 8 * * mon-fri", "at 08:30, Monday through Friday, in UTC"),
        ("0 9 1 * 7", "at 09:00, on day 1 of the month; and at 09:00, only on Sunday, in UTC"),
    ],
)
def test_next_says_a_cron_in_words(offline, cron, words):
    offline.define("w", triggers=[{"type": "schedule", "cron": cron, "timezone": "UTC"}])
    assert offline.json("next", "w")["triggers"][0]["words"] == words


def test_schema_prints_the_formats_json_schema(offline):
    assert "steps" in json.loads(offline.wfq("schema").stdout)["properties"]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("wfq val", "validate"), ("wfq run --occ", "--occurrence"), ("wfq run te", "team/send")],
)
def test_bash_completes_commands_flags_and_names(offline, typed, offered):
    offline.define("team/send")
    offline.define("other")
    script = f"""
        source <(wfq completion bash)
        COMP_WORDS=({typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        $(complete -p wfq | sed -E 's/.*-F ([^ ]+).*/\\1/'); echo "${{COMPREPLY[@]}}"
    """
    env = offline.env | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    bash = [shutil.which("bash"), "-c", script]
    assert subprocess.check_output(bash, cwd=offline.folder, env=env, text=True).split() == [
        offered
    ]
