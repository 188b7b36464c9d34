import shutil

import pytest

from tests.by_hand import SUCCESS, claim_next, coordinate, join, settle, settled_until
from tests.fleet import shell, step_is
from tests.queues.mill import FAILURE
from tests.scheduler.test_idle_cost import commands
from tests.waiting import wait_until
from wfq import Refused
from wfq.definition.validate import validate
from wfq.ledger import attempts, members
from wfq.model.times import DAY

LIST = {"$ref": "input"}
REVIEW = {"kind": "human", "prompt": "Go on?"}


def follows(leader, script="echo '{}'", **fields):
    return shell(script, **{"needs": [leader], "same_worker_as": leader} | fields)


def do(fleet, coordinator, worker, queue="general", outcome=SUCCESS):
    """The instance that the worker took."""
    attempt, token = claim_next(fleet, worker, queue)
    attempts.report(fleet.store, attempt, token, outcome)
    settle(coordinator)
    return attempt.split(":")[1]


def test_only_the_leaders_worker_takes_each_item_and_its_queue_then_goes(fleet):
    steps = {"a": shell(for_each=LIST), "b": follows("a", for_each={"$ref": "steps.a.output"})}
    fleet.deploy("w", steps)
    run, one, two = fleet.client.enqueue("w", [1, 2]), join(fleet, "one"), join(fleet, "x@two")
    coordinator = coordinate(fleet)
    assert [do(fleet, coordinator, each) for each in (two, one)] == ["a.0", "a.1"]
    assert attempts.claim(fleet.store, f"{run.id}:b.0:1", "token", one) is None
    assert do(fleet, coordinator, one, "general@one") == "b.1"
    assert do(fleet, coordinator, two, "general@x@two") == "b.0"
    assert run.wait(0)["status"] == "succeeded"
    assert (fleet.keys("*@*"), list(attempts.queue_depths(fleet.store))) == ([], ["general"])


def test_followers_at_a_limit_cost_commands_in_proportion_to_their_workers(fragile_fleet):
    (fleet := fragile_fleet).configure("[limits.db]\nconcurrency = 1\n")
    each = {"for_each": LIST, "max_parallel": 100}
    fleet.deploy("w", {"a": shell(**each), "b": follows("a", limit="db", **each)})
    coordinator = coordinate(fleet)

    def cost(count):
        run = fleet.client.enqueue("w", [0] * count)
        workers = [join(fleet, f"w{number:02}") for number in range(count)]
        settle(coordinator)
        for worker in workers:
            do(fleet, coordinator, worker)
        held = claim_next(fleet, workers[0], "general@w00")
        sent = commands(fleet.store, lambda: attempts.report(fleet.store, *held, SUCCESS))
        run.stop()
        settle(coordinator)
        return sum(sent.values())

    assert cost(4) * 8 > cost(32)


def test_a_group_has_all_its_members_needs(fleet):
    steps = {
        "a": shell(),
        "b": follows("a", needs=["a", "mac.lan"]),
        "c": follows("a", max_wait="1h"),
        "apart": shell(),
        "d": follows("apart"),
    }
    plan = fleet.deploy("w", steps).plan
    assert {name: (step.queue, step.max_wait_ms) for name, step in plan.steps.items()} == {
        **dict.fromkeys("ab", ("mac.lan", DAY)),
        "c": ("mac.lan", 3_600_000),
        "apart": ("general", None),
        "d": ("general", DAY),
    }


def test_a_skipped_leader_is_passed_over_and_an_undo_may_follow_its_step(fleet):
    steps = {
        "a": shell(undo=shell(same_worker_as="a")),
        "b": follows("a", when={"ref": "input", "equals": 1}),
        "c": follows("b", needs=["a", "b"], join="any"),
    }
    fleet.deploy("w", steps)
    fleet.client.enqueue("w")
    coordinator, one = coordinate(fleet), join(fleet, "one")
    do(fleet, coordinator, one)
    assert do(fleet, coordinator, one, "general@one", FAILURE) == "c"
    assert do(fleet, coordinator, one, "general@one") == "a.undo"


def test_a_worker_that_is_gone_is_named_by_inspect_an_alert_and_the_failure(fleet):
    def pass_time(command, key, *arguments):
        fleet.store.call(command, fleet.store.key(key), *arguments)
        fleet.store.call("HSET", fleet.store.key("meta"), "back_at", 0, "pulse", fleet.store.now())

    fleet.deploy("w", {"a": shell(), "b": follows("a")})
    run, one = fleet.client.enqueue("w"), join(fleet, "one")
    coordinator = coordinate(fleet)
    do(fleet, coordinator, one)
    members.leave(fleet.store, one)
    join(fleet, "two")
    named = "a worker named one that takes general steps"
    assert run.inspect()["steps"]["b"]["waiting_for"] == named
    members.watch_workers(fleet.store)
    assert fleet.alerts() == []
    for _ in range(3):
        pass_time("HSET", "hints:general@one", "unserved_since", 0)
        members.watch_workers(fleet.store)
    [alert] = fleet.alerts()
    assert (alert["kind"], "--name one" in alert["message"]) == ("no_worker", True)
    pass_time("ZADD", *fleet.keys("timers:*"), 0, f"attempt:{run.id}:b:1")
    wait_until(settled_until(coordinator, run.has_ended))
    assert named in run.wait(0)["error"]
    assert named in fleet.alerts()[-1]["message"]
    settle(coordinator)
    assert fleet.keys("*@*") == []


