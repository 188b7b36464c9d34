import json

import pytest

from wfq.definition.actions import action_folder, find_action
from wfq.definition.bundling import build_bundle
from wfq.definition.home import Home
from wfq.definition.specificity import specificity
from wfq.definition.validate import validate
from wfq.model.config import Config
from wfq.model.errors import Refused

FORMAT = "A_EXAMPLE_FORMAT"
USES_FORMAT = {"a": {"uses": FORMAT}}
TEXT = {"type": "string"}


def shipped(bundle, file):
    return bundle.contents[bundle.manifest.files[file].hash]


def test_shorthand_becomes_a_standard_schema(desk):
    desk.action(input={"format": TEXT | {"required": True}, "type": TEXT | {"required": False}})
    assert find_action(desk.home, "A_DO").manifest.input == {
        "type": "object",
        "required": ["format"],
        "properties": {"format": TEXT, "type": TEXT},
    }


@pytest.mark.parametrize("schema", [{}, {"properties": {"a": TEXT}}, {"not": TEXT}, TEXT])
def test_a_standard_schema_is_not_taken_for_shorthand(desk, schema):
    desk.action(output=schema)
    assert find_action(desk.home, "A_DO").manifest.output == schema


@pytest.mark.parametrize("key", ["type", "required"])
def test_a_fault_in_shorthand_is_shown_where_it_is_written(desk, key):
    desk.action(input={"text": {key: "strng"}})
    (issue,) = find_action(desk.home, "A_DO").errors
    assert (issue.path, issue.line) == (f"input.text.{key}", 5)


def test_a_built_in_action_travels_in_the_bundle(desk):
    code = (action_folder(desk.home, FORMAT) / "action.py").read_bytes()
    assert shipped(desk.bundle(USES_FORMAT), f"actions/{FORMAT}/action.py") == code


def test_the_homes_action_overrides_a_built_in_one(desk):
    desk.action(FORMAT)
    assert action_folder(desk.home, FORMAT) == desk.root / "actions" / FORMAT
    assert b"SystemExit" in shipped(desk.bundle(USES_FORMAT), f"actions/{FORMAT}/action.py")


@pytest.mark.parametrize(
    ("file", "text"), [("action.json", "{"), ("action.py", "pass"), ("action.json", "{}")]
)
def test_a_broken_override_is_never_replaced(desk, file, text):
    desk.write(f"actions/{FORMAT}/{file}", text)
    with pytest.raises(Refused, match=FORMAT):
        desk.bundle(USES_FORMAT)


def test_a_lone_copy_of_a_built_in_contract_runs_the_built_in_code_and_says_so(desk):
    built_in = action_folder(desk.home, FORMAT)
    desk.write(f"actions/{FORMAT}/action.json", (built_in / "action.json").read_bytes())
    assert "built-in code runs" in desk.check(USES_FORMAT).warnings[0].message
    assert action_folder(desk.home, FORMAT) == built_in
    desk.write(f"actions/{FORMAT}/acton.py")
    assert desk.check(USES_FORMAT).unrunnable


@pytest.mark.parametrize("name", [FORMAT, "A_EXAMPLE_SUMMARIZE"])
def test_built_in_contracts_are_the_samples(desk, samples, name):
    sample = json.loads((samples / "lifeos/actions" / name / "action.json").read_text())
    manifest = find_action(desk.home, name).manifest
    for key in ("input", "output", "requires"):
        assert getattr(manifest, key) == sample[key]


def test_a_hosts_action_outranks_files_and_ships_none(desk):
    desk.write("actions/A_DO/action.json", "{")
    path = desk.check({"a": {"uses": "A_DO"}}).path
    home = Home(desk.root, host_actions={"A_DO": {"output": TEXT}})
    bundle = build_bundle(validate(home, path, Config()), Config())
    assert list(bundle.manifest.files) == ["flow.workflow.yaml"]
    assert (bundle.plan.steps["a"].work.folder, bundle.plan.steps["a"].output_schema) == ("", TEXT)


def test_an_overlay_stands_in_for_the_disk(desk):
    gone = desk.check(name="gone").path
    caller = desk.check({"a": {"kind": "workflow", "workflow": "gone"}})
    assert caller.valid
    home = Home(desk.root, {gone: None, desk.root / "a/new.workflow.yaml": caller.draft.source})
    assert home.names() == ["a/new", "flow"]
    verdict = validate(home, home.find("a/new"), Config())
    assert {issue.code for issue in verdict.issues} == {"name-mismatch", "unknown-workflow"}


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (True, "untyped"),
        ({"description": "anything"}, "untyped"),
        ({"type": "object", "required": [], "properties": {"a": {}}}, "any-object"),
        ({"type": ["object", "null"], "additionalProperties": True}, "any-object"),
        ({"$ref": "#/definitions/a", "definitions": {"a": {"type": "object"}}}, "any-object"),
        ({"anyOf": [{"type": "object"}, TEXT]}, "any-object"),
        ({"type": "object", "required": ["a"]}, "specific"),
        ({"type": "object", "additionalProperties": False}, "specific"),
        ({"type": "object", "properties": {"next": {"$ref": "#"}}}, "specific"),
        (TEXT, "specific"),
    ],
)
def test_specificity(schema, expected):
    assert specificity(schema) == expected
