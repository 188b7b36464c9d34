"""No fan-out, default, loop or undo is a way round the side-effect rule or the lints."""

import pytest

from tests.definition.flows import ASK, EACH, PAY, PURE, back_to, found, only, ref
from wfq.definition.planning import compile_plan
from wfq.model.errors import WfqError

NOTIFY = PURE | {"side_effects": ["outbound"], "recipient": "principal"}
TOKEN = "ghp_" + "a1B2" * 8
GRANT = '[authorities.till]\nworkflows = ["flow"]\neffects = ["money"]\n'


def test_an_approval_outside_a_loop_is_not_for_its_iterations(desk):
    steps = {"ask": ASK, "pay": PAY | {"needs": ["ask"]} | back_to("pay", "pay")}
    only(desk.check(steps).issues, "steps.pay.side_effects", "missing-human-gate", "each iteration")
    assert desk.check(steps | {"pay": steps["pay"] | back_to("ask", "pay")}).valid
    outer = {"end": {"needs": ["pay"]} | back_to("ask", "end")}
    only(desk.check(steps | outer).issues, "steps.pay.side_effects", "missing-human-gate")
    desk.write("wfq.toml", GRANT)
    assert desk.check(steps | {"pay": steps["pay"] | {"authority": "till"}}).valid


def test_an_approval_at_the_end_of_a_loop_is_for_what_follows(desk):
    steps = {"draft": {}, "ask": ASK | {"needs": ["draft"]} | back_to("draft", "ask")}
    assert desk.check(steps | {"pay": PAY | {"needs": ["ask"]}}).valid
    only(
        desk.check(steps | {"draft": PAY}).issues, "steps.draft.side_effects", "missing-human-gate"
    )


def test_an_undo_needs_the_approval_of_its_steps_place(desk):
    at, step = "steps.a.undo.side_effects", {"undo": PAY}
    only(desk.check({"a": step, "ask": ASK | {"needs": ["a"]}}).issues, at, "missing-human-gate")
    step |= {"needs": ["ask"]}
    assert desk.check({"ask": ASK, "a": step}).valid
    only(desk.check({"ask": ASK, "a": step | back_to("a", "a")}).issues, at, "missing-human-gate")
    retried = desk.check({"ask": ASK, "a": step}, defaults={"retries": 1})
    only(retried.issues, "steps.a.undo.retries", "idempotent-required")


def test_an_undo_claims_its_own_authority(desk):
    desk.write("wfq.toml", GRANT)
    granted = PAY | {"authority": "till"}
    issues = desk.check({"a": granted | {"undo": PAY}}).issues
    only(issues, "steps.a.undo.side_effects", "missing-human-gate", "authority: flow on the undo")
    issues = desk.check({"a": {"undo": PURE | {"authority": ["til"]}}}).issues
    only(issues, "steps.a.undo.authority.0", "unknown-authority")
    plan = compile_plan(desk.check({"a": {"undo": granted}}).draft, desk.home.config())
    assert [step.granted_effects for step in plan.steps.values()] == [(), ("money",)]


def test_a_child_called_from_a_loop_asks_for_itself(desk):
    call = {"kind": "workflow", "workflow": "child", "needs": ["ask"]} | back_to("call", "call")
    desk.check({"a": {"undo": PAY}}, name="child")
    with pytest.raises(WfqError, match="undo has the effect money"):
        desk.bundle({"ask": ASK, "call": call})
    desk.check({"ask": ASK, "a": {"needs": ["ask"], "undo": PAY}}, name="child")
    plan = desk.bundle({"ask": ASK, "call": call}).plan
    assert plan.steps["call"].gated_effects == ("money",)
    [hidden] = desk.check({"ask": ASK, "call": call | {"side_effects": ["none"]}}).warnings
    assert "child/a.undo" in hidden.message


def test_an_effect_that_waits_for_no_approval_is_refused(desk):
    def check(when, **more):
        pay = PAY | {"needs": ["ask", *more], "join": "always", "when": when}
        return desk.check({"ask": ASK, **more, "pay": pay})

    status = {"ref": "steps.ask.status"}
    expired = {"all": [status | {"not_equals": "succeeded"}]}
    only(check(expired).issues, "steps.pay.when.all.0", "missing-human-gate")
    assert check(expired, other=ASK).valid
    assert not check(status | {"equals": "failed"}, other=ASK).valid
    assert check(status | {"equals": "succeeded"}).valid
    declined = check({"ref": "steps.ask.output.approved", "equals": False})
    assert declined.valid
    assert ("steps.pay.when", "missing-human-gate") in found(declined.warnings)


