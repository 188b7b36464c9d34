import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.by_hand import coordinate, join, perform_next, settle, settled_until
from tests.queues.mill import FAILURE, Mill
from tests.queues.test_intake import producer, take
from tests.scheduler.test_idle_cost import commands
from tests.scheduler.timeline import Timeline
from tests.waiting import wait_until
from wfq import Refused
from wfq.client import dead_letters, webhooks
from wfq.client.starting import Request, Starter
from wfq.definition.bundling import build_bundle
from wfq.definition.validate import validate
from wfq.ledger import holds, intake, renames, runs
from wfq.ledger.bundles import Bundles
from wfq.ledger.renames import Rename
from wfq.model.webhooks import Webhook


def by(field, **more):
    return {"concurrency_key": {"$ref": f"input.{field}", **more}}


def live(fleet, *names):
    """The ids of the runs with a slot, and of those that wait."""
    active, queued = runs.live(fleet.store, names or ["w"], 10_000)
    return {run.id for run in active}, [run.id for run in queued]


def customers(fleet):
    inputs = [[runs.read(fleet.store, run).state.input["c"] for run in ids] for ids in live(fleet)]
    return "".join(sorted(inputs[0])), "".join(inputs[1])


def enqueue(fleet, keys, **how):
    return fleet.client.enqueue_many("w", [{"c": key} for key in keys], **how)


def leftovers(fleet):
    return [key for kind in ("key-[hle]*", "unkeyed:*", "rekeying") for key in fleet.keys(kind)]


@pytest.mark.parametrize("seed", range(2))
def test_each_key_has_its_slots_and_its_order_whatever_is_deployed_renamed_or_held(fleet, seed):
    """After each move, the runs with a slot are just those that the deployed rule allows."""
    chance, coordinator, names = random.Random(seed), coordinate(fleet), ["w"]
    field, limit, held, renaming = "a", 1, False, seed % 2
    inputs, active = {}, set()
    fleet.deploy("w", **by(field))

    def key(run):
        return inputs[run].get(field)

    def stop(run):
        fleet.client.get_run(run).stop()
        active.discard(run)
        del inputs[run]

    for _ in range(50):
        move = chance.random()
        if move < 0.5:
            value = {"a": chance.randrange(3), "b": chance.randrange(3)}
            inputs[fleet.client.enqueue(names[-1], value).id] = value
        elif move < 0.8 and inputs:
            stop(chance.choice([run for run in inputs if run in active or move < 0.6] or [*inputs]))
        elif move < 0.85:
            held = not held
            holds.hold(fleet.store, None, "", "ada") if held else holds.release(fleet.store, None)
        else:
            if renaming and move > 0.93:
                names.append(f"w{len(names)}")
                renames.apply(fleet.store, [Rename(*names[-2:], fleet.store.now())])
            else:
                field = chance.choice(["a", "b"] if renaming else ["a", "b", None])
                limit = chance.choice([1, 2])
            fleet.deploy(names[-1], max_concurrent_runs=limit, **(by(field) if field else {}))
        for run in inputs:
            if not held and sum(key(other) == key(run) for other in active) < limit:
                active.add(run)
        wait_until(settled_until(coordinator, lambda: live(fleet, *names)[0] == active), 5)
    for run in [*inputs]:
        stop(run)
    settle(settle(coordinator))
    assert leftovers(fleet) == []


@pytest.mark.parametrize(("before", "after"), [(2, 1), (1, 2)])
def test_runs_under_a_former_name_have_the_deployed_number_of_slots(fleet, before, after):
    fleet.deploy("w", max_concurrent_runs=before, **by("c"))
    first, *_ = enqueue(fleet, "aaaa")
    renames.apply(fleet.store, [Rename("w", "new", fleet.store.now())])
    fleet.deploy("new", max_concurrent_runs=after, **by("c"))
    coordinator = coordinate(fleet)
    first.stop()
    settle(coordinator)
    assert customers(fleet) == ("a" * after, "a" * (3 - after))