@pytest.mark.parametrize("effect", ["none", "write"])
def test_a_retry_makes_the_files_again_or_asks(fleet, effect):
    steps = {
        "before": shell(),
        "a": shell(needs=["before"], side_effects=[effect]),
        "done": follows("a"),
        "b": follows("a"),
    }
    fleet.deploy("w", steps)
    run, one, two = fleet.client.enqueue("w"), join(fleet, "one"), join(fleet, "two")
    coordinator = coordinate(fleet)
    for queue in ("general", "general", "general@one"):
        do(fleet, coordinator, one, queue)
    assert do(fleet, coordinator, one, "general@one", FAILURE) == "b"
    if effect == "write":
        with pytest.raises(Refused, match=r"(?s)Step a: .*needs its files again.*--rerun a"):
            run.retry()
    again = run.retry(rerun=["a"] * (effect == "write"))
    assert do(fleet, settle(coordinator), two) == "a"
    assert do(fleet, coordinator, two, "general@two") == "b"
    assert again.wait(0)["status"] == "succeeded"


def test_a_retry_makes_again_only_the_items_whose_followers_are_to_run(fleet):
    fleet.deploy("w", {"a": shell(for_each=LIST), "b": follows("a", for_each=LIST)})
    run, one, coordinator = fleet.client.enqueue("w", [1, 2]), join(fleet, "one"), coordinate(fleet)
    for queue in ("general", "general", "general@one"):
        do(fleet, coordinator, one, queue)
    do(fleet, coordinator, one, "general@one", FAILURE)
    again = run.retry()
    settle(coordinator)
    assert [do(fleet, coordinator, one, q) for q in ("general", "general@one")] == ["a.1", "b.1"]
    assert again.wait(0)["status"] == "succeeded"


def test_a_retry_of_a_loop_that_may_go_round_again_makes_the_files_from_before_it(fleet):
    until = {"when": {"ref": "loop.iteration", "equals": 2}, "rework": "edit", "max_iterations": 3}
    fleet.deploy(
        "w", {"a": shell(), "edit": follows("a"), "judge": shell(needs=["edit"], exit=until)}
    )
    run, one, coordinator = fleet.client.enqueue("w"), join(fleet, "one"), coordinate(fleet)
    for queue in ("general", "general@one"):
        do(fleet, coordinator, one, queue)
    assert do(fleet, coordinator, one, outcome=FAILURE) == "judge@1"
    run.retry()
    settle(coordinator)
    assert [do(fleet, coordinator, one, q) for q in ("general", "general@one")] == ["a", "edit@1"]


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ({"b": follows("fetch", same_worker_as="fecth")}, "Did you mean fetch?"),
        ({"b": shell(same_worker_as="fetch")}, "Add fetch to the needs of b."),
        ({"b": shell(same_worker_as="b")}, "Name an earlier step."),
        ({"ask": REVIEW, "b": follows("ask")}, "ask is a human step"),
        ({"b": REVIEW | {"needs": ["fetch"], "same_worker_as": "fetch"}}, "b is a human step"),
        ({"a": shell(for_each=LIST), "b": follows("a")}, "Give b the same for_each"),
    ],
)
def test_a_leader_that_cannot_be_followed_does_not_validate(offline, steps, said):
    path = offline.define("w", {"fetch": shell(), **steps})
    [error] = validate(offline.home, path, offline.home.config()).issues
    assert said in error.message


def test_files_outlast_a_restart_of_their_worker_and_their_loss_is_not_passed_over(fleet):
    steps = {
        "make": shell('echo "$WFQ_WORKER" > "$WFQ_WORKDIR/by"; echo 0'),
        "review": REVIEW | {"needs": ["make"]},
        "use": follows("make", 'printf \'"%s"\' $(cat "$WFQ_WORKDIR/by")', needs=["review"]),
    }
    fleet.deploy("w", steps, concurrency_key={"$ref": "input"})
    first = fleet.serve("--name", "one")
    kept, lost = fleet.client.enqueue_many("w", ["kept", "lost"])
    for run in (kept, lost):
        wait_until(run.approvals)
    first.kill()
    first.wait()
    [folder] = (fleet.folder / "cache/runs").glob("*/one")
    shutil.rmtree(folder / lost.id)
    for run in (kept, lost):
        run.approve("review")
        wait_until(step_is(run, "use", "waiting"))
    fleet.start("worker", "--name", "one")
    assert kept.result(60) == {"use": "one"}
    assert "the files of step make are not on worker one" in lost.wait(60)["error"]
    assert lost.retry().result(60) == {"use": "one"}
