"""From a schema to HTML, and from what a browser would post to a value."""

import json
from collections import Counter
from random import Random

import pytest

from tests.pages.filling import Filling, record
from tests.pages.samples import sample
from tests.pages.visiting import MARKUP, holds_markup_as_text
from wfq.model.schemas import Schema
from wfq.web.pages.forms.making import MOST_FIELDS, form_for
from wfq.web.pages.forms.posting import Filled
from wfq.web.pages.rendering import templates
from wfq.web.problems import Problem


def html_of(form):
    return str(templates.get_template("schema_form.html").module.controls(form, "/json"))


def sent(schema, by_label=(), **more):
    form = form_for(schema, "Input")
    return Filled(**Filling(html_of(form)).typed(by_label, **more)).value(form)


def spelt(value):
    return json.dumps(value, sort_keys=True)  # It tells 1 from 1.0 and from true.


def test_a_value_shown_in_a_form_comes_back_the_same():
    kinds = Counter()
    for seed in range(400):
        schema, value = sample(Random(seed))
        assert not Schema(schema).misfit(value, "value"), seed
        form = form_for(schema, "Input", value)
        html = html_of(form)
        filling = Filling(html)
        assert spelt(Filled(**filling.fields).value(form)) == spelt(value), seed
        assert "<img" not in html
        kinds.update(filling.kinds.values())
    # JSON fields alone would pass too.
    assert min(kinds[k] for k in ("date", "datetime-local", "select", "radio", "checkbox")) > 20
    assert kinds["text"] > kinds["textarea"] / 2


def test_what_is_optional_and_empty_is_left_out():
    schema = record(
        ["list", "nullable", "inner"],
        **{kind: kind for kind in ("string", "number", "boolean", "object")},
        options={"enum": list("abcde")},
        tags={"type": "array", "items": {"type": "string"}},
        group=record(["x"], x="string", y={"type": "integer", "default": 3}),
        maybe={"type": ["string", "null"]},
        list={"type": "array", "items": {"type": "number"}},
        nullable={"type": ["integer", "null"]},
        inner=record(z="string"),
    )
    assert sent(schema) == {"list": [], "nullable": None, "inner": {}}


def test_defaults_and_titles_are_found_through_references():
    money = {"type": "number", "default": 9.5, "title": "Amount", "description": MARKUP}
    schema = {
        "definitions": {"money": money, "base": record(["kind"], kind={"const": "refund"})},
        "allOf": [
            {"$ref": "#/definitions/base"},
            record(
                net={"$ref": "#/definitions/money"},
                tax={"$ref": "#/definitions/money", "default": 0, "title": "Tax"},
                size={"oneOf": [{"const": 1, "title": "Small"}, {"const": 2, "title": "Large"}]},
            ),
        ],
    }
    assert sent(schema) == {"kind": "refund", "net": 9.5, "tax": 0}
    assert sent(schema, {"Amount": "", "Tax": "2", "size": "1"}) == {
        "kind": "refund",
        "tax": 2,
        "size": 2,
    }
    assert holds_markup_as_text(html_of(form_for(schema, "Input")))


@pytest.mark.parametrize(
    ("kind", "typed", "value"),
    [
        ("integer", " 12345678901234567890123 ", 12345678901234567890123),
        ("number", "0.1", 0.1),
        ("number", "19,90", 19.9),
        ("number", "1.50", 1.5),
        ("string", " a\r\nb\rc ", " a\nb\nc "),
        ("object", '{"__proto__": 9007199254740993}', {"__proto__": 9007199254740993}),
    ],
)
def test_what_is_typed_arrives_exactly(kind, typed, value):
    assert spelt(sent({"type": kind}, {"Input": typed})) == spelt(value)


@pytest.mark.parametrize(
    ("kind", "typed", "said"),
    [
        *(("number", bad, "not a number") for bad in ("1,250", "nan", "1_0", "٣", "9" * 5000)),
        ("number", "0.12345678901234567890", "would arrive as 0.12345678901234568"),
        ("number", "1e999", "would arrive as inf"),
        ("object", "[1e-99999999999999999999999]", "would arrive as 0.0"),
        ("object", "{a: 1}", "line 1, column 2"),
        ("object", '"\\ud800"', "not valid Unicode"),
        ("object", "[" * 5000, "nested more than"),
        ("boolean", "2", "not one of its options"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_arrive_exactly_is_refused_at_its_field(kind, typed, said):
    with pytest.raises(Problem) as refused:
        sent(record(other="string", x=kind), {"x": typed})
    [mark] = refused.value.body["marks"]
    assert (mark["name"], said in mark["said"]) == ("f2", True)


def test_the_whole_value_can_be_typed_as_json():
    assert sent(record(n="number"), {"n": "bad"}, as_json="on", json='{"m": 1}') == {"m": 1}


def doubling(keyword):
    def level(n):
        below = {"$ref": f"#/definitions/{n + 1}"}
        return record(**dict.fromkeys("abcdefgh", below)) if keyword else {"allOf": [below] * 2}

    return {"definitions": {str(n): level(n) for n in range(60)}, "$ref": "#/definitions/0"}


def repeating(part):
    fields = {f"p{n}": {"$ref": "#/definitions/x"} for n in range(150)}
    return record(**fields) | {"definitions": {"x": part}}


@pytest.mark.parametrize(
    "schema",
    [
        record(name="string", next={"$ref": "#"}),
        {"$ref": "#"},
        {"$ref": "#/nowhere"},
        False,
        doubling("properties"),
        doubling(None),
        record(**{f"p{n}": "string" for n in range(5000)}),
        repeating({"items": {"enum": list(range(900))}, "default": [1] * 40}),
        repeating({"items": {"type": "integer"}, "default": [1] * 40}),
        repeating({"enum": list(range(1500))}),
        repeating({"type": "string", "default": "x" * 200_000, "description": "y" * 200_000}),
    ],
)
def test_a_huge_or_recursive_schema_makes_a_bounded_form(schema):
    html = html_of(form_for(schema, "Input"))
    assert 0 < html.count("data-field=") <= MOST_FIELDS + 2
    assert len(html) < 1_000_000