def test_queue_size_is_for_each_key_and_the_ceilings_for_all(fleet):
    fleet.configure("[ceilings]\nkeyed_runs = 2\nqueue_size = 3\n")
    fleet.deploy("w", queue_size=1, **by("c"))
    first, second, full, _, third, _, past_all = enqueue(fleet, "aaabcde")
    assert (full.reason, past_all.reason, customers(fleet)) == ("busy", "busy", ("ab", "acd"))
    assert "concurrency_key" in str(full)
    coordinator = coordinate(fleet)
    assert (
        f"number 1 in that key's line, max_concurrent_runs is 1, and run {first.id[:8]}"
        in (second.inspect()["waiting_for"])
    )
    assert "keyed_runs" in third.inspect()["waiting_for"]
    perform_next(fleet, coordinator)
    assert customers(fleet) == ("ab", "cd")
    perform_next(fleet, coordinator)
    assert customers(fleet) == ("ac", "d")


def test_an_input_without_the_key_is_refused_unless_it_has_a_default(fleet):
    fleet.deploy("w", **by("c"))
    with pytest.raises(Refused, match=r"concurrency_key of w reads: input\.c is missing") as no:
        fleet.client.enqueue("w", {})
    assert (no.value.reason, fleet.keys("run:*")) == ("input", [])
    fleet.deploy("w", **by("c", default=7))
    fleet.client.enqueue_many("w", [{}, {"c": 7.0}, {"c": "7"}, {"c": None}])
    assert list(map(len, live(fleet))) == [3, 1]


def test_a_keys_value_is_only_in_its_runs_input(fleet):
    fleet.deploy("w", **by("c"))
    enqueue(fleet, ["ada@example.com"] * 2 + ["bob"])
    store, stored = fleet.store, []
    for name in leftovers(fleet):
        read = ("HGETALL",) if "entries" in name else ("ZRANGE", 0, -1)
        stored += store.call(read[0], store.key(name), *read[1:])
    assert stored
    assert "ada@" not in repr([stored, fleet.keys()])


def test_the_cost_of_a_run_does_not_grow_with_another_keys_line(fleet):
    fleet.deploy("w", **by("c"))
    coordinator, costs = coordinate(fleet), []

    def start_and_stop():
        for run in enqueue(fleet, "bb"):
            run.stop()
        while coordinator.drain():
            pass

    for waiting in (5, 200):
        enqueue(fleet, "a" * waiting)
        settle(coordinator)
        costs.append(min(sum(commands(fleet.store, start_and_stop).values()) for _ in range(2)))
    assert costs[0] == costs[1]


def test_delayed_runs_join_their_keys_line_at_their_time_and_in_order(fleet):
    fleet.deploy("w", **by("c"))
    coordinator = coordinate(fleet)
    enqueue(fleet, "a", delay="1h")
    soon = enqueue(fleet, "bbbbb", start_at=datetime.now(UTC) + timedelta(milliseconds=50))
    [now] = enqueue(fleet, "a")
    for run in soon:
        wanted = {now.id, run.id}
        wait_until(settled_until(coordinator, lambda: live(fleet)[0] == wanted), 5)  # noqa: B023
        run.stop()


def test_a_paced_release_is_for_all_keys_and_lifts_queue_size(fleet):
    fleet.deploy("w", queue_size=0, **by("c"))
    holds.hold(fleet.store, "w", "", "ada")
    enqueue(fleet, "aabc")
    holds.release(fleet.store, "w", 3600)
    enqueue(fleet, "d")
    assert customers(fleet) == ("a", "abcd")
    holds.release(fleet.store, "w")
    assert customers(fleet) == ("abcd", "a")


def test_events_webhooks_and_links_count_by_key(fleet):
    fleet.deploy("up", max_concurrent_runs=3, result={"$ref": "input"})
    triggers = [{"type": "event", "name": "paid"}, {"type": "after", "workflow": "up"}]
    fleet.deploy("w", triggers=triggers, queue_size=0, **by("c"))
    fleet.client.enqueue_many("up", [{"c": "x"}, {"c": "x"}, {}])
    coordinator = coordinate(fleet)
    for _ in range(3):
        perform_next(fleet, coordinator)
    errors = [line["error"] for line in fleet.ledger() if line["status"] == "dropped"]
    assert ["no free slot" in errors[0], "concurrency_key" in errors[1]] == [True, True]

    emitted = [fleet.client.emit("paid", v).targets[0] for v in ({"c": "a"}, {"c": "a"}, {})]
    assert [target.status for target in emitted] == ["started", "dropped", "refused"]
    hooked = [
        webhooks.hand_over(fleet.store, Bundles(fleet.store), Webhook(), "paid", str(n), value)
        .takings[0]
        .verdict
        for n, value in enumerate(({"c": "a"}, {"c": "b"}, {}))
    ]
    assert (hooked, customers(fleet)) == (["busy", "accepted", "input"], ("abx", ""))


