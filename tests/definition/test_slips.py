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


NAMED = {"properties": {"name": {"type": "string", "default": "Ada"}}}
NAME = {"$ref": "input.name"}


@pytest.mark.parametrize(
    ("schema", "step", "warned"),
    [
        (NAMED, {"with": NAME}, ["steps.a.with.$ref"]),
        (NAMED, {"argv": ["echo", NAME]}, ["steps.a.argv.1.$ref"]),
        (NAMED, {"with": NAME | {"default": "Ada"}}, []),
        (NAMED, {"with": NAME, "when": {"ref": "input.name", "exists": True}}, []),
        (NAMED | {"required": ["name"]}, {"with": NAME}, []),
        ({"properties": {"name": {"type": "string"}}}, {"with": NAME}, []),
    ],
)
def test_a_reference_that_counts_on_a_schemas_default_draws_a_warning(desk, schema, step, warned):
    verdict = desk.check({"a": step}, input=schema)
    assert warnings(verdict) == [("invalid-reference", path) for path in warned]


def test_a_wfq_toml_beside_the_home_is_named_by_the_issues_that_it_would_mend(desk):
    steps = {"a": {"limit": "mailer"}, "b": {"needs": ["nobody"]}}
    note = "wfq.toml is ignored until it is moved to workflows/wfq.toml."

    def noted():
        return {issue.code: note in str(issue) for issue in desk.check(steps).issues}

    assert noted() == {"unknown-limit": False, "unknown-step": False}
    desk.write("../wfq.toml", "[limits.mailer]\nconcurrency = 1\n")
    assert noted() == {"unknown-limit": True, "unknown-step": False}
    desk.write("wfq.toml")
    assert noted() == {"unknown-limit": False, "unknown-step": False}


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ("steps: [{ id: a }]", "under its id"),
        ("charge: { uses: A_CHARGE }", "indent it beneath steps"),
        ("triggers: [{ type: cron }]", "Did you mean schedule?"),
        ("triggers: [{ type: webhook }]", "type: event"),
    ],
)
def test_another_tools_form_is_told_the_one_that_is_used_here(desk, text, mend):
    verdict = desk.check_text(f"version: 2\nname: flow\nruns_on: local\n{text}\n")
    assert any(mend in issue.mend for issue in verdict.issues)
