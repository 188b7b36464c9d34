"""A Runner that closes in the midst of a fan-out, a loop or an undo, and the next that goes on."""

import threading

import pytest

import wfq
from tests.conformance.test_conformance import ref
from tests.conformance.test_flow import EACH, asked, until
from tests.local.shop import PAY, REVIEW, Shop
from tests.waiting import wait_until
from wfq.local import family_text, parking
from wfq.local.driver import Driver


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setattr(parking, "_PERIOD_SECONDS", 0.02)
    return Shop(wfq.FileStore(tmp_path / "runs.jsonl"))


@pytest.fixture
def closing(monkeypatch):
    """Set once a Runner that closes has told its run to start nothing more."""
    told, leave = threading.Event(), Driver.leave
    monkeypatch.setattr(Driver, "leave", lambda driver: (leave(driver), told.set()))
    return told


def test_each_item_may_be_decided_in_another_runner(shop):
    steps = {"review": REVIEW | EACH | {"max_parallel": 2}, "pay": PAY | EACH}
    with shop.open(steps) as runner:
        asked(run := runner.start("order", [5, 6, 7]), "review.0", "review.1")
    with shop.open(steps) as runner:
        (run := runner.get_run(run.id)).approve("review.1", by="ada")
        assert run.inspect()["steps"]["review"]["item_counts"] == {"waiting": 2, "succeeded": 1}
    with shop.open(steps) as runner:
        run = runner.get_run(run.id)
        with pytest.raises(wfq.Refused, match="already approved by ada"):
            run.decline("review.1")
        run.approve("review.0")
        run.approve("review")
        assert run.result(60) == {"pay": ["paid"] * 3}
    assert sorted(shop.paid) == [5, 6, 7]


def test_a_loop_keeps_its_count_and_what_sent_it_back(shop):
    draft = {"uses": "A_ECHO", "with": ref("loop.previous.note") | {"default": "first"}}
    review = REVIEW | {"needs": ["draft"], "with": ref("steps.draft.output")}
    steps = {
        "draft": draft,
        "review": review | until("steps.review.output.approved", True, "draft"),
    }
    actions = {"A_ECHO": wfq.Action(lambda input, ctx: input, side_effects=["none"])}
    with shop.open(steps, actions=actions) as runner:
        asked(run := runner.start("order"), "review@1")
    for number, shown in enumerate(("first", "again 1", "again 2"), 1):
        with shop.open(steps, actions=actions) as runner:
            run = runner.get_run(run.id)
            [waiting] = wait_until(run.approvals)
            assert (waiting["step"], waiting["input"]) == (f"review@{number}", shown)
            run.decline("review", note=f"again {number}")
    with shop.open(steps, actions=actions) as runner:
        assert "3 iterations" in runner.get_run(run.id).wait(60)["error"]


@pytest.mark.parametrize("pause", ["do b", "undo b"])
def test_the_next_runner_does_the_rest_of_a_fan_out_or_its_undo(shop, closing, pause):
    done = []

    def work(input, ctx):
        done.append(" ".join(input))
        assert done[-1] != pause or closing.wait(60)

    each = {"uses": "A_WORK", "with": ["do", ref("item")], "max_parallel": 1, **EACH}
    steps = {
        "each": each | {"undo": {"uses": "A_WORK", "with": ["undo", ref("item")]}},
        "review": REVIEW | {"needs": ["each"], "max_wait": "1ms"},
    }
    actions = {"A_WORK": wfq.Action(work, side_effects=["write"])}
    with shop.open(steps, actions=actions) as runner:
        run = runner.start("order", ["a", "b", "c"])
        wait_until(lambda: pause in done)
    assert done[-1] == pause
    with shop.open(steps, actions=actions) as runner:
        report = runner.get_run(run.id).wait(60)
    assert done == ["do a", "do b", "do c", "undo c", "undo b", "undo a"]
    assert (report["status"], report["undo"], len(shop.lines())) == ("failed", "succeeded", 1)


def test_a_stored_fan_out_encodes_an_item_a_few_times_however_long_its_list(monkeypatch):
    encoded, dump = [], family_text._dump
    monkeypatch.setattr(family_text, "_dump", lambda value: encoded.append(value) or dump(value))
    steps = {
        "each": {"uses": "A_ONE", "max_parallel": 1, **EACH},
        "review": REVIEW | {"needs": ["each"]},
    }
    actions = {"A_ONE": wfq.Action(lambda input, ctx: 1, side_effects=["none"])}
    with Shop(wfq.MemoryStore()).open(steps, actions=actions) as runner:
        wait_until(runner.start("order", [0] * 50).approvals)
    assert sum("each.0" in value for value in encoded) == 2
