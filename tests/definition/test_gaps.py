"""References to steps that may not have succeeded."""

import random

import pytest

from tests.definition.test_connections import STRING, record, ref
from tests.engine.driving import Driver
from wfq.definition.connections.listing import connections_of
from wfq.definition.connections.origins import STATUSES
from wfq.definition.planning import compile_plan

OK = {"ref": "steps.a.status", "equals": "succeeded"}
SOMETIMES = {"when": {"ref": "input.go", "equals": True}}
TOLERATED = {"on_error": "tolerate"}


def status(test, operand):
    return {"when": {"ref": "steps.a.status", test: operand}}


def reading(desk, a, use, **between):
    steps = {"a": {"output": STRING} | a, "other": {}, **between}
    steps["use"] = {"needs": ["a"], "with": ref("steps.a.output"), "input": STRING} | use
    verdict = desk.check(steps)
    assert verdict.valid, verdict.issues
    return connections_of(verdict.draft)[-1].verdict, [each.message for each in verdict.warnings]


@pytest.mark.parametrize(
    ("a", "use", "is_sure"),
    [
        (SOMETIMES, {}, True),
        ({}, {"join": "always"}, False),
        ({}, {"join": "any"}, True),
        ({}, {"join": "any", "needs": ["a", "other"]}, False),
        (TOLERATED, {}, False),
        (TOLERATED, {"with": {"$ref": "steps.a.output", "default": ""}}, True),
        (TOLERATED, {"when": OK}, True),
        (TOLERATED, status("not_equals", "failed"), True),
        (TOLERATED, status("equals", "failed"), False),
        (TOLERATED, {"when": {"ref": "steps.a.error", "equals": None}}, True),
        (TOLERATED, {"when": {"ref": "steps.a.output", "exists": True}}, True),
        (TOLERATED, {"when": {"ref": "steps.a.output", "exists": False}}, False),
        (TOLERATED, {"when": {"all": [SOMETIMES["when"], OK]}}, True),
        (TOLERATED, {"when": {"any": [SOMETIMES["when"], OK]}}, False),
        (SOMETIMES, {"join": "always", **status("not_equals", "failed")}, False),
        (SOMETIMES, {"join": "always", **status("in", ["succeeded"])}, True),
    ],
)
def test_an_output_is_sure_only_if_its_step_must_have_succeeded(desk, a, use, is_sure):
    verdict, warnings = reading(desk, a, use)
    assert (verdict, len(warnings)) == (("checked", 0) if is_sure else ("runtime", 1))


def test_the_warning_gives_both_mends(desk):
    assert reading(desk, TOLERATED, {})[1] == [
        "steps.a.output is missing when a fails, which is tolerated, and use then fails. "
        "Give it a default, as in { $ref: steps.a.output, default: … }, "
        "or give use when: { ref: steps.a.status, equals: succeeded }."
    ]


def test_what_every_branch_needs_or_has_tested_is_sure_where_they_meet(desk):
    meeting = {"needs": ["x", "y"], "join": "any"}
    guarded, bare = {"needs": ["a"], "when": OK}, {"needs": ["a"]}
    assert reading(desk, {}, meeting, x=bare | SOMETIMES, y=bare) == ("checked", [])
    assert reading(desk, TOLERATED, meeting, x=guarded, y=guarded) == ("checked", [])
    assert reading(desk, TOLERATED, meeting, x=guarded, y=bare)[0] == "runtime"


@pytest.mark.parametrize(
    ("first", "use", "is_sure"),
    [
        ("steps.a.output", {}, True),
        ("steps.a.output.field", {}, False),
        ("steps.a.output", {"join": "always"}, False),
        ("steps.a.output", {"needs": ["a", "spare", "other"]}, False),
    ],
)
def test_a_default_may_read_the_only_other_branch(desk, first, use, is_sure):
    either = {"$ref": first, "default": ref("steps.spare.output")}
    steps = {
        "a": TOLERATED,
        "spare": {"needs": ["a"], **status("equals", "failed")},
        "other": {},
        "use": {"needs": ["a", "spare"], "join": "any", "with": either} | use,
    }
    verdict = desk.check(steps)
    assert (verdict.valid, len(verdict.warnings)) == (True, 0 if is_sure else 1)


