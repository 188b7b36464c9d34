"""Connections through fan-outs, defaults, loops, undos and waits."""

import pytest

from tests.definition.test_connections import INTEGER, STRING, after, record, ref
from wfq.definition.connections.listing import connections_of

USER = record(name=STRING)
TREE = {
    "$ref": "#/definitions/node",
    "definitions": {"node": record(name=STRING, below={"type": "array", "items": ref("#")})},
}
PURE = {"kind": "command", "argv": ["true"], "side_effects": ["none"]}
FILE = {"type": "string", "format": "artifact-ref"}


def many(schema):
    return {"type": "array", "items": schema}


def either(path, default):
    return {"$ref": path, "default": default}


def taking(mapping, schema, **more):
    return {"with": mapping, "input": schema, **more}


def classes(verdict, target):
    return [c.verdict for c in connections_of(verdict.draft) if c.target == target]


def only_issue(verdict):
    (issue,) = verdict.issues
    assert issue.code == "type-mismatch"
    return issue


def exit_to(step, path):
    return {"when": {"ref": path, "exists": True}, "rework": step, "max_iterations": 3}


@pytest.mark.parametrize(
    ("given", "verdict"),
    [(many(USER), "checked"), (True, "runtime"), ({"type": ["array", "null"]}, "runtime")],
)
def test_the_source_of_a_fan_out_is_a_connection(desk, given, verdict):
    checked = desk.check({"a": {"for_each": ref("input")}}, input=given)
    first = connections_of(checked.draft)[0]
    assert (first.ref, first.at, first.verdict) == ("input", "for_each", verdict)


def test_a_fan_out_over_what_is_no_list_is_refused(desk):
    issue = only_issue(desk.check({"a": {"for_each": ref("input")}}, input=USER))
    assert issue.path == "steps.a.for_each"
    assert "expects a list, but input is an object. Refer to a list" in issue.message
    issue = only_issue(desk.check({"a": {"for_each": ref("input")}}, input=record(all=many(USER))))
    assert issue.message.endswith("Did you mean input.all?")


@pytest.mark.parametrize(
    ("items", "path", "wanted", "verdict"),
    [
        (ref("input.users"), "item", USER, "checked"),
        (ref("input.users"), "item.name", STRING, "checked"),
        (ref("input.users"), "item.name", INTEGER, "mismatch"),
        (ref("input.users"), "item.age", INTEGER, "runtime"),
        (ref("input.users"), "index", INTEGER | {"minimum": 0}, "checked"),
        (ref("input.users"), "index", STRING, "mismatch"),
        (ref("input.pair"), "item", STRING, "runtime"),
        (ref("input.pair"), "item", {"type": ["string", "integer"]}, "checked"),
        (either("input.users", []), "item.name", STRING, "checked"),
        (either("input.users", [{"name": "ada"}]), "item.name", STRING, "checked"),
        (either("input.users", [{"name": 1}]), "item.name", STRING, "mismatch"),
        (["a", "b"], "item", {"enum": ["a", "b"]}, "checked"),
        (["a"] * 256, "item", STRING, "checked"),
        (["a"] * 300 + [1], "item", STRING, "runtime"),
        ([1] + ["a"] * 300, "item", STRING, "mismatch"),
        (["a", "c"], "item", {"enum": ["a", "b"]}, "mismatch"),
        ([{"who": ref("input.users.0")}], "item.who.name", INTEGER, "mismatch"),
    ],
)
def test_an_item_has_the_type_of_its_list(desk, items, path, wanted, verdict):
    pair = {"type": "array", "items": [STRING, INTEGER], "additionalItems": False}
    given = {"type": "object", "properties": {"users": many(USER), "pair": pair}}
    checked = desk.check({"a": taking(ref(path), wanted, for_each=items)}, input=given)
    assert classes(checked, "a")[-1] == verdict
    assert checked.valid == (verdict != "mismatch")


def test_a_mismatch_in_an_item_names_the_lines_of_both_schemas(desk):
    steps = {
        "a": {"for_each": [1], "on_error": "tolerate", "output": USER},
        "b": {"needs": ["a"], "for_each": ref("steps.a.output"), "input": record(name=INTEGER)},
    }
    verdict = desk.check(steps)
    lines = verdict.path.read_text().splitlines()
    first, second = (n for n, line in enumerate(lines, 1) if line.endswith('"name": {'))
    assert only_issue(verdict).message == (
        "b.name expects an integer, but item.name is a string. "
        f"Change a's output schema (line {first}) or b's input schema (line {second}). "
        "With no `with`, b gets each item."
    )


