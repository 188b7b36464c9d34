import sys

import pytest

from tests.providers import calls, fails, hangs, says
from tests.steps.agent.driving import COUNT, DONE, together
from tests.steps.workbench import output_of
from tests.waiting import wait_until
from wfq.model.lanes import Lane
from wfq.steps.agent.loop import MOST_CALLS
from wfq.steps.budget import Budget

LOOK = calls("Glob", pattern="*")
WRONG = calls("submit_result", count="planted")


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
def test_an_agent_uses_a_tool_and_submits_its_result(agent, provider, protocol):
    agent.lane = provider.lane(protocol, usd_per_million_in=1.0, usd_per_million_out=10.0)
    (agent.workspace / "a.txt").write_text("planted words")
    outcome = agent.run(calls("Read", file_path="a.txt"), calls("submit_result", count=2))
    assert output_of(outcome) == {"count": 2}
    assert "planted words" in provider.requests[1].text
    assert outcome.usage == {
        "lane": "sol",
        "model": "small",
        "tokens_in": 200,
        "tokens_out": 40,
        "cost_usd": 0.0006,
    }
    log = ["Turn 1 of at most 20", "  Read", "Turn 2 of at most 20", "  submit_result"]
    assert outcome.stderr.splitlines() == log


def test_only_listed_tools_are_offered_or_run(agent, provider):
    agent.set(file_tools=("Read",))
    agent.bench.action("def execute(input, ctx): (ctx.workdir / 'a').touch()", "A_PAY")
    told = agent.results(calls("Write", file_path="a", content=""), calls("A_PAY"), calls("Bash"))
    assert all("no such tool. Use Read, submit_result" in each for each in told)
    assert (len(told), list(agent.workspace.iterdir())) == (3, [])
    offered = [each["function"] for each in provider.requests[0].body["tools"]]
    assert [each["name"] for each in offered] == ["Read", "submit_result"]
    assert offered[1]["parameters"] == COUNT


def test_bad_arguments_go_back_to_the_model(agent):
    told = agent.results(calls("Read", "{oops"), calls("Read", file_pat="a"), calls("Read", "[]"))
    assert "not JSON" in told[0]
    assert "file_path" in told[1]
    assert "must be an object" in told[2]


def test_a_result_need_not_be_an_object(agent):
    outcome = agent.run(calls("submit_result", value=None), output_schema={"type": "null"})
    assert output_of(outcome) is None


@pytest.mark.parametrize("slip", [WRONG, says("It is 1."), calls("submit_result", "{")])
def test_a_result_gets_one_repair(agent, provider, slip):
    assert output_of(agent.run(slip, LOOK, DONE)) == {"count": 1}
    outcome = agent.run(slip, WRONG, DONE)
    assert (outcome.status, outcome.permanent, len(provider.requests)) == ("failed", True, 5)
    assert "after a repair: output.count must be an integer" in outcome.error
    assert "planted" not in outcome.error
    assert outcome.usage["tokens_in"] == 200


def test_a_result_is_not_taken_beside_a_call_that_failed(agent):
    hasty = together(calls("submit_result", count=7), calls("Read", file_path="absent"))
    assert output_of(agent.run(hasty, WRONG, DONE)) == {"count": 1}
    assert "was not taken" in agent.told()[1]


def test_turns_are_capped_and_the_last_one_starts_no_tool(agent, provider):
    agent.set(max_turns=3)
    outcome = agent.run(LOOK, LOOK, calls("Write", file_path="late", content=""), DONE)
    assert outcome.error == "the agent had no result within its max_turns of 3"
    assert ["last turn" in each.text for each in provider.requests] == [False, False, True]
    assert not (agent.workspace / "late").exists()


def test_calls_in_one_turn_are_capped(agent):
    told = agent.results(*(calls("Write", file_path=str(n), content="") for n in range(40)))
    assert (len(told), len(list(agent.workspace.iterdir()))) == (40, MOST_CALLS)


def test_the_budget_is_asked_before_each_turn(agent, provider):
    class Small(Budget):
        spent = 0

        def refusal(self):
            return "the budget is spent" if self.spent > 1.5 else None

        def charge(self, cost_usd):
            self.spent += cost_usd

    agent.budget = Small()
    agent.lane = provider.lane(usd_per_million_in=10_000.0, usd_per_million_out=0.0)
    outcome = agent.run(LOOK, LOOK, DONE)
    assert (outcome.error, outcome.usage["cost_usd"]) == ("the budget is spent", 2)
    assert len(provider.requests) == 2


def test_a_rate_limit_before_any_work_is_a_timer(agent):
    outcome = agent.run(fails("rate_limit", 30), safe=True)
    assert (outcome.status, outcome.wait_ms >= 30_000) == ("deferred", True)


@pytest.mark.parametrize("safe", [True, False])
def test_a_rate_limit_in_mid_loop_repeats_no_effect(agent, safe):
    agent.give()
    assert output_of(agent.run(calls("A_NOTE"), fails("rate_limit", 0), DONE, safe=safe))
    outcome = agent.run(calls("A_NOTE"), fails("rate_limit", 3600), safe=safe)
    assert (outcome.status, outcome.permanent) == ("failed", True)
    assert outcome.error.startswith("after calling A_NOTE: ")
    assert "timeout_ms" in outcome.error
    assert len(agent.journal()) == 2


def test_a_long_rate_limit_after_mere_reading_is_a_timer(agent):
    outcome = agent.run(LOOK, fails("rate_limit", 120), safe=True)
    assert (outcome.status, outcome.usage["tokens_in"]) == ("deferred", 100)


# With the quarter that a wait may be stretched by, it is still well within the step's 600 s.
@pytest.mark.parametrize("stall", [hangs, lambda: fails("rate_limit", 200)])
def test_a_stop_ends_the_loop_and_keeps_its_usage(agent, provider, stall):
    running = agent.bench.threads.submit(agent.run, LOOK, stall())
    wait_until(lambda: len(provider.requests) == 2)
    agent.cancel.set()
    outcome = running.result(30)
    assert (outcome.status, outcome.usage["tokens_in"]) == ("dropped", 100)


def test_a_lane_s_program_names_its_tools_in_text(agent):
    (agent.workspace / "a.txt").write_text("planted words")
    program = """
import json, sys
call = {"tool": "Read", "arguments": {"file_path": "a.txt"}}
if 'Read returned: "planted words"' in (prompt := sys.stdin.read()):
    call = {"tool": "submit_result", "arguments": {"count": prompt.count("replace_all")}}
print("Certainly!", json.dumps(call))
"""
    agent.lane = Lane(command=(sys.executable, "-c", program))
    assert output_of(agent.run()) == {"count": 2}
