"""`wfq graph`, `wfq step` and `wfq run` on a workflow with every construct."""

import json

import pytest

from tests.desk import home_desk_fixture  # noqa: F401
from tests.fleet import shell
from wfq.definition.reader import read_yaml

OF_A, TEST_OF_A = {"$ref": "steps.a.output"}, {"ref": "steps.a.output", "equals": 1}
FLOW = """\
version: 2
name: w
runs_on: local
steps:
  draft:
    kind: command
    side_effects: [none]
    argv: [cat]
    output: {type: array, items: {type: string}}
  check:
    kind: command
    side_effects: [none]
    argv: [cat]
    needs: [draft]
    exit:
      when: {ref: steps.check.output.verdict, equals: 'a "<b>" | c'}
      rework: draft
      max_iterations: 3
  send:  # one each
    kind: command
    side_effects: [none]
    argv: [cat]
    needs: [check]
    input: {type: string}
    for_each: {$ref: steps.draft.output}
    max_parallel: 4
    stagger: 1h
    on_error: tolerate
    limit: mail
    undo:
      kind: command  # stays
      side_effects: [none]
      argv: [recall]
  reply:
    kind: wait
    needs: [check]
    event: reply
    key: {$ref: input.id, default: 0}
    max_wait: 2d
  close:
    kind: command
    side_effects: [none]
    argv: [cat]
    needs: [send, reply]
    join: any
    when:
      all:
        - {ref: input.n, gte: 1}
        - any: [{ref: input.tag, exists: false}, {ref: input.tag, in: [a]}]
"""


@pytest.fixture
def desk(home_desk):
    home_desk.fleet.write("wfq.toml", "[limits.mail]\nconcurrency = 2\n")
    home_desk.path = home_desk.fleet.write("w.workflow.yaml", FLOW)
    return home_desk


def written(desk):
    return read_yaml(desk.path.read_text()).value["steps"]


def test_the_drawing_says_how_each_step_runs(desk):
    drawing, connections = desk.text("graph", "w").split("\n\n")
    assert [
        row.split(None, 1)[1].lstrip("─●╯│ ").split(None, 2) for row in drawing.split("\n")
    ] == [
        ["draft", "command", "↺ reworked by check"],
        [
            "check",
            "command",
            'needs draft; ↺ back to draft until steps.check.output.verdict = "a \\"<b>\\" | c", '
            "at most 3 times",
        ],
        [
            "send",
            "command",
            "needs check; for each of steps.draft.output, 4 at once, over 1h; may fail; "
            "limit mail; undone by recall",
        ],
        [
            "reply",
            "wait",
            "needs check; for the event reply with the key input.id or 0, at most 2d",
        ],
        [
            "close",
            "command",
            "needs send, reply; join any; "
            'when input.n ≥ 1 and (input.tag is missing or input.tag in ["a"])',
        ],
    ]
    rows = [row.split() for row in connections.splitlines()]
    assert ["checked", "steps.draft.output", "→", "send.for_each"] in rows
    assert ["checked", "item", "→", "send"] in rows


def test_the_json_has_the_fields_that_apply(desk):
    steps = {each.pop("id"): each for each in desk.json("graph", "w")["steps"]}
    assert list(steps) == ["draft", "check", "send", "reply", "close"]
    assert steps["draft"] == {"kind": "command", "executor": "code", "needs": [], "loop": "check"}
    assert steps["check"]["exit"] == written(desk)["check"]["exit"]
    assert steps["close"]["when"] == written(desk)["close"]["when"]
    send = steps["send"]
    assert (send["stagger_ms"], send["limit"], send["undo"]["id"]) == (
        3600000,
        ["mail"],
        "send.undo",
    )
    assert (steps["reply"]["event"], steps["close"]["join"]) == ("reply", "any")


def test_mermaid_has_back_edges_and_undos_and_keeps_text_as_text(desk):
    lines = desk.text("graph", "w", "--mermaid").splitlines()
    operand = "#34;a #92;#34;#60;b#62;#92;#34; #124; c#34;"
    until = f"until steps.check.output.verdict = {operand}, at most 3 times"
    assert f'  s1 -.->|"rework {until}"| s0' in lines
    assert "  s2 -.->|undo| s3" in lines
    assert any(line.startswith('  s2[["send<br>command<br>for each of') for line in lines)


