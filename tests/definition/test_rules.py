import subprocess
import sys

import pytest

from wfq.definition.validate import validate
from wfq.model.config import Config

SCHEDULE = {"type": "schedule", "cron": "0 8 * * *", "timezone": "UTC"}
COUNTED = {
    "type": "object",
    "required": ["count"],
    "properties": {"count": {"type": "integer"}, "tags": {"items": {"type": "string"}}},
    "additionalProperties": False,
}


def ref(path):
    return {"$ref": path}


def only(issues, code, words):
    assert [issue.code for issue in issues] == [code]
    assert words in issues[0].message


@pytest.mark.parametrize(
    ("needs", "code", "words"),
    [
        ({"fetch": [], "b": ["fecth"]}, "unknown-step", "Did you mean fetch?"),
        ({"a": ["mac.file"]}, "unknown-need", "Did you mean mac.files?"),
        ({"a": ["linux.gpu"]}, "unknown-need", "worker.<label>"),
        ({"a": ["a"]}, "dependency-cycle", "a needs a."),
        (
            {"a": ["c"], "b": ["a"], "c": ["b"], "d": ["c"]},
            "dependency-cycle",
            "b needs a needs c needs b",
        ),
    ],
)
def test_needs_must_be_steps_or_offers_with_no_cycle(desk, needs, code, words):
    only(desk.check({name: {"needs": each} for name, each in needs.items()}).issues, code, words)


@pytest.mark.parametrize("order", [1, -1])
def test_a_long_chain_validates_with_no_recursion(desk, order):
    chain = [("s0", {})]
    chain += [
        (f"s{n}", {"needs": [f"s{n - 1}"], "with": ref("steps.s0.output")}) for n in range(1, 5000)
    ]
    assert desk.check(dict(chain[::order])).issues == []


def test_a_long_cycle_is_one_short_issue(desk):
    ring = {f"s{n}": {"needs": [f"s{(n + 1) % 3000}"]} for n in range(3000)}
    only(desk.check(ring).issues, "dependency-cycle", "s9 needs … needs s2999.")


@pytest.mark.parametrize(
    ("reference", "code", "words"),
    [
        ("steps.aside.output", "ref-out-of-scope", "Add aside to the needs of use"),
        ("steps.later.output", "ref-out-of-scope", "later runs after use"),
        ("steps.use.output", "ref-out-of-scope", "its own output"),
        ("steps.frist.output", "unknown-step", "Did you mean first?"),
        ("steps.first.text", "invalid-reference", "Did you mean steps.first.output.text?"),
        ("first.outputs.text", "invalid-reference", "Did you mean steps.first.output.text?"),
        ("inputs.text", "invalid-reference", "Did you mean input.text?"),
        ("input..text", "invalid-reference", "steps.<id>.output"),
        ("trigger", "invalid-reference", "trigger.<field>"),
        ("#/definitions/x", "invalid-reference", "not a reference"),
        (5, "invalid-reference", "not a reference"),
        ("trigger.runid", "unknown-trigger-field", "Did you mean run_id?"),
        ("trigger.scheduled_for", "trigger-field-unavailable", "manual trigger"),
    ],
)
def test_a_reference_must_name_what_will_exist(desk, reference, code, words):
    use = {"needs": ["first"], "with": {"list": [ref(reference)]}}
    verdict = desk.check({"first": {}, "aside": {}, "use": use, "later": {"needs": ["use"]}})
    only(verdict.issues, code, words)
    assert verdict.issues[0].path == "steps.use.with.list.0.$ref"


def test_when_and_result_hold_references_too(desk):
    steps = {"a": {}, "b": {"when": {"ref": "steps.a.output", "equals": None}}}
    verdict = desk.check(steps, result=[ref("steps.b.output"), ref("steps.c.output")])
    assert [(issue.path, issue.code) for issue in verdict.issues] == [
        ("result.1.$ref", "unknown-step"),
        ("steps.b.when.ref", "ref-out-of-scope"),
    ]


def test_a_disabled_trigger_need_not_provide_a_field(desk):
    triggers = [SCHEDULE, {"type": "manual", "enabled": False}]
    assert desk.check(triggers=triggers, result=ref("trigger.scheduled_for")).valid


@pytest.mark.parametrize(
    ("mapping", "words"),
    [
        (ref("input.cuont"), "Did you mean count?"),
        (ref("input.zzz"), "allows nothing else"),
        (ref("input.tags[0]"), "items.0.id"),
        ({"$ref": "input.count", "note": 1}, "passed on as written"),
    ],
)
def test_a_doubtful_reference_draws_a_warning(desk, mapping, words):
    verdict = desk.check({"a": {"with": mapping}}, input=COUNTED)
    assert verdict.valid
    only(verdict.warnings, "invalid-reference", words)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"kind": "human", "prompt": "Refund {{ input.count }}?"}, "input.count is not filled in"),
        ({"with": {"auth": "Bearer ${TOKEN}"}}, "secrets: {bearer: TOKEN}"),
    ],
)
def test_text_that_expects_to_be_filled_in_draws_a_warning(desk, step, words):
    warnings = desk.check({"a": step}, secrets=["TOKEN"]).warnings
    only([each for each in warnings if "secret-" not in each.code], "invalid-reference", words)


