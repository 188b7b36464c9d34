import pytest

GATE = {"when": {"ref": "input.go", "equals": True}}


def warnings(verdict):
    assert verdict.valid
    return [(warning.code, warning.path) for warning in verdict.warnings]


@pytest.mark.parametrize("slip", ["${{ input.x }}", "Dear {{input.x}}", {"ref": "input.x"}])
def test_a_template_or_a_ref_without_its_dollar_draws_a_warning(desk, slip):
    verdict = desk.check({"a": {"with": {"list": [slip]}}})
    assert warnings(verdict) == [("invalid-reference", "steps.a.with.list.0")]
    assert "{ $ref: input.x }" in verdict.warnings[0].message


def test_other_templates_and_refs_are_left_alone(desk):
    assert warnings(desk.check({"a": {"with": ["{{ name }}", {"ref": "main"}, "${HOME}"]}})) == []


@pytest.mark.parametrize(("source", "warned"), [("gated", True), ("after", True), ("free", False)])
def test_a_result_that_needs_a_skippable_step_draws_a_warning(desk, source, warned):
    steps = {"gated": GATE, "after": {"needs": ["gated"]}, "free": {}}
    verdict = desk.check(steps, result={"$ref": f"steps.{source}.output"})
    assert warnings(verdict) == [("invalid-reference", "result.$ref")] * warned


@pytest.mark.parametrize(("step", "warned"), [({}, True), ({"env": ["TOKEN"]}, False)])
def test_a_secret_that_no_step_gets_draws_a_warning(desk, monkeypatch, step, warned):
    monkeypatch.setenv("TOKEN", "set")
    verdict = desk.check({"a": step}, secrets=["TOKEN"])
    assert warnings(verdict) == [("secret-unused", "secrets.0")] * warned


def test_a_time_trigger_that_cannot_supply_the_input_draws_a_warning(desk):
    triggers = [{"type": "manual"}, {"type": "interval", "minutes": 1}]
    verdict = desk.check(triggers=triggers, input={"required": ["x"]})
    assert warnings(verdict) == [("type-mismatch", "triggers.1")]


def test_an_action_that_does_not_parse_is_an_error_at_its_line(desk):
    desk.action()
    desk.write("actions/A_DO/action.py", "import os\ndef execute(input, ctx)\n    return 1\n")
    [issue] = desk.check({"a": {"uses": "A_DO"}}).issues
    assert (issue.file, issue.line) == ("workflows/actions/A_DO/action.py", 2)
