"""Each usual slip in a condition, a loop, a fan-out or a wait draws one message."""

import pytest

from tests.definition.flows import only, ref

TEST = {"ref": "input.n", "equals": 1}
CAP = {"rework": "a", "max_iterations": 3}
WAIT = {"kind": "wait", "event": "paid", "key": 1}


@pytest.mark.parametrize(
    ("step", "at", "code", "words"),
    [
        ({"when": {"not": TEST}}, "when.not", "unknown-key", "no negation"),
        ({"when": {"ref": "input", "not_in": [1]}}, "when.not_in", "unknown-key", "not_equals"),
        ({"when": {"ref": "input", "has": 1}}, "when.has", "unknown-key", "The keys here"),
        ({"when": TEST | {"default": 0}}, "when.default", "unknown-key", "exists"),
        ({"when": "input.n > 5"}, "when", "invalid-type", "ref: <path>"),
        ({"exit": {"all": [TEST], **CAP}}, "exit.all", "unknown-key", "under when"),
        ({"rework": "a"}, "rework", "unknown-key", "under exit"),
        (
            {"exit": {"when": {"ref": "steps.a.status", "equals": "succeeded"}, **CAP}},
            "exit.when.ref",
            "invalid-reference",
            "give it retries",
        ),
        (
            {"for_each": [1], "exit": {"when": {"ref": "item", "equals": True}, **CAP}},
            "exit.when.ref",
            "invalid-reference",
            "judged once",
        ),
        ({"for_each": {"ref": "input.l"}}, "for_each", "invalid-type", "{ $ref: input.l }"),
        ({"for_each": ref("input")}, "for_each", "type-mismatch", "expects a list"),
        ({"for_each": [1], "concurrency": 2}, "concurrency", "unknown-key", "max_parallel"),
        ({"undo": ["rm", "x"]}, "undo", "invalid-type", "kind: command"),
        ({"limit": {"concurrency": 2}}, "limit.0", "invalid-type", "wfq.toml"),
        (WAIT | {"timeout": "5m"}, "timeout", "unknown-key", "max_wait"),
        ({"kind": "wait", "duration": ref("input.n")}, "duration", "invalid-type", "until"),
    ],
)
def test_a_slip_draws_one_message_with_its_mend(desk, step, at, code, words):
    schema = {"type": "object", "properties": {"n": {}}, "additionalProperties": False}
    verdict = desk.check({"a": step}, input=schema)
    only(verdict.issues + verdict.warnings, f"steps.a.{at}", code, words)
