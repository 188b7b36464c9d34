import json
import re
import socket
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator

from wfq.model.schema_types import TYPES
from wfq.model.schemas import UNKNOWN, Schema
from wfq.model.values import MAX_DEPTH

SUITE = Path(__file__).parents[3] / "shared" / "samples" / "json-schema-draft7"
ORDER = {
    "type": "object",
    "required": ["order"],
    "properties": {
        "order": {"type": "integer", "minimum": 1},
        "size": {"enum": ["s", "m"]},
        "note": {"anyOf": [{"type": "string", "maxLength": 3}, {"type": "null"}]},
        "lines": {"items": {"required": ["sku"]}},
        "prices": {"additionalProperties": {"type": "number"}, "propertyNames": {"maxLength": 9}},
        "never": False,
    },
    "additionalProperties": False,
}


def fits(schema, value):
    return Schema(schema).misfit(value, "input") is None


@pytest.mark.skipif(not SUITE.is_dir(), reason="the draft-07 suite is not beside this checkout")
def test_the_draft_7_suite_gets_its_verdicts():
    cases = [
        (path.name, group, case)
        for path in SUITE.glob("*.json")
        for group in json.loads(path.read_text())
        if not re.search(r'"\$id"|"\$ref": "http://localhost', json.dumps(group["schema"]))
        for case in group["tests"]
    ]
    wrong = [
        (file, group["description"], case["description"])
        for file, group, case in cases
        if fits(group["schema"], case["data"]) != case["valid"]
    ]
    assert wrong == []
    assert len(cases) > 800


@pytest.mark.parametrize(
    ("fields", "line", "detail"),
    [
        ({"order": "PRIVATE"}, "input.order must be an integer, and is a string", '("PRIVATE")'),
        ({"order": True}, "input.order must be an integer, and is a boolean", "(true)"),
        ({"order": -5}, "input.order must be at least 1", "and is -5"),
        ({"size": "PRIVATE"}, 'input.size must be one of ["s", "m"]', 'and is "PRIVATE"'),
        ({"note": 4}, "input.note must be a string or null, and is an integer", "(4)"),
        ({"note": "PRIVATE"}, "input.note must have a length of at most 3", "PRIVATE"),
        ({"lines": [{"SKU": 1}]}, "input.lines.0 lacks the required field sku", "it has SKU"),
        ({"notes": 1}, "input has a field that its schema does not allow", "did you mean note?"),
        ({"never": 1}, "input.never is not allowed by its schema", "and is 1"),
        (
            {"prices": {"PRIVATE": []}},
            "input.prices.* must be a number, and is a list",
            "input.prices.PRIVATE must",
        ),
        (
            {"prices": {"PRIVATE-NAME": 1}},
            "input.prices has a field whose name its schema does not allow",
            "PRIVATE-NAME",
        ),
    ],
)
def test_only_the_detail_quotes_the_value(fields, line, detail):
    misfit = Schema(ORDER).misfit({"order": 1} | fields, "input")
    assert misfit.line == line
    assert detail in misfit.detail


