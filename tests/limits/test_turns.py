from tests.by_hand import pop, settle
from tests.fleet import shell
from tests.limits.hands import Hands
from wfq.ledger import attempts, backlog, server_facts


def test_a_small_run_waits_behind_only_a_few_steps_of_a_wide_one(fleet):
    hands = Hands(fleet)
    hands.start("wide", 12)
    hands.start("small")
    assert attempts.queue_depths(fleet.store) == {"general": 13}
    assert [queue.depth for queue in backlog.read(fleet.store).queues] == [13]
    order = [hands.take() for _ in range(13)]  # None has ended, so an idle fleet ramps up.
    assert order.index("small0") == 4
    assert order[:4] + order[5:] == [f"wide{number}" for number in range(12)]
    assert hands.leftovers() == []


def test_runs_take_turns_at_a_limit(fleet):
    hands = Hands(fleet, "[limits.db]\nconcurrency = 1\n")
    hands.start("wide", 12, limit="db")
    hands.start("small", limit="db")
    assert [hands.perform() for _ in range(6)][3:] == ["wide3", "small0", "wide4"]


def test_a_run_and_its_children_take_one_turn(fleet):
    hands = Hands(fleet)
    fleet.deploy("child")
    call = {"kind": "workflow", "workflow": "child"}
    fleet.deploy("parent", {f"call{number}": call for number in range(6)}, concurrency=6)
    fleet.client.enqueue("parent")
    settle(hands.coordinator)
    hands.start("small")
    assert hands.hinted() == ["only"] * 4 + ["small0"]


def test_a_stop_takes_back_a_whole_crowd(fleet):
    hands = Hands(fleet, "[limits.db]\nconcurrency = 2\n")
    runs = [hands.start("free", 12), hands.start("limited", 12, limit="db")]
    hands.start("other", limit="db")
    for run in runs:
        run.stop()
    settle(hands.coordinator)
    assert [run.wait(0)["status"] for run in runs] == ["stopped"] * 2
    assert (hands.perform(), hands.leftovers()) == ("other0", [])


def test_only_the_hints_that_were_sent_are_sent_again(fleet):
    hands = Hands(fleet, '[periods]\nresend_after = "100ms"\n[limits.db]\nconcurrency = 1\n')
    hands.start("free", 8)
    hands.start("limited", 8, limit="db")
    lost = hands.hinted()
    for _ in lost:
        pop(fleet)
    hands.until(hands.hinted)
    assert hands.hinted() == lost == ["free0", "free1", "free2", "free3", "limited0"]


def test_a_fan_out_costs_redis_commands_in_proportion_to_start_and_to_stop(fragile_fleet):
    hands = Hands(fleet := fragile_fleet, "[limits.db]\nconcurrency = 2\n")
    each = {"for_each": {"$ref": "input"}, "max_parallel": 1000}
    fleet.deploy("w", {"free": shell(**each), "held": shell(limit="db", **each)}, concurrency=2)

    def commands():
        return int(server_facts.info(fleet.store, "stats")["total_commands_processed"])

    def cost(items):
        before, run = commands(), fleet.client.enqueue("w", [0] * items)
        settle(hands.coordinator)
        assert attempts.queue_depths(fleet.store) == {"general": items + 2}
        run.stop()
        settle(hands.coordinator)
        assert (run.has_ended(), hands.leftovers()) == (True, [])
        return commands() - before

    assert cost(200) < 11 * cost(20)
