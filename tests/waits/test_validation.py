import pytest

from tests.definition.conftest import desk  # noqa: F401
from tests.waits.steps import paid, ref


def wait(**fields):
    return {"kind": "wait", **fields}


@pytest.mark.parametrize(
    ("step", "field", "code", "said"),
    [
        (wait(), "", "missing-field", "does not say what it waits for"),
        (paid(duration="1h"), ".event", "conflicting-fields", "write max_wait"),
        (wait(event="paid"), "", "missing-field", "has no key"),
        (wait(duration=10), ".duration", "invalid-value", "needs a unit"),
        (wait(duration="1h", max_wait="2h"), ".max_wait", "conflicting-fields", "deadline_ms"),
        (wait(duration="1h", output={}), ".output", "conflicting-fields", "only for an event"),
        (wait(until="2027-01-01T09:00"), ".until", "invalid-value", "no offset"),
        (wait(until="10m"), ".until", "invalid-value", "write duration"),
        (wait(until=5), ".until", "invalid-type", "ISO time"),
        (paid(key=True), ".key", "invalid-type", "an integer, a string"),
        (paid(key=""), ".key", "invalid-value", "0 characters"),
        (paid(key=ref("input.id") | {"default": 1.5}), ".key.default", "invalid-type", "integer"),
        (paid(key=ref("item")), ".key.$ref", "invalid-reference", "for_each"),
        (wait(until=ref("steps.x.output")), ".until.$ref", "unknown-step", "no step"),
        (paid(event="a\nb"), ".event", "invalid-value", "printable"),
        (paid(**{"with": {}}), ".with", "conflicting-fields", "only waits"),
        (paid(timeout_ms=5), ".timeout_ms", "conflicting-fields", "max_wait"),
        (paid(retries=1), ".retries", "conflicting-fields", "wfq retry"),
        (paid(side_effects=["none"]), ".side_effects", "conflicting-fields", "does the work"),
        (paid(needs=["mac.files"]), ".needs.0", "conflicting-fields", "no worker"),
    ],
)
def test_a_mistake_is_said_once_and_where_it_is(desk, step, field, code, said):  # noqa: F811
    [issue] = desk.check({"w": step}).issues
    assert (issue.path, issue.code) == (f"steps.w{field}", code)
    assert said in issue.message


def test_each_form_is_valid_alone_and_fanned_out(desk):  # noqa: F811
    verdict = desk.check(
        {
            "a": wait(duration="10m"),
            "b": wait(until="2027-01-01T09:00:00+01:00"),
            "c": wait(until=ref("input.at")),
            "d": paid(key=0, max_wait="1d", output={"type": "object"}),
            "e": paid(for_each=ref("input.orders"), key=ref("item.id")),
        }
    )
    assert (verdict.issues, verdict.warnings) == ([], [])


def test_a_key_that_was_meant_as_a_reference_draws_a_warning(desk):  # noqa: F811
    [warning] = desk.check({"w": paid(key="input.order")}).warnings
    assert (warning.path, "$ref" in warning.message) == ("steps.w.key", True)