def test_a_busy_key_holds_up_neither_a_queue_nor_celery_producers(fleet):
    mill = Mill(fleet)
    mill.deploy(
        trigger={"batch_size": 1, "into": {"$ref": "payload.messages.0.body"}},
        queue_size=0,
        **by("c"),
    )
    mill.send(*({"c": key} for key in "aaab"), {})
    mill.turn()
    [letter], _ = dead_letters.page(fleet.store, "jobs", 9)
    assert (customers(fleet), "concurrency_key" in json.dumps(letter)) == (("ab", "aa"), True)
    with producer(fleet) as send:
        for value in ({"c": "b"}, {}, {"c": "c"}):
            send("w", value)
    take(fleet)
    [refusal] = intake.refusals(fleet.store)
    assert (customers(fleet), "concurrency_key" in refusal["error"]) == (("abc", "aab"), True)


def test_a_retry_and_another_version_wait_under_the_deployed_key(fleet):
    old = fleet.deploy("w")
    [failed], coordinator = enqueue(fleet, "a"), coordinate(fleet)
    perform_next(fleet, coordinator, outcome=FAILURE)
    fleet.deploy("w", **by("c"))
    enqueue(fleet, "a")
    again = failed.retry()
    Starter(fleet.store, Bundles(fleet.store)).start_pinned(old, Request({"c": "b"}))
    assert "the coordinator to sort" in again.inspect()["waiting_for"]
    settle(coordinator)
    assert customers(fleet) == ("ab", "a")


def test_a_file_that_is_not_deployed_has_its_own_key(fleet):
    config = fleet.home.config()
    bundle = build_bundle(validate(fleet.home, fleet.define("w", **by("c")), config), config)
    for key in "aab":
        Starter(fleet.store, Bundles(fleet.store)).start_pinned(bundle, Request({"c": key}))
    assert customers(fleet) == ("ab", "a")


class KeyedTimeline(Timeline):
    def name(self, occurrence_key):
        """Less what an `into` adds."""
        return super().name(occurrence_key.partition("Z")[0] + "Z" * ("Z" in occurrence_key))


@pytest.mark.parametrize(("busy", "skipped"), [("a", [(0, "still_running")]), ("b", [])])
def test_skip_if_running_looks_at_its_own_key(fleet, busy, skipped):
    line = KeyedTimeline(
        fleet, trigger={"overlap": "skip_if_running", "into": {"c": "a"}}, **by("c")
    )
    enqueue(fleet, busy)
    line.fire(0)
    assert (line.skipped(), 0 in line.running()) == (skipped, not skipped)


@pytest.mark.parametrize("keyed_at_first", [True, False])
def test_an_occurrence_keeps_its_turn_in_its_key_and_holds_up_no_other(fleet, keyed_at_first):
    line = KeyedTimeline(fleet, trigger={"into": {"c": "a"}}, **(by("c") if keyed_at_first else {}))
    fleet.client.enqueue("w", {"c": "a"}, key="before")
    line.fire(0)
    written = json.loads((fleet.home.root / "w.workflow.yaml").read_text())
    fleet.deploy("w", triggers=written["triggers"], **by("c"))
    join(fleet)
    line.settle()
    fleet.client.enqueue("w", {"c": "a"}, key="after")
    fleet.client.enqueue("w", {"c": "b"}, key="other")
    assert (line.running(), line.waiting()) == ({"before", "other"}, [0])
    line.finish()
    assert line.running() == {0, "other"}
    line.finish(3)
    assert (line.ended(), line.leftovers() + leftovers(fleet)) == (
        ["before", "other", 0, "after"],
        [],
    )


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"concurrency_key": "input.customer"}, "Write { $ref: input.customer }."),
        ({"concurrency_key": {"$ref": "trigger.type"}}, "can read only the input"),
        ({"concurrency_key": [{"$ref": 3}]}, "can read only the input"),
        (by("c") | {"triggers": [{"type": "interval", "minutes": 5}]}, "input.c is missing"),
    ],
)
def test_a_key_that_cannot_be_read_does_not_validate(offline, fields, said):
    verdict = validate(offline.home, offline.define("w", **fields), offline.home.config())
    [error] = verdict.issues
    assert said in error.message