@pytest.mark.parametrize(
    ("fields", "wanted", "verdict"),
    [
        ({}, many(USER), "checked"),
        ({}, USER, "mismatch"),
        ({"when": {"ref": "input.go", "equals": True}}, many(USER), "checked"),
        ({"when": {"ref": "index", "gt": 0}}, many(USER), "runtime"),
        ({"on_error": "tolerate"}, many(USER), "runtime"),
        ({"on_error": "tolerate"}, many({"anyOf": [USER, {"type": "null"}]}), "checked"),
        ({"output": TREE}, many(record(below=many(USER))), "checked"),
        ({"output": TREE}, many(record(below=many(record(name=INTEGER)))), "mismatch"),
        ({"output": TREE, "on_error": "tolerate"}, many(record(name=INTEGER)), "mismatch"),
    ],
)
def test_a_fan_out_gives_a_list(desk, fields, wanted, verdict):
    a = {"for_each": ref("input.all"), "output": USER} | fields
    checked = desk.check({"a": a, "b": taking(ref("steps.a.output"), wanted, needs=["a"])})
    assert (classes(checked, "b"), checked.warnings) == ([verdict], [])
    if wanted is USER:
        assert "a has for_each, so its output is a list." in only_issue(checked).message


def test_a_field_of_a_fan_outs_list_is_refused_even_with_no_schema(desk):
    path = "steps.a.output.name"
    for use in ({"with": either(path, "")}, {"when": {"ref": path, "exists": True}}):
        issue = only_issue(desk.check({"a": {"for_each": [1]}, "b": {"needs": ["a"], **use}}))
        assert "Index it, as in steps.a.output.0" in issue.message


def test_the_implied_result_a_caller_and_a_follower_see_the_list(desk):
    desk.check(name="child", output=STRING, result="done")
    steps = {"a": {"kind": "workflow", "workflow": "child", "for_each": [1], "undo": PURE}}
    assert only_issue(desk.check(steps, output=record(a=STRING))).path == "output"
    assert classes(desk.check(steps, output=record(a=many(STRING))), "output") == ["checked"]
    assert desk.check(name="next", input=record(a=many(STRING)), **after("flow")).valid
    assert not desk.check(name="next", input=record(a=STRING), **after("flow")).valid


def test_an_undo_reads_one_item_and_its_result(desk):
    mapping = {"made": ref("steps.a.output.name"), "from": ref("item"), "at": ref("index")}
    wanted = record(made=STRING, at=INTEGER, **{"from": STRING})
    step = {"for_each": ["x"], "on_error": "tolerate", "output": USER}
    verdict = desk.check({"a": step | {"undo": PURE | taking(mapping, wanted)}})
    assert (classes(verdict, "a.undo"), verdict.warnings) == (["checked"] * 3, [])
    undo = PURE | taking(ref("steps.a.output"), many(USER))
    assert only_issue(desk.check({"a": step | {"undo": undo}})).path == "steps.a.undo.with"


@pytest.mark.parametrize(
    ("mapping", "verdicts", "faults"),
    [
        (ref("input.user"), ["runtime"], []),
        (either("input.user", {"name": "ada"}), ["checked"], []),
        (either("input.user", None), ["mismatch"], [".default"]),
        (either("input.user", {"name": 1}), ["mismatch"], [".default"]),
        (either("input.user", {}), ["mismatch"], [".default"]),
        (either("input.n", 1), ["mismatch"], ["", ".default"]),
        (either("input.user", {"name": ref("input.name")}), ["checked"] * 2, []),
        (either("input.user", {"name": ref("input.nick")}), ["runtime"] * 2, []),
        (either("input.user", {"name": either("input.nick", "")}), ["checked"] * 2, []),
        (either("input.user", ref("input.n")), ["runtime", "mismatch"], [".default"]),
    ],
)
def test_a_default_must_fit_where_its_reference_goes(desk, mapping, verdicts, faults):
    given = record(name=STRING, n=INTEGER)
    given["properties"] |= {"user": USER, "nick": STRING}
    checked = desk.check({"a": taking({"to": mapping}, record(to=USER))}, input=given)
    assert classes(checked, "a") == verdicts
    assert sorted(i.path for i in checked.issues) == [f"steps.a.with.to{each}" for each in faults]
    assert {c.at for c in connections_of(checked.draft)} <= {"to", "to.name"}


def test_defaults_are_typed_in_into_and_argv(desk):
    def into(default):
        return [{"type": "event", "name": "e", "into": either("payload.n", default)}]

    issue = only_issue(desk.check(input=INTEGER, triggers=into("1"), queue_size=1))
    assert (
        'input expects an integer, but the default is "1". Change the default or' in issue.message
    )
    given = {"type": "object", "properties": {"n": INTEGER}}
    verdict = desk.check({"a": {"argv": ["echo", either("input.n", 0)]}}, input=given)
    assert classes(verdict, "a")[-1] == "checked"


