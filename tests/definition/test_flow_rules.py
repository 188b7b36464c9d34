import pytest

from tests.definition.flows import ASK, EACH, EVERY_CONSTRUCT, PURE, back_to, found, only, ref
from tests.definition.test_json_schema import faults
from wfq.definition.planning import compile_plan
from wfq.model.conditions import Condition

GO = {"ref": "input.go", "equals": True}


def nested(levels):
    return {"all": [nested(levels - 1)]} if levels else GO


def test_every_construct_is_valid_and_reaches_the_plan(desk):
    verdict = desk.check_text(EVERY_CONSTRUCT)
    assert (verdict.issues, verdict.warnings, faults(EVERY_CONSTRUCT)) == ([], [], [])
    plan = compile_plan(verdict.draft, desk.home.config())
    assert plan.steps["list"].mapping["argv"] == {"1": ref("input.folder", default=".")}
    assert plan.steps["report"].when == Condition(
        "steps.list.status", ["succeeded", "failed"], "in"
    )
    undo = plan.steps["charge.undo"]
    assert (undo.needs, undo.worker_needs) == (("charge",), ("worker.till",))
    assert (undo.approvers, undo.max_wait_ms) == (("review",), 86_400_000)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("gt: 0", "gt: 0, lt: 9"),
        ("gte: 3", "gte: [3]"),
        ("      argv: [refund]", "      argv: [refund]\n      join: any"),
        ("      rework: draft\n", ""),
        ("{ $ref: steps.list.output, default: [] }", "steps.list.output"),
    ],
)
def test_an_editor_refuses_what_validation_does(desk, old, new):
    text = EVERY_CONSTRUCT.replace(old, new)
    assert faults(text)
    assert len(desk.check_text(text).issues) == 1


@pytest.mark.parametrize(
    ("when", "at", "code", "words"),
    [
        ({"ref": "input.a"}, ".equals", "missing-field", "not_equals, in, exists"),
        ({"equals": 1}, ".ref", "missing-field", ""),
        ({"ref": "", "equals": 1}, ".ref", "invalid-reference", ""),
        ({"ref": "input.a", "ge": 1}, ".ge", "unknown-key", "Did you mean gte?"),
        ({"or": [GO]}, ".or", "unknown-key", "Did you mean any?"),
        ({"ref": "input.a", "gt": 1, "lt": 3}, "", "conflicting-fields", "gt and lt"),
        ({"ref": "input.a", "all": [GO]}, ".ref", "conflicting-fields", ""),
        ({"ref": "input.a", "gt": True}, ".gt", "invalid-type", "a number or a string"),
        ({"ref": "input.a", "lt": ref("input.b")}, ".lt", "invalid-type", "in a step"),
        ({"ref": "input.a", "in": "ab"}, ".in", "invalid-type", "must be a list"),
        ({"ref": "input.a", "in": []}, ".in", "invalid-value", "is empty"),
        ({"ref": "input.a", "exists": "yes"}, ".exists", "invalid-type", ""),
        ({"any": []}, ".any", "invalid-value", "is empty"),
        ({"any": [GO, {"all": [GO | {"x": 1}]}]}, ".any.1.all.0.x", "unknown-key", ""),
        ({"all": [GO, {"ref": "steps.z.output", "gt": 1}]}, ".all.1.ref", "unknown-step", ""),
        (nested(6), "", "out-of-range", "limit of 5"),
    ],
)
def test_a_faulty_condition_is_one_issue(desk, when, at, code, words):
    only(desk.check({"a": {"when": when}}).issues, f"steps.a.when{at}", code, words)


def test_a_conditions_faults_come_together(desk):
    assert desk.check({"a": {"when": nested(5)}}).valid
    assert set(found(desk.check({"a": {"when": {"ref": 3}}}).issues)) == {
        ("steps.a.when.ref", "invalid-type"),
        ("steps.a.when.equals", "missing-field"),
    }


