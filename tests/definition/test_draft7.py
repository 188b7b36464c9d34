import json

import pytest

from wfq.definition.bundling import build_bundle
from wfq.definition.draft7 import check_schema
from wfq.definition.issues import Findings
from wfq.model.config import Config
from wfq.model.schemas import Schema


def findings_of(schema):
    findings = Findings("file", {})
    assert check_schema(schema, ("input",), findings) == (not findings.errors)
    return findings


@pytest.mark.parametrize(
    ("schema", "path", "words"),
    [
        ("string", "", "{ type: string }"),
        ({"properties": {"a": None}}, ".properties.a", "is not a schema"),
        ({"items": [{"minimun": 1}]}, ".items.0.minimun", "Did you mean minimum?"),
        ({"title_of_book": {}}, ".title_of_book", "under properties"),
        ({"$defs": {}}, ".$defs", "definitions"),
        ({"not": {"$id": "x"}}, ".not.$id", "Remove it"),
        ({"type": "str"}, ".type", "string"),
        ({"type": "list"}, ".type", "Did you mean array?"),
        ({"type": ["string", None]}, ".type", '"null" in quotes'),
        ({"required": True}, ".required", "field names"),
        ({"required": ["a", "a"]}, ".required", "distinct"),
        ({"minLength": -1}, ".minLength", "0 or more"),
        ({"multipleOf": 0}, ".multipleOf", "above 0"),
        ({"exclusiveMinimum": True}, ".exclusiveMinimum", "a number"),
        ({"anyOf": []}, ".anyOf", "one or more"),
        ({"dependencies": {"a": [1]}}, ".dependencies.a", "is not a schema"),
        ({"pattern": "("}, ".pattern", "not a regular expression"),
        ({"patternProperties": {"a{99999999999}": {}}}, ".patternProperties.a{99999999999}", "re "),
        ({"$schema": "https://json-schema.org/draft/2020-12/schema"}, ".$schema", "draft-07"),
        ({"$ref": "other.json"}, ".$ref", "external"),
        ({"$ref": "#/definitions/iten", "definitions": {"item": {}}}, ".$ref", "definitions/item?"),
        ({"$ref": "#/enum/0", "enum": [{}]}, ".$ref", "names no schema"),
        ({"$ref": "#"}, ".$ref", "for ever"),
        ({"anyOf": [{"type": "null"}, {"$ref": "#"}]}, ".anyOf.1.$ref", "for ever"),
    ],
)
def test_a_schema_that_cannot_be_enforced_is_refused(schema, path, words):
    (issue,) = findings_of(schema).errors
    assert (issue.code, issue.path) == ("invalid-schema", "input" + path)
    assert words in issue.message


@pytest.mark.parametrize(
    "schema",
    [
        {"$schema": "http://json-schema.org/draft-07/schema#"},
        {"properties": {"next": {"$ref": "#"}, "$id": {}, "$ref": {}}},
        {"const": {"$ref": "anything", "$id": 1}, "default": {"whatever": 1}},
        {"type": "string", "format": "artifact-ref"},
    ],
)
def test_data_and_recursion_through_fields_are_not_mistaken_for_faults(schema):
    findings = findings_of(schema)
    assert (findings.errors, findings.warnings) == ([], [])


def test_an_artifact_ref_is_a_string():
    (issue,) = findings_of({"type": "object", "format": "artifact-ref"}).errors
    assert issue.code == "invalid-artifact-ref"


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"format": "datetime"}, "Did you mean date-time?"),
        ({"items": {"$ref": "#", "maxItems": 1}}, "maxItems beside $ref"),
    ],
)
def test_a_constraint_that_checks_nothing_draws_a_warning(schema, words):
    (warning,) = findings_of(schema).warnings
    assert words in warning.message


def test_the_draft_7_suite_has_its_verdicts_as_workflow_inputs(desk, samples):
    judged, wrong = 0, []
    for path in (samples / "json-schema-draft7").glob("*.json"):
        for group in json.loads(path.read_text()):
            verdict = desk.check(input=group["schema"])
            if not verdict.valid:
                named = (i for i in verdict.issues if "$id" in i.message or "external" in i.message)
                assert any(named), (path.name, group["description"], verdict.issues)
                continue
            schema = Schema(build_bundle(verdict, Config()).plan.input_schema)
            for case in group["tests"]:
                judged += 1
                if (schema.misfit(case["data"], "input") is None) != case["valid"]:
                    wrong.append((path.name, group["description"], case["description"]))
    assert wrong == []
    assert judged > 800
