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
TOLERATED = {"on_error": "continue"}
DECLINED = "money effect is not approved: step ask was declined"
LANE = '[lanes.sol]\nurl = "http://127.0.0.1:9/v1"\nmodel = "none"\n'

# The steps, the answers that are given in turn, and the error that the run ends with.
PATHS = {
    "a decline": (CHILD, ["decline"], DECLINED),
    "a skipped question": ({"ask": ASK | NEVER, "pay": PAY}, [], None),
    "one of two skipped": (
        {"ask": ASK, "other": ASK | NEVER, "pay": PAY | {"needs": ["ask", "other"]}},
        ["approve"],
        None,
    ),
    "a tolerated expiry": (
        {"ask": ASK | TOLERATED | {"max_wait": "20ms"}, "pay": PAY},
        [],
        "max_wait",
    ),
    "a tolerated failure to ask": (
        {"ask": ASK | TOLERATED | {"with": {"$ref": "input.absent"}}, "pay": PAY},
        [],
        "Step ask failed",
    ),
    "a tolerated refusal": (
        {"ask": ASK, "pay": PAY | TOLERATED, "again": PAY},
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