def test_a_when_that_finds_a_path_promises_it(desk):
    given = {"type": "object", "properties": {"user": USER}}
    step = taking(ref("input.user"), USER, when={"ref": "input.user.name", "exists": True})
    assert classes(desk.check({"a": step}, input=given), "a") == ["checked"]


@pytest.mark.parametrize(
    ("mapping", "wanted", "verdict", "warned"),
    [
        (ref("loop.iteration"), INTEGER | {"minimum": 1}, "checked", False),
        (either("loop.previous.note", ""), STRING, "runtime", False),
        (either("loop.previous.note", ""), {"type": ["string", "integer"]}, "checked", False),
        (either("loop.previous.note", True), {"type": "boolean"}, "mismatch", False),
        (ref("loop.previous"), {"type": ["object", "null"]}, "checked", False),
        (ref("loop.previous"), {"type": "object"}, "runtime", True),
        (either("loop.steps.draft.output", {"name": ""}), USER, "checked", False),
        (ref("steps.first.status"), {"enum": ["succeeded", "failed", "skipped"]}, "checked", False),
        (ref("steps.first.error"), STRING, "runtime", False),
    ],
)
def test_a_loop_gives_what_its_last_steps_do(desk, mapping, wanted, verdict, warned):
    check = {"output": record(note=STRING), "exit": exit_to("draft", "steps.check.output.ok")}
    review = {"output": record(note=INTEGER), "exit": exit_to("draft", "steps.review.output.ok")}
    steps = {
        "first": {},
        "draft": taking(mapping, wanted, output=USER, needs=["first"]),
        "check": check | {"needs": ["draft"]},
        "review": review | {"needs": ["check"]},
    }
    checked = desk.check(steps)
    assert classes(checked, "draft") == [verdict]
    assert ["is null in the first iteration" in w.message for w in checked.warnings] == [
        True
    ] * warned


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ({"until": ref("input.at")}, "checked"),
        ({"until": ref("input.name")}, "runtime"),
        ({"until": ref("input.n")}, "mismatch"),
        ({"event": "paid", "key": ref("input.n")}, "checked"),
        ({"event": "paid", "key": ref("input")}, "mismatch"),
    ],
)
def test_a_wait_takes_a_time_or_a_key(desk, fields, verdict):
    given = record(at=STRING | {"format": "date-time"}, name=STRING, n=INTEGER)
    checked = desk.check({"a": {"kind": "wait", **fields}}, input=given)
    assert (classes(checked, "a"), checked.valid) == ([verdict], verdict != "mismatch")


def test_a_wait_gives_its_time_or_its_payload(desk):
    def check(wanted, **wait):
        user = taking(ref("steps.a.output"), wanted, needs=["a"])
        return desk.check({"a": {"kind": "wait", **wait}, "b": user})

    assert classes(check(record(until=STRING), duration="1m"), "b") == ["checked"]
    assert "Change b's `with` or b's input" in only_issue(check(USER, duration="1m")).message
    assert classes(check(USER, event="paid", key=1, output=USER), "b") == ["checked"]


def test_a_file_stays_a_file_as_an_item_and_behind_a_default(desk):
    def step(word):
        return {"a": {"for_each": ref("input.files"), "argv": ["cat", word]}}

    given = record(files=many({"anyOf": [FILE, {"type": "null"}]}), one=FILE)
    for word in (ref("item"), either("input.other", ref("input.one"))):
        schema = desk.bundle(step(word), input=given).manifest.plan.steps["a"].input_schema
        assert schema["properties"]["argv"]["properties"] == {"1": FILE}
    (issue,) = desk.check(step(either("item", "notes.txt")), input=given).issues
    assert (issue.code, issue.path) == ("invalid-artifact-ref", "steps.a.argv.1.default")
    model = {"kind": "model", "lane": "sol", "prompt": "Sum up.", "output": STRING}
    verdict = desk.check({"a": model | {"for_each": ref("input.files")}}, input=given)
    assert "invalid-artifact-ref" in [each.code for each in verdict.warnings]


def test_only_a_fan_out_is_warned_of_an_item_in_braces(desk):
    step = {"argv": ["echo", "{{ item }}"], "with": {"to": "${{ item.name }}"}}
    assert desk.check({"a": step}).warnings == []
    mends = [each.mend for each in desk.check({"a": step | {"for_each": [1]}}).warnings]
    assert mends == ["Write { $ref: item }.", "Write { $ref: item.name }."]
