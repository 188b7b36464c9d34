import json

import pytest

from tests.by_hand import claim_next, join, settle
from tests.fleet import shell
from tests.queues.mill import FAILURE
from tests.waiting import wait_until
from wfq.client import dead_letters, retrying
from wfq.engine.decisions import Decisions
from wfq.engine.queues import feeder
from wfq.engine.queues.judging import backoff
from wfq.ledger import admission, deployments
from wfq.ledger.bundles import Bundles
from wfq.model.errors import Refused, UnknownLetter

WRITES = {"side_effects": ["write"]}
WRITE_THEN_READ = {"a": shell(**WRITES), "b": shell(needs=["a"])}


def retry(mill, run):
    prepared = retrying.prepare(mill.store, Bundles(mill.store), run.id, Decisions(), latest=False)
    return retrying.start(mill.store, prepared, despite_pause=True)


def key_of(mill, run, step="only"):
    job = mill.store.call("HGET", mill.store.key("attempt", run.id, step, 1), "job")
    return json.loads(job)["idempotency_key"]


def test_a_failing_batch_keeps_its_messages_and_keys_until_it_dies_and_after(mill):
    mill.deploy(steps={"only": shell(**WRITES, idempotent=True)})
    mill.send(1, 2)
    seen = []
    for _ in range(2):
        run = mill.next_run()
        seen.append((run.input, key_of(mill, run)))
        mill.perform(FAILURE)
    [letter] = mill.letters()
    assert (letter["reason"], letter["run_id"], letter["deliveries"]) == ("failing", run.id, 2)
    assert mill.fleet.alerts()[-1]["kind"] == "dead_letter"

    dead_letters.resend(mill.store, "jobs", letter["id"])
    mill.fail()
    run = mill.next_run()
    assert seen == [(run.input, key_of(mill, run))] * 2
    mill.perform()
    assert (mill.depths(), mill.fleet.keys("batch*")) == ((0, 0, 0, 0), [])


def test_a_batch_whose_step_was_undone_waits_for_a_person_and_then_has_new_keys(mill):
    mill.deploy(steps={"a": shell(undo=shell()), "b": shell(needs=["a"])})
    mill.send(1)
    first_key = key_of(mill, mill.next_run(), "a")
    for outcome in ((), (FAILURE,), ()):
        mill.perform(*outcome)
    [letter] = mill.letters()
    assert (letter["reason"], "step a has been undone" in letter["detail"]) == ("unsafe", True)
    dead_letters.resend(mill.store, "jobs", letter["id"])
    assert key_of(mill, mill.next_run(), "a") != first_key


def test_later_messages_pass_a_batch_that_backs_off(mill):
    mill.configure("1h")
    mill.deploy()
    mill.send(1)
    mill.fail()
    mill.send(2)
    mill.turn()
    assert (mill.bodies(), mill.depths()) == ([[2]], (0, 1, 1, 0))
    assert [backoff(30_000, n) for n in (1, 2, 3, 999)] == [30_000, 60_000, 120_000, 3_600_000]


def test_an_unsafe_step_that_never_started_is_no_obstacle(mill):
    mill.deploy(steps={"a": shell(), "b": shell(needs=["a"], **WRITES)})
    mill.send(1)
    first = mill.fail()
    second = mill.next_run()
    assert retry(mill, first) == (second.id, True)


def test_an_unknown_outcome_is_not_delivered_again(mill):
    mill.deploy(steps={"a": shell(**WRITES, timeout_ms=100)})
    mill.fleet.periods(attempt_lease="500ms")
    mill.send(1)
    mill.next_run()
    claim_next(mill.fleet, join(mill.fleet))
    [letter] = wait_until(mill.letters)
    assert "step a has an unknown outcome" in letter["detail"]


def test_a_retry_takes_over_the_letter_of_a_run_whose_unsafe_step_is_done(mill):
    mill.deploy(steps=WRITE_THEN_READ)
    mill.send(1)
    run = mill.next_run()
    mill.perform()
    mill.perform(FAILURE)
    [letter] = mill.letters()
    assert (letter["reason"], "step a has started" in letter["detail"]) == ("unsafe", True)
    assert dead_letters.resend_all(mill.store, "jobs") == ([], [letter["id"]])

    retry(mill, run)
    assert mill.depths() == (0, 1, 0, 0)
    with pytest.raises(UnknownLetter):
        dead_letters.resend(mill.store, "jobs", letter["id"])
    run = mill.fail()
    assert [each["run_id"] for each in mill.letters()] == [run.id]
    retry(mill, run)
    settle(mill.coordinator)
    mill.perform()
    assert (mill.depths(), mill.fleet.keys("batch*")) == ((0, 0, 0, 0), [])