def test_a_file_given_to_a_model_draws_a_warning(desk):
    fields = {"file": {"type": "string", "format": "artifact-ref"}, "name": {"type": "string"}}
    for field, count in (("file", 1), ("name", 0)):
        step = {"kind": "model", "lane": "sol", "prompt": "Sum up.", "with": ref(f"input.{field}")}
        verdict = desk.check({"a": step}, input={"type": "object", "properties": fields})
        assert [each.code for each in verdict.warnings].count("invalid-artifact-ref") == count


@pytest.mark.parametrize(
    ("mapping", "path", "words"),
    [
        ({"count": "3"}, "with.count", "must be an integer, and is a string"),
        ({"tags": ref("input")}, "with", "lacks the required field count"),
        ({"count": ref("input"), "tags": [ref("input"), 4]}, "with.tags.1", "must be a string"),
        ({"count": 1, "tag": ref("input")}, "with.tag", "did you mean tags?"),
        (None, "with", "must be an object, and is null"),
    ],
)
def test_literals_must_fit_even_beside_references(desk, mapping, path, words):
    desk.action(input=COUNTED)
    for step in ({"input": COUNTED}, {"uses": "A_DO"}):
        issues = desk.check({"a": {**step, "with": mapping}}).issues
        only(issues, "type-mismatch", words)
        assert issues[0].path == f"steps.a.{path}"


def test_a_literal_result_must_fit(desk):
    only(desk.check(output=COUNTED, result={}).issues, "type-mismatch", "output schema (line 5)")


@pytest.mark.parametrize(
    ("trigger", "code", "words"),
    [
        (SCHEDULE | {"cron": "61 * * * *"}, "cron-invalid", "61"),
        (SCHEDULE | {"cron": "0 0 L * *"}, "cron-unsupported", "L"),
        (SCHEDULE | {"cron": "* * * * * *"}, "cron-granularity", "minute"),
        (SCHEDULE | {"timezone": "Europe/Pariss"}, "tz-invalid", "Europe/Pariss"),
        ({"type": "once", "at": "2026-10-01T09:00:00"}, "invalid-value", "offset"),
        ({"type": "queue", "queue": "orders"}, "cloud-only-trigger", "runs_on: cloud"),
        ({"type": "after", "workflow": "flow"}, "self-reference", "itself"),
        ({"type": "after", "workflow": "billing/sned"}, "unknown-workflow", "mean billing/send?"),
    ],
)
def test_triggers_are_checked(desk, trigger, code, words):
    desk.check(name="billing/send")
    verdict = desk.check(triggers=[{"type": "interval", "minutes": 1}, trigger])
    only(verdict.issues, code, words)
    assert verdict.time_triggers == ()


def test_the_principals_zone_is_local_only(desk):
    triggers = [SCHEDULE | {"timezone": "principal"}]
    only(desk.check(triggers=triggers, runs_on="cloud").issues, "local-only-timezone", "IANA")
    verdict = desk.check(triggers=triggers)
    assert (verdict.issues, verdict.unrunnable) == ([], [])
    assert [trigger.timezone for trigger in verdict.time_triggers] == ["principal"]


def test_a_disabled_trigger_does_not_stop_a_workflow_running(desk):
    verdict = desk.check(triggers=[{"type": "event", "name": "x", "enabled": False}])
    assert (verdict.issues, verdict.warnings, verdict.unrunnable) == ([], [], [])


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ({"triggers": [SCHEDULE | {"cron": "0 8 1 * 1"}]}, "cron-either-day", "either"),
        ({"triggers": [{"type": "event", "name": "x"}]}, "missing-field", "queue_size"),
        (
            {"secrets": ["UNSET_K"], "steps": {"a": {"env": ["UNSET_K"]}}},
            "secret-absent",
            "UNSET_K",
        ),
        ({"sop": "nowhere.md"}, "unresolved-sop", "nowhere.md"),
        ({"steps": {"a": {"retry_on_timeout": True}}}, "conflicting-fields", "no retries"),
        ({"steps": {"a": {"argv": ["echo hi"]}}}, "invalid-value", "comma"),
    ],
)
def test_warnings_leave_a_definition_valid(desk, fields, code, words):
    verdict = desk.check(**fields)
    assert verdict.valid
    only(verdict.warnings, code, words)


