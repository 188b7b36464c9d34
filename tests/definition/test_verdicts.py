"""Conditions that the schemas settle."""

import pytest

from tests.definition.test_connections import STRING, record

GIVEN = record(
    n={"type": "integer", "minimum": 0, "maximum": 100},
    mode={"enum": ["fast", "slow"]},
    one={"const": 1},
    name=STRING,
    tags={"type": "array"},
    maybe={"type": ["number", "null"]},
)


def on(field, test, operand):
    return {"ref": f"input.{field}", test: operand}


def said(issues):
    return [(each.path.removeprefix("steps.a."), each.message) for each in issues]


@pytest.mark.parametrize(
    ("when", "path", "words"),
    [
        (on("mode", "equals", "fsat"), "equals", 'a is always skipped: input.mode is "fast" or'),
        (on("mode", "in", ["a", "b"]), "in", "a is always skipped"),
        (on("mode", "in", ["fast", "solw"]), "in", 'input.mode is never "solw"'),
        (on("mode", "not_equals", "solw"), "not_equals", 'input.mode is never "solw"'),
        (on("one", "not_equals", 1), "not_equals", "a is always skipped: input.one is 1"),
        (on("n", "gt", 100), "gt", "input.n is an integer from 0 up to 100"),
        (on("n", "gte", 101), "gte", "always skipped"),
        (on("n", "lt", 0), "lt", "always skipped"),
        (on("n", "lte", -1), "lte", "always skipped"),
        (on("maybe", "exists", False), "exists", "is always there. Null is not missing"),
        (on("name.first", "exists", True), "exists", "the schema allows no input.name.first"),
        ({"any": [on("n", "gt", 1), on("n", "equals", "1")]}, "any.1.equals", "never holds"),
        ({"all": [on("n", "gt", 5), on("n", "lt", 3)]}, "all.1.lt", "write any in place of all"),
        ({"all": [on("x", "equals", 1), on("x", "equals", 2)]}, "all.1.equals", "cannot pass both"),
    ],
)
def test_a_test_that_is_settled_draws_a_warning(desk, when, path, words):
    verdict = desk.check({"a": {"when": when}}, input=GIVEN)
    [(where, message)] = said(verdict.warnings)
    assert (verdict.valid, where) == (True, f"when.{path}")
    assert words in message


def test_tests_that_can_go_either_way_draw_none(desk):
    tests = [on("n", "gte", 3), on("n", "lte", 3), on("mode", "in", ["slow"]), on("x", "gt", "a")]
    tests += [on("maybe", "gt", 0), on("name", "lt", "m"), on("y", "exists", False)]
    tests += [{"any": [on("name", "equals", "a"), on("name", "equals", "b")]}]
    tests += [on("name", "not_equals", "c"), on("name", "not_equals", "d")]
    verdict = desk.check({"a": {"when": {"all": tests}}}, input=GIVEN)
    assert verdict.issues + verdict.warnings == []


@pytest.mark.parametrize(
    "when", [on("tags", "gt", 0), on("name", "lte", 5), on("n", "lt", "5"), on("mode", "gte", 1)]
)
def test_ordering_what_has_no_such_order_is_an_error(desk, when):
    (issue,) = desk.check({"a": {"when": when}}, input=GIVEN).issues
    assert issue.code == "type-mismatch"
    assert "Compare a number with a number" in issue.message


def test_an_exit_an_item_and_a_status_are_judged_too(desk):
    done = {"ref": "steps.a.output.mode", "equals": "done"}
    step = {"output": GIVEN, "exit": {"when": done, "rework": "a", "max_iterations": 2}}
    [(path, message)] = said(desk.check({"a": step}).warnings)
    assert (path, "a never leaves its loop" in message) == ("exit.when.equals", True)
    step = {"for_each": ["x"], "when": {"ref": "item", "gt": 0}}
    assert [path for path, _ in said(desk.check({"a": step}).issues)] == ["when.gt"]
    step = {"needs": ["b"], "when": {"ref": "steps.b.status", "equals": "success"}}
    assert any(
        'is "succeeded", "failed" or' in w.message
        for w in desk.check({"b": {}, "a": step}).warnings
    )