def test_a_test_is_guarded_only_by_those_before_it(desk):
    def warned(when):
        verdict = desk.check({"a": TOLERATED, "b": {"needs": ["a"], "when": when}})
        return [each.path for each in verdict.warnings]

    test, failed = {"ref": "steps.a.output.n", "gt": 1}, status("equals", "failed")["when"]
    assert warned({"all": [OK, test]}) == warned({"any": [failed, test]}) == []
    assert warned({"all": [test, OK]}) == ["steps.b.when.all.0.ref"]
    assert warned({"any": [OK, test]}) == ["steps.b.when.any.1.ref"]


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (ref("steps.a.output"), "the `when` of a skips a. Give it a default"),
        ({"$ref": "steps.a.output", "default": None}, None),
        (ref("steps.a.status"), None),
        (ref("steps.meet.output"), None),
        (ref("steps.always.output"), None),
        (ref("steps.below.output"), "the `when` of a skips below"),
        (ref("steps.some.output"), None),
        (ref("steps.weak.output"), "when weak fails, which is tolerated, and the run then fails"),
    ],
)
def test_a_result_is_warned_of_what_a_successful_run_may_lack(desk, result, words):
    steps = {
        "a": SOMETIMES,
        "b": {"when": {"ref": "input.go", "equals": False}},
        "meet": {"needs": ["a", "b"], "join": "any"},
        "always": {"needs": ["a"], "join": "always"},
        "next": {"needs": ["a"]},
        "below": {"needs": ["a", "next"], "join": "any"},
        "some": {"for_each": [1, 2], "when": {"ref": "item", "gt": 1}, **TOLERATED},
        "weak": TOLERATED,
    }
    warnings = desk.check(steps, result=result).warnings
    assert [words in each.message for each in warnings] == [True] * bool(words)


def random_steps(chance):
    def condition(earlier, depth=0):
        if depth < 2 and chance.random() < 0.3:
            return {chance.choice(["all", "any"]): [condition(earlier, depth + 1) for _ in "ab"]}
        path, test, operand = chance.choice(
            [
                ("status", "equals", chance.choice(["succeeded", "failed", "skipped"])),
                ("status", "not_equals", chance.choice(["succeeded", "failed", "skipped"])),
                ("error", chance.choice(["equals", "not_equals"]), None),
                ("output", "exists", chance.random() < 0.5),
                ("output.ok", "equals", True),
            ]
        )
        return {"ref": f"steps.{chance.choice(earlier)}.{path}", test: operand}

    steps, before = {}, {}
    for name in "abcdef":
        needs = chance.sample(list(steps), min(len(steps), chance.randint(1, 2)))
        earlier = before[name] = sorted({*needs, *(e for need in needs for e in before[need])})
        step = steps[name] = {
            "on_error": chance.choice(["stop", "continue", "tolerate", "tolerate"])
        }
        if needs:
            step |= {"needs": needs, "join": chance.choice(["all", "all", "any", "always"])}
            step["with"] = [
                ref(f"steps.{chance.choice(earlier)}.{key}") for key in ("output", "status")
            ]
            if chance.random() < 0.5:
                step["with"][0] = ref(f"steps.{needs[0]}.output") | {"default": step["with"][0]}
            step |= {"when": condition(earlier)} if chance.random() < 0.6 else {}
    return steps


def test_a_step_that_drew_no_warning_never_misses_an_output_in_the_engine(desk):
    chance, spared, missed = random.Random(7), 0, 0
    for _ in range(60):
        verdict = desk.check(random_steps(chance), input=record())
        assert verdict.valid, verdict.issues
        warned = {
            w.path.split(".")[1] for w in verdict.warnings if " is missing when " in w.message
        }
        plan = compile_plan(verdict.draft, desk.home.config())
        for _ in range(10):
            run = Driver(*plan.steps.values())
            while run.out:
                fate = chance.choice(["succeeded", "succeeded", "failed"])
                run.end(run.out[0], fate, {"ok": chance.random() < 0.7})
            lacking = {
                n for n, s in run.line["steps"].items() if "is missing" in s.get("error", "")
            }
            assert lacking <= warned, verdict.path.read_text()
            assert {value[1] for value in run.inputs.values() if value} <= set(STATUSES)
            missed += len(lacking)
        spared += 5 - len(warned)
    assert (missed > 50, spared > 50) == (True, True)