@pytest.mark.parametrize(
    ("step", "at"),
    [
        (EACH, "with"),
        ({"for_each": [{"to": "x"}]}, "with"),
        (EACH | {"with": {"to": ref("item")}}, "with.to"),
        ({"for_each": [{"to": ref("input.x")}], "with": {"mail": ref("item")}}, "for_each.0.to"),
        ({"with": {"to": ref("input.x", default="me")}}, "with.to"),
        ({"with": ref("input.x", default={"to": ref("input.y")})}, "with.default.to"),
        ({"with": ref("input.x", default=ref("input.letter"))}, "with.default"),
        (back_to("a", "a") | {"with": ref("loop.previous")}, "with"),
    ],
)
def test_no_value_of_a_run_picks_the_principal(desk, step, at):
    schema = {"properties": {"letter": {"properties": {"to": {}}}}}
    issues = desk.check({"a": NOTIFY | step}, input=schema).issues
    only(issues, f"steps.a.{at}", "unpinned-principal-recipient")


def test_the_principal_may_be_told_of_each_item(desk):
    assert desk.check({"a": NOTIFY | EACH | {"with": {"text": ref("item")}}}).valid
    assert desk.check({"a": EACH | {"uses": "A_NOTIFY_OWNER", "recipient": "principal"}}).valid
    issues = desk.check({"a": EACH | {"undo": NOTIFY}}).issues
    only(issues, "steps.a.undo.with", "unpinned-principal-recipient")


@pytest.mark.parametrize(
    ("step", "at"),
    [
        ({"argv": ["git", ref("input.verb", default="push")]}, "argv"),
        ({"argv": ["make", ref("input.a", default=ref("input.b", default="deploy"))]}, "argv"),
        (
            {"argv": ["gh", "pr", ref("input.a", default="merge"), ref("input.b", default="7")]},
            "argv",
        ),
        ({"for_each": ["test", "deploy"], "argv": ["make", ref("item")]}, "argv"),
        (
            {"for_each": ref("input", default=[{"v": "deploy"}]), "argv": ["make", ref("item.v")]},
            "argv",
        ),
        ({"undo": PURE | {"argv": ["git", "push"]}}, "undo.argv"),
        ({"for_each": ["deploy"], "undo": PURE | {"argv": ["make", ref("item")]}}, "undo.argv"),
    ],
)
def test_the_command_lint_reads_defaults_items_and_undos(desk, step, at):
    only(desk.check({"a": step}).issues, f"steps.a.{at}", "undeclared-side-effect")


@pytest.mark.parametrize(
    ("step", "at"),
    [
        ({"with": ref("input.key", default=TOKEN)}, "with.default"),
        ({"argv": ["ls", ref("input.key", default=TOKEN)]}, "argv.1.default"),
        ({"for_each": [{"key": TOKEN}]}, "for_each.0.key"),
        ({"undo": PURE | {"env": {"KEY": TOKEN}}}, "undo.env.KEY"),
    ],
)
def test_the_secret_lint_reads_defaults_items_and_undos(desk, step, at):
    issues = desk.check({"a": step}).issues
    only(issues, f"steps.a.{at}", "secret-literal")
    assert TOKEN not in issues[0].message


@pytest.mark.parametrize(
    ("step", "at"),
    [
        ({"argv": ["sh", "-c", ref("input.script", default="true")]}, "argv.2"),
        ({"for_each": ["ls"], "argv": [ref("item")]}, "argv.0"),
        ({"undo": PURE | {"argv": ["sh", "-c", ref("steps.a.output")]}}, "undo.argv.2"),
    ],
)
def test_no_default_item_or_undo_runs_a_reference(desk, step, at):
    only(desk.check({"a": step}).issues, f"steps.a.{at}", "invalid-reference", "run anything")


def test_a_field_named_default_is_not_the_principals_whole_input(desk):
    schema = {"properties": {"page": {"properties": {"url": {}}}}}
    step = NOTIFY | {"with": {"default": ref("input.page")}}
    assert desk.check({"a": step}, input=schema).valid


LARGE = {"when": {"ref": "input.amount", "gt": 100}}
SMALL = {"when": {"ref": "input.amount", "lte": 100}}


@pytest.mark.parametrize(
    ("other", "pay", "warns"),
    [
        (SMALL, {"needs": ["ask", "other"], "join": "any"}, True),
        ({"needs": ["ask"], "join": "always"}, {"needs": ["other"]}, True),
        (ASK | SMALL, {"needs": ["ask", "other"], "join": "any"}, False),
        (SMALL, {"needs": ["ask", "other"], "join": "any"} | LARGE, False),
        ({}, {"needs": ["ask", "other"]}, False),
    ],
)
def test_a_join_past_every_approver_draws_a_warning(desk, other, pay, warns):
    verdict = desk.check({"ask": ASK | LARGE, "other": other, "pay": PAY | pay})
    assert verdict.valid
    assert found(verdict.warnings) == [("steps.pay.needs", "missing-human-gate")] * warns


def test_an_approver_who_skips_items_draws_a_warning(desk):
    ask = ASK | EACH | {"when": {"ref": "item", "gt": 100}}
    assert not desk.check({"ask": ask, "log": {"needs": ["ask"]}}).warnings
    warnings = desk.check({"ask": ask, "pay": PAY | {"needs": ["ask"]}}).warnings
    only(warnings, "steps.ask.when", "missing-human-gate", "then pay fails")