@pytest.mark.parametrize(
    ("step", "at", "code", "words"),
    [
        ({"join": "any", "needs": ["mac.lan"]}, "join", "conflicting-fields", "needs no step"),
        ({"max_parallel": 2}, "max_parallel", "conflicting-fields", "Add for_each"),
        ({"stagger": "1h"}, "stagger", "conflicting-fields", "on their trigger"),
        ({"for_each": "input.x", "stagger": "1h"}, "for_each", "invalid-type", "$ref: input.x"),
        ({"foreach": [1], "with": ref("item")}, "foreach", "unknown-key", "mean for_each?"),
        ({"for_each": []}, "for_each", "invalid-value", "is empty"),
        ({"for_each": ref("input.x", default=1)}, "for_each", "invalid-type", "has a default"),
        ({"for_each": ref("input.x", defualt=[])}, "for_each", "unknown-key", "mean default?"),
        ({"for_each": ref("inptu.x", default=[])}, "for_each.$ref", "invalid-reference", "input.x"),
        ({"for_each": ref("item.parts")}, "for_each.$ref", "invalid-reference", "yet to give"),
        ({"with": [ref("index")]}, "with.0.$ref", "invalid-reference", "no for_each"),
        (EACH | {"with": ref("index.0")}, "with.$ref", "invalid-reference", "no fields"),
        ({"with": ref("loop.iteration")}, "with.$ref", "invalid-reference", "in no loop"),
        ({"with": ref("steps.a.status")}, "with.$ref", "ref-out-of-scope", "its own status"),
        ({"with": ref("input", default=ref("item"))}, "with.default.$ref", "invalid-reference", ""),
        ({"argv": ["ls", ref("input.a", default=None)]}, "argv.1", "invalid-type", "one argument"),
        ({"argv": ["ls", ref("input.a", default="-R")]}, "argv.1", "invalid-value", "allow_dash"),
        (
            {"argv": ["ls", ref("input.a", default=ref("steps.z.output"))]},
            "argv.1.default.$ref",
            "unknown-step",
            "",
        ),
    ],
)
def test_a_misplaced_field_or_reference_is_one_issue(desk, step, at, code, words):
    only(desk.check({"a": step}).issues, f"steps.a.{at}", code, words)


@pytest.mark.parametrize(
    ("step", "at", "words"),
    [
        ({"with": ref("input.x", defualt=1)}, "with.$ref", "Did you mean default?"),
        ({"with": ref("inptu.x", default=1)}, "with.$ref", "Did you mean input.x?"),
        ({"when": GO | {"equals": ref("input.b")}}, "when.equals.$ref", "compared as written"),
    ],
)
def test_a_reference_that_is_not_followed_draws_a_warning(desk, step, at, words):
    verdict = desk.check({"a": step})
    assert verdict.valid
    only(verdict.warnings, f"steps.a.{at}", "invalid-reference", words)


def test_a_default_stands_in_for_a_field_that_a_trigger_lacks(desk):
    assert not desk.check({"a": {"with": ref("trigger.scheduled_for")}}).valid
    assert desk.check({"a": {"with": ref("trigger.scheduled_for", default=None)}}).valid


def test_a_fallback_that_cannot_start_draws_a_warning(desk):
    spare = {"needs": ["a"], "when": {"ref": "steps.a.status", "equals": "failed"}}
    only(desk.check({"a": {}, "b": spare}).warnings, "steps.b.when", "conflicting-fields")
    assert desk.check({"a": {"on_error": "tolerate"}, "b": spare}).warnings == []
    assert desk.check({"a": {}, "b": spare | {"join": "always"}}).warnings == []


def chain(**steps):
    before = [None, *steps]
    return {
        n: ({"needs": [b]} if b else {}) | steps[n] for b, n in zip(before, steps, strict=False)
    }


@pytest.mark.parametrize(
    ("steps", "at", "code", "words"),
    [
        (chain(a={}, b=back_to("z", "b")), "b.exit.rework", "unknown-step", ""),
        (
            chain(a=back_to("b", "a") | {"with": ref("loop.iteration")}, b={}),
            "a.exit.rework",
            "invalid-loop",
            "Put the exit on the loop's last step, b",
        ),
        (
            chain(a={}, b=back_to("a", "b"), c=back_to("b", "c")),
            "c.exit.rework",
            "invalid-loop",
            "share b",
        ),
        (
            chain(a={}, b=back_to("a", "b"), c=back_to("a", "c"), d={"needs": ["a"]}),
            "d.needs.0",
            "invalid-loop",
            "Add c to the needs of d",
        ),
        (
            chain(a={}, b=back_to("a", "b"), c={"needs": ["a"]}, d=back_to("a", "d"))
            | {"d": back_to("a", "d") | {"needs": ["b", "c"]}},
            "c.needs.0",
            "invalid-loop",
            "Add b to the needs of c",
        ),
        (
            chain(**{f"s{n}": back_to("s0", f"s{n}") for n in range(12)}),
            "s1.exit",
            "out-of-range",
            "limit of 10",
        ),
        ({f"s{n}": back_to(f"s{n}", f"s{n}") for n in range(101)}, "s100.exit", "out-of-range", ""),
        (
            chain(a={"with": ref("steps.b.output")}, b=back_to("a", "b")),
            "a.with.$ref",
            "ref-out-of-scope",
            "write loop.steps.b.output",
        ),
        (
            chain(a={}, b=back_to("b", "b") | {"with": ref("loop.steps.a.output", default=1)}),
            "b.with.$ref",
            "ref-out-of-scope",
            "Read steps.a.output",
        ),
        (
            {
                "a": {},
                "poll": {"needs": ["a"]} | back_to("poll", "poll"),
                "b": {"needs": ["a"], "with": ref("loop.steps.poll.output", default=1)},
                "z": {"needs": ["poll", "b"]} | back_to("a", "z"),
            },
            "b.with.$ref",
            "ref-out-of-scope",
            "poll may send poll back while b runs",
        ),
        (
            chain(a=EACH | {"exit": back_to("a", "a")["exit"] | {"when": GO | {"ref": "item"}}}),
            "a.exit.when.ref",
            "invalid-reference",
            "whole fan-out",
        ),
    ],
)
def test_a_misshapen_loop_is_one_issue(desk, steps, at, code, words):
    only(desk.check(steps).issues, f"steps.{at}", code, words)


