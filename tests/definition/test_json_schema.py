import json

import pytest
from jsonschema import Draft7Validator

from tests.definition.test_structure import EVERYTHING
from wfq.definition.json_schema import format_schema
from wfq.definition.reader import read_yaml

SCHEMA = json.loads(json.dumps(format_schema()))


def faults(text):
    return [error.message for error in Draft7Validator(SCHEMA).iter_errors(read_yaml(text).value)]


def test_it_is_draft_7_and_accepts_every_field():
    Draft7Validator.check_schema(SCHEMA)
    assert faults(EVERYTHING) == []


def test_it_accepts_the_samples(samples):
    assert [faults(path.read_text()) for path in (samples / "lifeos/v2").iterdir()] == [[], []]


def test_a_field_has_its_description_bounds_and_default():
    assert SCHEMA["definitions"]["Defaults"]["properties"]["retries"] == {
        "description": "Further attempts after a failure.",
        "type": "integer",
        "minimum": 0,
        "maximum": 10,
        "default": 0,
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("version: 2", "version: 3"),
        ("name: flow", "name: My Flow"),
        ("runs_on: cloud\n", ""),
        ("alert: high", "alert:"),
        ("queue_size: 0", "queue_size:"),
        ("queue_size: 0", "queue_size: -1"),
        ("sop:", "spo:"),
        ("serves: IS-0042", "serves: [IS-1]"),
        ("[PATH]", "[PATH, PATH]"),
        ("max_wait: 90s", "max_wait: 90"),
        ("retries: 10", "retries: 11"),
        ("timeout_ms: 100", "timeout_ms: 0"),
        ("argv: [pay]", "argv: pay"),
        ("argv: [pay]", "argv: []"),
        ("{ MODE: live }", "{ A-B: live }"),
        ("[money, write]", "[none, write]"),
        ("    side_effects: [money, write]\n", ""),
        (", equals: true", ""),
        ("kind: command", "kind: comand"),
        ("kind: workflow, ", ""),
        ("{ uses: A_DO,", "{ uses: A_DO, argv: [x],"),
        ("  call: {", "  call.me: {"),
        ("prompt: Go?, ", ""),
        ("false, output: {}", "false"),
        ("required: [id]", "requried: [id]"),
        ("{ type: string, format", "{ type: text, format"),
        ("type: interval", "type: intervall"),
        (", timezone: Asia/Tokyo", ""),
    ],
)
def test_it_rejects_a_typical_mistake(old, new):
    assert EVERYTHING.count(old) == 1
    assert faults(EVERYTHING.replace(old, new))
