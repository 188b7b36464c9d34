import pytest

from tests.providers import fails, hangs, says
from tests.steps.workbench import output_of
from wfq.model.config import Config
from wfq.model.kinds.asking import Judgment
from wfq.model.lanes import Caller
from wfq.steps.models.conversation import Glance, Question
from wfq.steps.provisions import Provisions


@pytest.fixture
def judge(bench, provider, purse):
    def judge(mode="live", work=None, lane="sol", client=None, **fields):
        lanes = {"sol": provider.lane(), "openaiLow": provider.lane(model="low")}
        config = Config(lanes=lanes, callers={"triage": Caller(lane, 0.8, mode)})
        provisions = Provisions(lambda: config, budget=purse, judgment_client=client)
        work = work or Judgment("Is it {urgent}?", "triage", True)
        return bench.run(work, {"mail": "Fire!"}, provisions=provisions, **fields)

    return judge


@pytest.mark.parametrize(
    ("verdict", "said", "probability", "act"),
    [
        ("yes", 0.8, 0.8, True),
        ("yes", 0.79, 0.79, False),
        ("no", 0.1, 0.1, False),
        ("no", 0.9, 0.1, False),
    ],
)
def test_act_says_whether_the_threshold_was_reached(
    judge, provider, verdict, said, probability, act
):
    provider.queue(says({"verdict": verdict, "probability": said}))
    outcome = judge()
    glance = {"probability": probability, "verdict": verdict}
    assert output_of(outcome) == {"act": act, "fallback_used": False, "glance": glance}
    assert outcome.usage["lane"] == "sol"
    assert all(words in provider.requests[0].text for words in ("Is it {urgent}?", "Fire!"))


@pytest.mark.parametrize("verdicts", [("Yes", "No"), (True, False)])
def test_a_sure_no_is_not_acted_on_however_it_is_spelled(judge, provider, verdicts):
    provider.queue(says({"verdict": verdicts[1], "probability": 0.95}))
    assert output_of(judge(work=Judgment("?", "triage", verdicts=verdicts)))["act"] is False


@pytest.mark.parametrize(("fallback", "act"), [(True, True), (None, False), ("hold", "hold")])
def test_in_shadow_mode_act_is_the_fallback_and_the_answer_is_kept(judge, provider, fallback, act):
    provider.queue(says(glance := {"verdict": "yes", "probability": 0.9 if not act else 0.6}))
    output = output_of(judge("shadow", Judgment("?", "triage", fallback)))
    assert output == {"act": act, "fallback_used": True, "glance": glance}


def test_a_step_with_no_caller_is_live_on_the_lowest_lane(judge, provider):
    provider.queue(says({"verdict": "yes", "probability": 0.5}))
    outcome = judge(work=Judgment("?"))
    assert (output_of(outcome)["act"], outcome.usage["model"]) == (True, "low")


def test_an_answer_out_of_range_is_repaired(judge, provider):
    work = Judgment("?", "triage", verdicts=("spam", "ham"))
    provider.queue(*(says({"verdict": "spam", "probability": each}) for each in (90, 0.9)))
    assert output_of(judge(work=work))["glance"] == {"probability": 0.9, "verdict": "spam"}


@pytest.mark.parametrize(
    ("reply", "status"),
    [(fails("broken"), "failed"), (fails("rate_limit"), "deferred"), (hangs(), "timed_out")],
)
def test_a_failed_call_breaks_a_live_step_and_not_a_shadow(judge, provider, reply, status):
    provider.otherwise, timeout = reply, 0.1 if reply.held else 60
    assert judge(timeout=timeout).status == status
    outcome = judge("shadow", timeout=timeout)
    assert output_of(outcome) == {"act": True, "fallback_used": True}
    assert "The fallback stands" in outcome.stderr
    assert judge("shadow", timeout=timeout, output_schema={"required": ["glance"]}).status == status


def test_a_mistake_in_the_set_up_fails_even_a_shadow(judge):
    assert "[lanes.astra]" in judge("shadow", lane="astra").error
    assert "[callers.gone]" in judge("shadow", Judgment("?", "gone")).error


def test_a_hosts_client_stands_in_for_the_callers_lane(judge, provider, purse):
    asked = []

    def client(question):
        asked.append(question)
        return Glance(0.9, "urgent", usage={"cost_usd": 0.25})

    assert output_of(judge(client=client))["glance"] == {"probability": 0.9, "verdict": "urgent"}
    assert asked == [Question("Is it {urgent}?", {"mail": "Fire!"}, "triage")]
    assert (purse.charges, provider.requests) == ([0.25], [])
    assert output_of(judge(client=lambda _: 0.2))["glance"] == {"probability": 0.2, "verdict": "no"}
    for wrong in (90, "yes", True, float("nan")):
        assert "no probability" in judge(client=lambda _, wrong=wrong: wrong).error