def test_the_previous_iteration_needs_a_default_or_a_guard(desk):
    def check(**step):
        verdict = desk.check(chain(a=step, b=back_to("a", "b")))
        return len(verdict.issues), len(verdict.warnings)

    note = {"with": ref("loop.previous.note")}
    there, good = {"ref": "loop.previous", "exists": True}, GO | {"ref": "loop.previous.ok"}
    assert check(**note) == check(when=good) == (1, 0)
    assert check(**note, when=GO) == (0, 1)
    assert check(**note, when=there) == check(when={"all": [there, good]}) == (0, 0)
    assert check(**{"with": [ref("loop.previous"), ref("loop.previous.x", default=1)]}) == (0, 0)


def test_an_exit_that_no_iteration_can_change_draws_a_warning(desk):
    step = {"exit": back_to("a", "a")["exit"] | {"when": GO}}
    only(desk.check({"a": step}).warnings, "steps.a.exit.when", "invalid-loop")


def test_an_undos_issues_are_shown_where_it_is_written(desk):
    text = EVERY_CONSTRUCT.replace("steps.charge.output.id", "steps.report.output")
    text = text.replace("[refund]", "[refund]\n      retries: many\n      needs: [list, mac.lam]")
    lines = text.splitlines()
    assert [
        (i.path, i.code, lines[i.line - 1].split()[0]) for i in desk.check_text(text).issues
    ] == [
        ("steps.charge.undo.with.id.$ref", "ref-out-of-scope", "with:"),
        ("steps.charge.undo.retries", "invalid-type", "retries:"),
        ("steps.charge.undo.needs.0", "invalid-value", "needs:"),
        ("steps.charge.undo.needs.1", "unknown-need", "needs:"),
    ]


@pytest.mark.parametrize(
    ("steps", "at", "code"),
    [
        ({"a": ASK | {"undo": PURE}}, "a.undo", "conflicting-fields"),
        ({"a": {"undo": ASK}}, "a.undo.kind", "invalid-value"),
        ({"a": {"undo": "refund"}}, "a.undo", "invalid-type"),
        ({"a": {"undo": PURE | {"undo": PURE}}}, "a.undo.undo", "unknown-key"),
        ({"a": {"undo": PURE | {"with": ref("item")}}}, "a.undo.with.$ref", "invalid-reference"),
        ({"a": {"undo": PURE}, "b": {"needs": ["a.undo"]}}, "b.needs.0", "unknown-step"),
        ({"a": {}, "a.undo": {}}, "a.undo", "invalid-value"),
        (
            chain(a={"undo": PURE}, b={"with": ref("steps.a.undo.output")}),
            "b.with.$ref",
            "invalid-reference",
        ),
    ],
)
def test_an_undo_is_no_step_of_the_graph(desk, steps, at, code):
    only(desk.check(steps).issues, f"steps.{at}", code)


def test_an_undo_takes_its_item_and_stays_out_of_the_result(desk):
    draft = desk.check({"a": EACH | {"undo": PURE}}, output={"type": "object"}).draft
    assert (draft.steps["a.undo"].mapping, list(draft.result)) == (ref("item"), ["a"])


def test_items_and_iterations_count_toward_a_familys_size(desk):
    call = {"kind": "workflow", "workflow": "leaf"}
    desk.check(name="leaf")
    desk.check({"a": call | EACH | {"max_parallel": 100}}, name="middle")
    call |= {"workflow": "middle"}
    assert desk.check({"a": call | EACH}).valid
    for many in (EACH | {"max_parallel": 100}, {"for_each": [0] * 100}, back_to("a", "a", 100)):
        only(desk.check({"a": call | many}).issues, "steps.a.workflow", "out-of-range", "100 times")


@pytest.mark.parametrize(
    ("step", "code"),
    [
        ("on_error: tolerate", "invalid-value"),
        ("when: { ref: input.a, equals: 1, gt: 1 }", "unknown-key"),
        ("when: { ref: steps.a.status, equals: failed }", "invalid-reference"),
        ("with: { $ref: input.a, default: 1 }", "invalid-reference"),
        ("for_each: [1]", "unknown-key"),
    ],
)
def test_version_one_gains_nothing(desk, step, code):
    desk.action()
    steps = f"{{ a: {{ uses: A_DO }}, b: {{ uses: A_DO, needs: [a], {step} }} }}"
    [issue] = desk.check_text(f"version: 1\nname: flow\nsteps: {steps}").issues
    assert (issue.code, "Only version 2 has it" in issue.message) == (code, True)
