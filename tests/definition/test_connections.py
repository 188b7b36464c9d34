import pytest

from wfq.definition.connections.listing import connections_of
from wfq.definition.connections.neighbours import one_pass
from wfq.definition.validate import validate
from wfq.model.config import Config

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def ref(path):
    return {"$ref": path}


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


def after(workflow, **more):
    return {"triggers": [{"type": "after", "workflow": workflow, **more}], "queue_size": 1}


def rows(verdict):
    return [(c.source, c.target, c.ref, c.at, c.verdict) for c in connections_of(verdict.draft)]


def test_a_typed_handoff_is_checked_and_an_untyped_input_is_not(desk):
    text = record(text=STRING) | {"additionalProperties": False}
    shout = {"needs": ["greet"], "with": {"text": ref("steps.greet.output.text")}}
    steps = {"greet": {"output": text}, "shout": shout | {"input": text, "output": text}}
    verdict = desk.check(steps, output=text, result=ref("steps.shout.output"))
    assert rows(verdict) == [
        ("input", "greet", "input", "", "runtime"),
        ("greet", "shout", "steps.greet.output.text", "text", "checked"),
        ("shout", "output", "steps.shout.output", "", "checked"),
    ]
    assert connections_of(verdict.draft) is connections_of(verdict.draft)


def test_a_side_in_a_manifest_is_named_with_its_file(desk):
    desk.action(input=record(tags={"type": "array", "items": INTEGER}))
    (issue,) = desk.check({"a": {"uses": "A_DO"}}, input=record(tags={"items": STRING})).issues
    assert "a.tags.0 expects an integer, but input.tags.0 is a string." in issue.message
    assert "A_DO's input schema (workflows/actions/A_DO/action.json, line 8)" in issue.message
    assert "With no `with`" in issue.message


@pytest.mark.parametrize(
    ("path", "wanted", "verdict", "words"),
    [
        ("input.sure", STRING, "checked", "always fits"),
        ("input.maybe", STRING, "runtime", "input.maybe is not promised"),
        ("input.maybe", INTEGER, "mismatch", "expects an integer"),
        ("input.other", STRING, "runtime", "input.other has no schema"),
        ("input.ids.0", INTEGER, "checked", "always fits"),
        ("input.ids.1", INTEGER, "runtime", "not promised"),
        ("input.ids.0", INTEGER | {"minimum": 1}, "runtime", "an integer from 1, but"),
        ("input.sure", {"enum": [1, 2]}, "mismatch", "expects 1 or 2"),
        ("trigger.run_id", STRING, "checked", "always fits"),
        ("trigger.run_id", INTEGER, "mismatch", "trigger.run_id is a string"),
    ],
)
def test_a_reference_is_followed_into_its_source(desk, path, wanted, verdict, words):
    given = record(sure=STRING, ids={"type": "array", "items": INTEGER, "minItems": 1})
    given["properties"]["maybe"] = STRING
    step = {"with": {"all": [ref(path)]}, "input": record(all={"items": wanted})}
    checked = desk.check({"a": step}, input=given)
    (connection,) = connections_of(checked.draft)
    assert (connection.at, connection.verdict) == ("all.0", verdict)
    assert words in connection.reason
    assert checked.valid == (verdict != "mismatch")


@pytest.mark.parametrize(
    ("tag", "verdict"), [("text", "checked"), ("count", "mismatch"), (ref("input"), "runtime")]
)
def test_a_literal_picks_the_branch_of_a_union(desk, tag, verdict):
    text = record(tag={"const": "text"}, value=STRING)
    union = {"oneOf": [text, record(tag={"const": "count"}, value=INTEGER)]}
    step = {"with": {"tag": tag, "value": ref("input")}, "input": union}
    assert rows(desk.check({"a": step}, input=STRING))[-1][3:] == ("value", verdict)


