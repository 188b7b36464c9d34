"""`wfq test` on items, iterations, waits, tolerated failures and undos."""

import json
import re

import pytest

from tests.conformance.test_conformance import ref
from tests.conformance.test_flow import EACH, until
from tests.desk import home_desk_fixture  # noqa: F401
from tests.fleet import shell
from tests.test_docs import ROOT
from wfq.definition.reader import read_yaml

ASK = {"kind": "human", "prompt": "Go?"}
YES, NO = ({"output": {"approved": said}} for said in (True, False))
SENT = {"review": YES, "send": {"output": "sent"}}
BOUNCED = SENT | {"send.2": {"error": "bounced"}}
RECALLED = BOUNCED | {"send.undo": {"output": "recalled"}}


@pytest.fixture
def job(home_desk):
    """Gives a function from fixtures to what `wfq test` says of them."""
    recall = home_desk.fleet.noted(**{"with": ref("item")})
    send = home_desk.fleet.noted(side_effects=["outbound"], output={"type": "string"}, undo=recall)
    steps = {
        "review": ASK | until("steps.review.output.approved", True, "review"),
        "send": send | EACH | {"needs": ["review"], "stagger": "6h", "on_error": "continue"},
    }
    home_desk.fleet.define("job", steps)

    def test(*fixtures, exits=0):
        given = [{"input": ["a", "b", "c"], **each} for each in fixtures]
        home_desk.fleet.write("job.fixtures.yaml", json.dumps({"fixtures": given}))
        said = home_desk.text("test", "job", exits=exits)
        assert home_desk.fleet.notes() == []
        return said

    return test


def test_the_manuals_stubs_for_instances_pass(job):
    [text] = re.findall(r"```text\n(.*?)```", (ROOT / "docs/testing.md").read_text(), re.S)
    assert "1 fixture passed" in job(read_yaml(text).value)


def test_expectations_name_items_iterations_and_undos(job):
    items = {"input": ["a", "b", "c"], "output": ["sent", "own", "sent"], "attempts": 3}
    well = {"review@1": NO, "review@2": YES, "send": items, "send.1": {"input": "b"}}
    undos = {"send.undo": {"status": "failed", "input": ["a", "b", None]}, "send.2.undo": "skipped"}
    job(
        {
            "steps": SENT | {"review@1": NO, "send.1": {"output": "own"}},
            "expect": {"steps": well | {"send.undo": "skipped"}, "undone": []},
        },
        {
            "steps": RECALLED | {"send.0.undo": {"error": "read"}},
            "expect": {"steps": undos | {"send.1.undo": {"output": "recalled"}}, "undone": []},
        },
        {
            "steps": RECALLED,
            "expect": {
                "steps": {
                    "send.undo": {
                        "status": "succeeded",
                        "attempts": 2,
                        "output": ["recalled", "recalled", None],
                    }
                }
            },
        },
        {"input": [], "steps": SENT, "expect": {"steps": {"send": {"items": 0, "input": []}}}},
        {"steps": {"review": NO}, "expect": {"error_contains": "3 iterations"}},
    )


@pytest.mark.parametrize(
    ("stubs", "expect", "said"),
    [
        (SENT, {"steps": {"send": {"items": 2}}}, "steps.send.items: expected 2, got 3"),
        (SENT, {"steps": {"review": {"iteration": 2}}}, "iteration: expected 2, got 1"),
        (SENT, {"steps": {"send.3": "succeeded"}}, "the run had no such item or iteration"),
        (SENT, {"steps": {"review@2": "skipped"}}, "the run had no such item or iteration"),
        (SENT, {"undone": ["send"]}, "undone: differs"),
        (RECALLED, {}, 'status: expected "succeeded", got "failed"'),
        (BOUNCED, {"status": "failed"}, "Add to the fixture: steps: { send.undo: { output: … } }"),
        ({"review@1": NO}, {}, "Step review@2 "),
        (SENT | {"send.1": {"output": 5}}, {}, "The stub of send.1 does not fit"),
        (SENT | {"send.7": {"error": "x"}}, {}, "The stub of send.7 was not used"),
        (SENT | {"review@2": NO}, {}, "The stub of review@2 was not used"),
        ({"send[0]": YES}, {}, "send"),
        ({"send.first": YES}, {}, "Items are named as in send.0"),
        ({"review.0": YES}, {}, "Step review has no for_each"),
        ({"send@1": YES}, {}, "No exit reworks step send"),
        ({"review@0": YES}, {}, "iterations as in draft@1"),
        ({"review.undo": YES}, {}, "Step review has no undo"),
        ({"sned.0": YES}, {}, "Did you mean"),
        ({"send.undo": {"output": 1, "approved": True}}, {}, "unknown key"),
        ({}, {"undone": ["review"]}, "with an undo"),
        ({}, {"undone": [{"send": 1}]}, "with an undo"),
        ({}, {"undone": "send"}, "must be a list"),
    ],
)
def test_a_wrong_fixture_is_told_why(job, stubs, expect, said):
    assert said in job({"steps": stubs, "expect": expect}, exits=1)


def test_waits_take_no_time_and_a_tolerated_failure_leaves_the_run_to_succeed(job, offline):
    paid = {"kind": "wait", "event": "paid", "key": ref("item"), "max_wait": "1d", **EACH}
    steps = {
        "rest": {"kind": "wait", "duration": "30d", **EACH},
        "paid": paid | {"needs": ["rest"], "on_error": "tolerate"},
    }
    offline.define("job", steps, result=ref("steps.paid.output"))
    stubs = {"paid": {"output": 5}, "paid.1": {"error": "expired"}}
    job({"steps": stubs, "expect": {"steps": {"paid.1": "failed"}, "output": [5, None, 5]}})
    assert "steps: { paid: { output: … } }" in job({}, exits=1)
    assert "Remove its stub" in job({"steps": {"rest.0": {"output": 1}}}, exits=1)
    offline.define("job", steps, deadline_ms=60_000)
    assert 'got "timed_out"' in job({"steps": stubs}, exits=1)


def test_one_items_child_has_stubs_of_its_own(job, offline):
    offline.define("bill", {"ask": ASK, "sum": shell("cat", needs=["ask"])})
    offline.define("job", {"bill": {"kind": "workflow", "workflow": "bill", **EACH}})
    stubs = {
        "bill": {"steps": {"ask": YES}},
        "bill.1": {"steps": {"ask": YES, "sum": {"output": 0}}},
    }
    job({"steps": stubs, "expect": {"output": {"bill": [{"sum": n} for n in ("a", 0, "c")]}}})
    said = job({"steps": {"bill": stubs["bill"], "bill.1": {"steps": {}}}}, exits=1)
    assert "Add to the fixture: steps: { bill.1: { steps: { ask: " in said