def test_an_undo_is_edited_by_its_id(desk):
    desk.json("step", "set", "w", "send.undo", "--fields", '{"argv": ["unsend"]}')
    assert desk.path.read_text() == FLOW.replace("recall", "unsend")
    desk.json("step", "add", "w", "close.undo", "--fields", json.dumps(shell()))
    desk.json("step", "remove", "w", "send.undo")
    assert [name for name, step in written(desk).items() if "undo" in step] == ["close"]
    for words, mend in (
        (("remove", "w", "send.undo"), "`wfq step add w send.undo`"),
        (("add", "w", "close.undo", "--kind", "command"), "`wfq step set w close.undo`"),
        (("add", "w", "sned.undo", "--kind", "command"), "Did you mean send?"),
        (("connect", "w", "close.undo", "send"), "Name close instead."),
    ):
        assert mend in desk.json("step", *words, exits=1)["error"]


def test_connecting_after_a_fan_out_says_how_to_fan_out_too(desk):
    desk.json("step", "add", "w", "log", "--fields", json.dumps(shell()))
    fields = '{"for_each": {"$ref": "steps.send.output"}}'
    assert f"`wfq step set w log --fields '{fields}'`" in desk.text(
        "step", "connect", "w", "send", "log"
    )
    desk.json("step", "set", "w", "log", "--fields", fields)
    assert written(desk)["log"] == shell(needs=["send"]) | json.loads(fields)


def test_a_join_goes_with_the_last_need(desk):
    desk.json("step", "disconnect", "w", "send", "close")
    assert written(desk)["close"]["join"] == "any"
    assert "its `join` has gone" in desk.text("step", "disconnect", "w", "reply", "close")
    assert written(desk)["close"].keys().isdisjoint(["join", "needs"])


@pytest.mark.parametrize(
    "fields",
    [
        {"for_each": OF_A},
        {"with": {"$ref": "input.x", "default": OF_A}},
        {"when": {"any": [{"ref": "input.x", "exists": True}, {"all": [TEST_OF_A]}]}},
        {"exit": {"when": TEST_OF_A, "rework": "b", "max_iterations": 2}},
        {"exit": {"when": {"ref": "input", "equals": 1}, "rework": "a", "max_iterations": 2}},
        {"undo": shell(**{"with": OF_A})},
        {"same_worker_as": "a"},
        {"kind": "wait", "until": OF_A, "argv": None, "side_effects": None},
    ],
)
def test_a_step_is_not_cut_off_from_one_that_it_names(desk, fields):
    path = desk.fleet.define("two", {"a": shell(), "b": shell(needs=["a"])})
    desk.json("step", "set", "two", "b", "--fields", json.dumps(fields))
    before = path.read_text()
    assert (
        "nothing was written" in desk.json("step", "disconnect", "two", "a", "b", exits=1)["error"]
    )
    assert path.read_text() == before


def test_files_pass_through_lists_items_and_defaults(desk):
    file = {"type": "string", "format": "artifact-ref"}
    make = 'read -r n; [ "$n" != 2 ] && echo "file $n" > "$n.txt" && echo "\\"$n.txt\\""'
    cat = {"stdout": "text", "needs": ["make"]}
    spare = {"$ref": "steps.make.output.7", "default": {"$ref": "steps.make.output.2"}}
    steps = {
        "make": shell(
            make, for_each=[1, 2, 3], on_error="tolerate", cwd="$WFQ_WORKDIR", output=file
        ),
        "each": shell(argv=["cat", {"$ref": "item"}], **cat)
        | {"for_each": {"$ref": "steps.make.output"}, "when": {"ref": "item", "not_equals": None}},
        "whole": shell("tr -d '[]\"' | tr , '\\n' | grep / | xargs cat", **cat)
        | {"with": {"$ref": "steps.make.output"}},
        "spare": shell(argv=["cat", spare], **cat),
    }
    desk.fleet.define("files", steps)
    assert desk.json("run", "files")["output"] == {
        "each": ["file 1", None, "file 3"],
        "whole": "file 1\nfile 3",
        "spare": "file 3",
    }