def test_a_result_that_is_left_out_is_checked_as_the_last_outputs(desk):
    steps = {"a": {}, "b": {"needs": ["a"], "output": STRING}}
    assert rows(desk.check(steps, output=record(b=STRING)))[-1][3:] == ("b", "checked")
    for output in (record(b=INTEGER), record(a=STRING), STRING):
        (issue,) = desk.check(steps, output=output).issues
        assert (issue.code, issue.path) == ("type-mismatch", "output")
        assert "With no `result`" in issue.message


def test_a_child_workflows_schemas_are_its_steps_contract(desk):
    desk.check(name="child", input=record(n=INTEGER), output=STRING, result="done")
    call = {"kind": "workflow", "workflow": "child"}
    fitting = desk.check({"a": call}, input=record(n=INTEGER), output=record(a=STRING))
    assert [row[-1] for row in rows(fitting)] == ["checked", "checked"]
    for mapping in ({"n": "1"}, {"n": ref("trigger.type")}):
        (issue,) = desk.check({"a": call | {"with": mapping}}).issues
        assert (issue.code, issue.path) == ("type-mismatch", "steps.a.with.n")
        assert "child's input schema (workflows/child.workflow.yaml, line " in issue.message


@pytest.mark.parametrize(
    ("status", "wanted", "verdict"),
    [
        ("succeeded", STRING, "checked"),
        ("succeeded", INTEGER, "mismatch"),
        ("failed", INTEGER, "runtime"),
        ("completed", STRING, "runtime"),
    ],
)
def test_an_after_link_is_typed_only_on_success(desk, status, wanted, verdict):
    desk.check(name="up", output=STRING, result="done")
    checked = desk.check(input=wanted, **after("up", status=status))
    assert rows(checked)[0] == ("up", "input", "output", "", verdict)
    named = ["up's output schema (workflows/up.workflow.yaml" in i.message for i in checked.issues]
    assert named == [True] * (verdict == "mismatch")


@pytest.mark.parametrize("text", ["a: [", "version: 2\noutput: { tpye: string }\n", "[]"])
def test_a_broken_neighbour_is_untyped(desk, text):
    desk.write("up.workflow.yaml", text)
    verdict = desk.check(input=INTEGER, **after("up"))
    assert (verdict.issues, rows(verdict)[0][-1]) == ([], "runtime")


def test_one_pass_over_a_chain_reads_each_file_a_fixed_number_of_times(desk, monkeypatch):
    for n in range(30):
        desk.check(name=f"w{n}", **(after(f"w{n - 1}") if n else {}))
    reads, read = [], desk.home.read
    monkeypatch.setattr(desk.home, "read", lambda path: reads.append(path) or read(path))
    with one_pass():
        paths = map(desk.home.path_of, desk.home.names())
        assert all(validate(desk.home, path, Config()).valid for path in paths)
    assert len(reads) == 60
    assert [issue.code for issue in desk.check(name="w0", **after("w29")).issues] == [
        "dependency-cycle"
    ]


def test_a_condition_that_can_never_hold_draws_a_warning(desk):
    def warnings(equals):
        step = {"when": {"ref": "input.go", "equals": equals}}
        return desk.check({"a": step}, input=record(go={"type": "boolean"})).warnings

    (warning,) = warnings("true")
    assert "a is always skipped: input.go is a boolean." in warning.message
    assert warnings(True) == []


@pytest.mark.parametrize("given", [{"summary": ref("input")}, {"summary": 1}])
def test_a_mismatch_with_a_built_in_action_is_mended_in_the_with(desk, given):
    (issue,) = desk.check({"a": {"uses": "A_EXAMPLE_FORMAT", "with": given}}, input=INTEGER).issues
    assert issue.mend.startswith("Change a's `with`")
    assert "action.json" not in issue.message


def test_a_built_in_actions_output_is_not_offered_for_change(desk):
    steps = {"a": {"uses": "A_EXAMPLE_FORMAT"}}
    (issue,) = desk.check(steps, output=INTEGER, result=ref("steps.a.output.formatted")).issues
    assert issue.mend.startswith("Change the `result` or the workflow's output schema")