def test_a_retry_before_the_redelivery_takes_its_place(mill):
    mill.deploy(max_concurrent_runs=2)
    mill.send(1)
    continuation, _ = retry(mill, mill.fail())
    assert (mill.next_run().id, mill.depths()) == (continuation, (0, 1, 0, 0))


def test_a_stopped_batch_can_be_sent_singly_and_then_not_retried(mill):
    mill.deploy(max_concurrent_runs=3)
    mill.send(1, 2, 3)
    run = mill.next_run()
    admission.request_stop(mill.store, run.id)
    settle(mill.coordinator)
    [letter] = mill.letters()
    assert letter["reason"] == "stopped"
    dead_letters.resend(mill.store, "jobs", letter["id"], singly=True)
    with pytest.raises(Refused, match="one by one"):
        retry(mill, run)
    mill.turn()
    assert mill.bodies() == [[1], [2], [3]]


def test_a_batch_that_called_a_child_can_call_it_again_when_resent(mill):
    mill.fleet.deploy("child")
    mill.deploy(steps={"call": {"kind": "workflow", "workflow": "child"}})
    mill.send(1)
    mill.fail()
    [letter] = mill.letters()
    assert "has started a child run" in letter["detail"]
    dead_letters.resend(mill.store, "jobs", letter["id"])
    mill.turn()
    mill.perform()
    assert mill.depths() == (0, 0, 0, 0)


def test_a_batch_goes_to_its_workflows_heir_with_its_keys(mill):
    mill.deploy()
    mill.send(1)
    key = key_of(mill, mill.next_run())
    deployments.deploy(mill.store, [], remove=["w"])
    mill.perform(FAILURE)
    mill.deploy("v")
    assert key_of(mill, mill.next_run("v")) == key


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ({}, {"trigger": {"batch_size": 1}}, "batch_size"),
        ({"data_class": "confidential"}, {}, "it is confidential"),
    ],
)
def test_a_batch_that_no_longer_fits_dies_whole(mill, before, after, said):
    mill.deploy(**before)
    mill.send(1, 2)
    mill.fail()
    mill.deploy(**after)
    [letter] = wait_until(mill.letters)
    assert (letter["reason"], letter["size"], said in letter["detail"]) == ("misfit", 2, True)


def test_a_confidential_letter_is_hidden_and_outlasts_its_runs_values(mill):
    mill.deploy(data_class="confidential")
    mill.send("hunter2")
    mill.fail()
    run = mill.fail()
    [letter] = mill.letters()
    assert dead_letters.read(mill.store, "jobs", letter["id"]) == (letter, None)
    keys = [mill.store.key(kind, letter["id"]) for kind in ("batch-messages", "batch")]
    keys += [mill.store.key("dead-letters", "jobs"), mill.store.key("run", run.id)]
    assert [round(mill.store.call("TTL", key) / 3600) for key in keys] == [720, 720, 720, 0]
    mill.store.call("DEL", keys[-1])
    dead_letters.resend(mill.store, "jobs", letter["id"])
    assert mill.next_run().input == run.input


def test_a_paused_listeners_batch_holds_up_no_other_listeners(mill):
    mill.deploy()
    mill.send(1)
    mill.fail()
    deployments.set_paused(mill.store, "w", True)
    mill.deploy("v")
    mill.send(2)
    first = mill.next_run("v")
    mill.perform(FAILURE)
    assert (mill.next_run("v").input, mill.bodies("v")) == (first.input, [[2]])
    assert mill.depths() == (0, 1, 1, 0)


def test_a_batch_of_which_no_news_comes_is_found_on_the_next_round(mill, monkeypatch):
    mill.deploy()
    mill.send(1)
    mill.fail()
    mill.store.call("DEL", mill.store.key("queue-news"))
    mill.turn()
    assert mill.depths() == (0, 0, 1, 0)
    monkeypatch.setattr(feeder, "_ROUND_SECONDS", 0)
    mill.next_run()