def test_workflows_may_not_start_one_another_in_a_circle(desk):
    def after(other):
        return [{"type": "after", "workflow": other}]

    desk.check(name="b", triggers=after("c"))
    desk.check({"s": {"kind": "workflow", "workflow": "flow"}}, name="c")
    assert desk.check(triggers=after("b")).valid
    calling = desk.check({"s": {"kind": "workflow", "workflow": "c"}})
    only(calling.issues, "dependency-cycle", "flow calls c calls flow")
    desk.check(name="c", triggers=after("flow"))
    only(
        desk.check(triggers=after("b")).issues, "dependency-cycle", "b runs after c runs after flow"
    )


def test_a_secret_written_in_place_of_its_name_is_not_repeated(desk):
    (issue,) = desk.check(secrets=["hunter2"]).issues
    assert issue.code == "invalid-secret-name"
    assert "hunter2" not in str(issue)


@pytest.mark.parametrize(
    ("step", "code", "words"),
    [
        ({"resources": ["s3:bucket"]}, "invalid-resource", "r2:<bucket>"),
        ({"resources": ["d1:main"]}, "cloud-only-resource", "d1:main"),
        ({"uses": "A_QUERY"}, "cloud-only-resource", "r2:files"),
        ({"uses": "A_QEURY"}, "action-unavailable", "Did you mean A_QUERY?"),
        ({"kind": "human", "prompt_file": "ask.md"}, "missing-prompt-file", "workflows/ask.md"),
        ({"kind": "human", "prompt_file": "../out.md"}, "invalid-value", "inside workflows"),
    ],
)
def test_what_a_step_names_is_looked_up(desk, step, code, words):
    desk.action("A_QUERY", resources=["r2:files"])
    desk.write("../out.md")
    only(desk.check({"a": step}).issues, code, words)


def test_criteria_must_exist(desk):
    evaluate = {"criteria": "good.md", "lane": "sol", "sample_rate": 0.5}
    only(desk.check(evaluate=evaluate).issues, "missing-criteria-file", "good.md")


@pytest.mark.parametrize(
    ("manifest", "line", "code", "words"),
    [
        ('{\n"input": {},\n}', 3, "invalid", "no comma after a last entry"),
        ('{\n\t"input": {\n\t\t"tpye": "object"}}', 3, "invalid-schema", "Did you mean type?"),
        ('{\n"sideEffects": ["money"]}', 2, "unknown-key", "Did you mean side_effects?"),
        ('{\n"inputSchema": {}}', 2, "unknown-key", "Did you mean input?"),
        ('{\n"name": "A_OTHER"}', 2, "name-mismatch", "A_DO"),
        ('{"input": {},\n"input": {}}', 2, "duplicate", "twice"),
        ('{\n"idempotent": "yes"}', 2, "invalid-type", "true or false"),
        ('{"input": {"const": NaN}}', 1, "invalid", "NaN"),
        ("[" * 10_000, 1, "invalid", "nested"),
        ("[]", 1, "invalid", "is an object"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_manifest_is_reported_where_it_is(desk, manifest, line, code, words):
    desk.write("actions/A_DO/action.json", manifest)
    step, cause = desk.check({"a": {"uses": "A_DO"}}).issues
    assert (step.code, step.path) == ("action-unavailable", "steps.a.uses")
    assert (cause.file, cause.line) == ("workflows/actions/A_DO/action.json", line)
    only([cause], code, words)


def test_an_action_that_cannot_run_is_valid_and_named(desk):
    desk.action(code=None)
    verdict = desk.check({"a": {"uses": "A_DO"}})
    assert verdict.valid
    only(verdict.unrunnable, "not-runnable", "no implementation")


def test_the_sample_definitions_are_valid(desk, samples):
    for folder, target in (("v2", ""), ("actions", "actions")):
        for path in (samples / "lifeos" / folder).rglob("*.*"):
            place = path.relative_to(samples / "lifeos" / folder)
            desk.write(f"./{target}/{place}", path.read_bytes())
    verdicts = [validate(desk.home, desk.home.find(name), Config()) for name in desk.home.names()]
    assert [verdict.issues for verdict in verdicts] == [[], []]
    only(verdicts[1].warnings, "unresolved-sop", "README.md")


def test_a_plain_definition_is_validated_without_the_slow_imports(desk):
    desk.action(input=COUNTED)
    desk.check({"a": {"uses": "A_DO", "with": {"count": ref("input.n"), "tags": ["x"]}}})
    script = """
import sys, pathlib
from wfq.definition.home import Home
from wfq.definition.validate import validate
home = Home(pathlib.Path("workflows"))
verdict = validate(home, home.find("flow"), home.config())
print(verdict.valid, {"jsonschema", "croniter", "redis", "celery"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True set()\n"
