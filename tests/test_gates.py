"""From a definition to its end, on a fleet and in a Runner: no effect without an approval."""

import pytest

import wfq
from tests.children.kin import Kin, call
from tests.waiting import wait_until

ASK = {"kind": "human", "prompt": "Pay?"}
PAY = {"uses": "A_PAY", "needs": ["ask"]}  # Only its manifest says that it pays.
AGENT = {"kind": "agent", "lane": "sol", "prompt": "Pay.", "tools": ["A_PAY"], "needs": ["ask"]}
CHILD = {"ask": ASK, "pay": PAY}
NEVER = {"when": {"ref": "input", "equals": "never"}}
CONTINUES = {"on_error": "continue"}
TOLERATED = {"on_error": "tolerate"}
EXPIRES = ASK | TOLERATED | {"max_wait": "20ms"}
BOTH = PAY | {"needs": ["ask", "other"]}
FAILS = ASK | {"with": {"$ref": "input.absent"}}
NAP = {"kind": "wait", "duration": "1ms"}
DECLINED = "money effect is not approved: step ask was declined"
LANE = '[lanes.sol]\nurl = "http://127.0.0.1:9/v1"\nmodel = "none"\n'


def until(iteration, rework):
    when = {"ref": "loop.iteration", "gte": iteration}
    return {"exit": {"when": when, "rework": rework, "max_iterations": 3}}


# The steps, the answers that are given in turn, and the error that the run ends with.
PATHS = {
    "a decline": (CHILD, ["decline"], DECLINED),
    "a skipped question": ({"ask": ASK | NEVER, "pay": PAY}, [], None),
    "one of two skipped": (
        {"ask": ASK, "other": ASK | NEVER, "pay": BOTH},
        ["approve"],
        None,
    ),
    "an expiry": ({"ask": EXPIRES | CONTINUES, "pay": PAY}, [], "max_wait"),
    "a failure to ask": ({"ask": FAILS | CONTINUES, "pay": PAY}, [], "Step ask failed"),
    "a second try": (
        {"ask": ASK, "pay": PAY | CONTINUES, "again": PAY},
        ["decline"],
        DECLINED,
    ),
    "an agent's tool": ({"ask": ASK, "pay": AGENT | {"output": {}}}, ["decline"], DECLINED),
    "a decline in a child": (
        {"ask": ASK, "call": call("child", needs=["ask"], side_effects=["none"])},
        ["approve", "decline"],
        DECLINED,
    ),
    "a decline before a child": (
        {"ask": ASK, "call": call("child", needs=["ask"], side_effects=["money"])},
        ["decline"],
        DECLINED,
    ),
    "a list that a default emptied": (
        {
            "ask": ASK,
            "each": ASK | {"for_each": {"$ref": "input.list", "default": []}},
            "pay": PAY | {"needs": ["ask", "each"]},
        },
        ["approve"],
        "step each had no items to approve",
    ),
    "a default for a tolerated expiry": (
        {
            "ask": EXPIRES,
            "pay": PAY | {"with": {"$ref": "steps.ask.output", "default": {"approved": True}}},
        },
        [],
        "not approved: step ask failed",
    ),
    "a status that a decline has too": (
        {"ask": ASK, "pay": PAY | {"when": {"ref": "steps.ask.status", "equals": "succeeded"}}},
        ["decline"],
        DECLINED,
    ),
    "a wait that joins in a person's place": (
        {"ask": ASK | NEVER, "other": NAP, "pay": BOTH | {"join": "any"}},
        [],
        "nobody was asked",
    ),
    "an item that its when left out": (
        {"ask": ASK | {"for_each": [1, 2], "when": {"ref": "item", "gt": 1}}, "pay": PAY},
        ["approve"],
        "not approved for every item",
    ),
    "items after a decline": (
        {"ask": ASK, "pay": PAY | {"for_each": [{}], "join": "always"}},
        ["decline"],
        DECLINED,
    ),
    "a child for each item": (
        {"call": call("child", for_each=[1, 2], max_parallel=1, **CONTINUES)},
        ["decline", "decline"],
        DECLINED,
    ),
    "an approval of an earlier iteration": (
        {"ask": ASK | until(2, "ask"), "pay": PAY},
        ["approve", "decline"],
        DECLINED,
    ),
    "an approval that a tolerated cap ended": (
        {"ask": ASK | TOLERATED | until(9, "ask"), "pay": PAY},
        ["approve"] * 3,
        "not approved: step ask failed",
    ),
    "an outer loop's approval in an inner loop": (
        {
            "ask": ASK,
            "other": ASK | NEVER | {"needs": ["ask"]},
            "pay": BOTH | {"join": "any"} | until(1, "other"),
            "end": NAP | {"needs": ["pay"]} | until(1, "ask"),
        },
        ["approve"],
        "nobody was asked in this iteration",
    ),
}


@pytest.fixture(params=["fleet", "runner"])
def play(request, fleet):
    """Runs the steps to their end. Gives the report, and whether an effect was started."""
    paid = fleet.folder / "paid"
    code = f"def execute(input, ctx):\n    open({str(paid)!r}, 'w').close()\n"
    fleet.action("A_PAY", code, side_effects=["money"])
    fleet.write("wfq.toml", LANE)
    fleet.define("child", CHILD)

    def on_a_fleet(steps, answers):
        fleet.deploy("order", steps)
        kin = Kin(fleet)
        run = kin.start("order")
        for answer in answers:
            [asked] = run.approvals()
            getattr(fleet.client.get_run(asked["run_id"]), answer)(asked["step"])
            kin.settle()
        wait_until(lambda: not kin.work() and run.has_ended())
        return run.wait(0), bool(kin.begun)

    def in_a_runner(steps, answers):
        fleet.define("order", steps)
        with wfq.Runner(home=fleet.home.root, store=wfq.MemoryStore(), alert=print) as runner:
            run = runner.start("order")
            for answer in answers:
                [asked] = wait_until(run.approvals)
                getattr(run, answer)(asked["step"])
            return run.wait(60), paid.exists()

    return on_a_fleet if request.param == "fleet" else in_a_runner


@pytest.mark.parametrize(("steps", "answers", "error"), PATHS.values(), ids=PATHS)
def test_no_path_leads_to_an_effect_without_an_approval(play, steps, answers, error):
    report, started = play(steps, answers)
    assert not started
    assert error in report["error"] if error else report["success"]


def test_an_approval_in_the_child_does_lead_to_its_effect(play):
    report, started = play({"call": call("child")}, ["approve"])
    assert (report["error"], started) == (None, True)