@pytest.mark.parametrize("fields", [{"order": "a\n" * 10_000}, {"order": 1, "a\n" * 10_000: 1}])
def test_the_detail_is_one_short_line(fields):
    detail = Schema(ORDER).misfit(fields, "input").detail
    assert "\n" not in detail
    assert len(detail) < 200


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date-time", "2026-10-01T09:00:00Z", "2026-10-01 09:00"),
        ("date", "2028-02-29", "2026-02-29"),
        ("time", "09:00:00Z", "25:00:00Z"),
        ("email", "a@example.com", "a b@"),
        ("idn-email", "é@example.com", "é"),
        ("hostname", "example.com", ""),
        ("idn-hostname", "bücher.example", "a b"),
        ("ipv4", "192.0.2.1", "192.0.2.256"),
        ("ipv6", "2001:db8::1", ":::"),
        ("uri", "https://example.com/a", "/a"),
        ("uri-reference", "/a", "\\a"),
        ("iri", "https://bücher.example/é", "é://x"),
        ("iri-reference", "/é", "é é"),
        ("uri-template", "/a/{b}", "/a/{b"),
        ("json-pointer", "/a/0", "a"),
        ("relative-json-pointer", "1/a", "/a"),
        ("regex", "a+", "a{99999999999}"),
        ("uuid", "123e4567-e89b-12d3-a456-426614174000", "123e4567"),
    ],
)
def test_formats_are_asserted(name, good, bad):
    assert [fits({"format": name}, value) for value in (good, bad, 5)] == [True, False, True]


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        ({"multipleOf": 0.01}, 0.07, True),
        ({"multipleOf": 0.5}, 10**400, True),
        ({"multipleOf": 0.3}, 10**400, False),
        ({"multipleOf": 10**400}, 1.5, False),
        ({"maximum": 1.5}, 10**400, False),
        ({"type": "integer"}, 1.0, True),
        ({"items": True, "additionalItems": False}, [1], True),
        ({"items": [{}], "additionalItems": False}, [1, 2], False),
        ({"uniqueItems": True}, [[1], [True], [1.0]], False),
        ({"uniqueItems": True}, [{"n": n} for n in range(20_000)], True),
        (
            {"patternProperties": {"a": {}, "(?i)b": {}}, "additionalProperties": False},
            {"B": 1},
            True,
        ),
        ({"anyOf": [False, {"type": "null"}]}, 1, False),
        (
            {
                "$schema": "http://json-schema.org/draft-07/schema#",
                "items": {"$ref": "#"},
                "multipleOf": 0.5,
            },
            [10**400],
            True,
        ),
    ],
    ids=lambda value: str(value)[:40],
)
def test_awkward_values_get_a_verdict(schema, value, expected):
    assert fits(schema, value) is expected


def nested(leaf):
    for _ in range(MAX_DEPTH - 1):
        leaf = [leaf]
    return leaf


def test_the_deepest_value_is_checked_against_a_recursive_schema():
    schema = {"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#"}}]}
    assert fits(schema, nested(1))
    assert "and is a string" in Schema(schema).misfit(nested("x"), "input").line


@pytest.mark.parametrize("wrappers", range(8, 20))
def test_running_out_of_stack_is_a_misfit(wrappers):
    schema = {"type": "array", "items": {"$ref": "#"}}
    for _ in range(wrappers):
        schema = {"type": "array", "allOf": [schema]}
    assert "nested too deeply" in Schema(schema).misfit(nested([]), "input").line


def test_a_remote_reference_is_never_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        schema = Schema({"$ref": f"http://127.0.0.1:{server.getsockname()[1]}/schema"})
        assert "not local" in schema.misfit(1, "input").line
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("schema", "value", "paths"),
    [
        (ORDER, {"order": UNKNOWN, "size": UNKNOWN, "note": UNKNOWN}, []),
        (ORDER, {"order": UNKNOWN, "size": "xl", "extra": UNKNOWN}, [("size",), ("extra",)]),
        ({"const": [1, 2]}, [1, UNKNOWN], []),
        ({"uniqueItems": True}, [UNKNOWN, UNKNOWN], []),
        ({"if": {"items": {"type": "null"}}, "else": {"maxItems": 0}}, [UNKNOWN], []),
    ],
)
def test_unknown_parts_are_assumed_to_fit(schema, value, paths):
    assert [misfit.path for misfit in Schema(schema).misfits(value, "with")] == paths


NAMES = st.sampled_from("abc")
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1.0, 1.5, "a"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner),
    max_leaves=5,
)
PLAIN_SCHEMAS = st.recursive(
    st.booleans() | st.fixed_dictionaries({"type": st.sampled_from(list(TYPES))}),
    lambda inner: st.fixed_dictionaries(
        {},
        optional={
            "type": st.lists(st.sampled_from(list(TYPES)), min_size=1, unique=True),
            "required": st.lists(NAMES, unique=True),
            "properties": st.dictionaries(NAMES, inner),
            "additionalProperties": inner,
            "items": inner,
        },
    ),
    max_leaves=5,
)


@settings(max_examples=300, deadline=None, database=None)
@given(PLAIN_SCHEMAS, VALUES)
def test_the_quick_path_agrees_with_jsonschema(schema, value):
    assert fits(schema, value) == Draft7Validator(schema).is_valid(value)
