import random
from itertools import pairwise

from tests.by_hand import pop, settle
from tests.fleet import step_is
from tests.limits.hands import MAC, Hands
from wfq.ledger import attempts, limits
from wfq.model.outcome import Outcome

ONE = "[limits.db]\nconcurrency = 1\n"
TWO = "[limits.db]\nconcurrency = 2\n"
LAPSING = '[periods]\nattempt_lease = "500ms"\n'
QUICK = '[periods]\nservice_lease = "500ms"\nresend_after = "100ms"\n'


def test_places_are_shared_by_workflows_and_given_in_order(fleet):
    hands = Hands(fleet, TWO)
    runs = [hands.start(name, 2, limit="db") for name in "ab"]
    hands.start("free")
    assert [hands.take() for _ in hands.hinted()] == ["a0", "a1", "free0"]
    assert hands.hinted() == []
    assert runs[1].inspect()["steps"]["b0"]["waiting_for"] == "its turn at the limit db"
    assert runs[1].inspect()["status"] == "waiting"

    assert (hands.end("a1"), hands.end("a1"), hands.hinted()) == ("recorded", "stale", ["b0"])
    hands.end("a0", Outcome("failed", error="no"))
    assert [hands.perform(), hands.perform()] == ["b0", "b1"]
    assert (runs[1].wait(0)["success"], hands.leftovers()) == (True, [])


def test_a_repeated_claim_takes_one_place_and_a_waiter_cannot_be_claimed(fleet):
    hands = Hands(fleet, TWO)
    run = hands.start("a", 3, limit="db")
    worker, first = hands.workers["general"], pop(fleet)
    assert attempts.claim(fleet.store, f"{run.id}:a2:1", "early", worker) is None
    assert all(attempts.claim(fleet.store, first, "t", worker) for _ in range(2))
    assert (hands.take(), hands.hinted()) == ("a1", [])


def test_several_limits_are_taken_at_once_and_the_step_is_not_starved(fleet):
    hands = Hands(fleet, ONE + "[limits.api]\nconcurrency = 2\n")
    hands.start("db", limit="db")
    hands.take()
    hands.start("both", limit=["db", "api"])
    hands.start("reversed", limit=["api", "db"])
    hands.start("api", 2, limit="api")
    assert [hands.take() for _ in hands.hinted()] == ["api0"]
    hands.end("db0")
    assert [hands.perform() for _ in range(3)] == ["both0", "reversed0", "api1"]


def test_a_lapse_frees_a_place_but_an_unknown_step_keeps_its_own(fleet):
    hands = Hands(fleet, LAPSING + TWO)
    unsafe = hands.start("unsafe", limit="db", side_effects=["write"])
    hands.start("safe", limit="db")
    hands.start("next", limit="db")
    assert [hands.take(), hands.take()] == ["unsafe0", "safe0"]
    hands.until(lambda: hands.hinted() and step_is(unsafe, "unsafe0", "unknown")())
    fleet.configure(TWO)
    assert (hands.take(), hands.hinted()) == ("next0", [])
    hands.end("unsafe0")
    assert hands.hinted() == ["safe0"]


def test_a_step_that_is_cut_off_counts_until_its_report_or_for_a_lease(fleet):
    hands = Hands(fleet, ONE)
    runs = [hands.start(name, limit="db") for name in "abc"]
    hands.take()
    runs[0].stop()
    settle(hands.coordinator)
    assert (runs[0].has_ended(), hands.hinted()) == (True, [])
    hands.end("a0", Outcome("dropped"))
    assert hands.take() == "b0"

    fleet.configure(LAPSING + ONE)
    runs[1].stop()
    hands.until(hands.hinted)
    assert (hands.perform(), hands.leftovers()) == ("c0", [])


def test_a_sleeping_mac_holds_no_place_and_keeps_its_turn(fleet):
    hands = Hands(fleet, '[periods]\nresend_after = "1m"\n' + ONE)
    hands.start("mac", 6, limit="db", needs=[MAC])
    hands.start("server", 2, limit="db")
    assert (hands.hinted(MAC), hands.take()) == (["mac0"], "server0")
    assert attempts.queue_depths(fleet.store) == {"general": 0, MAC: 6}

    hands.wake_mac()
    assert (hands.take(MAC), hands.hinted(MAC)) == (None, [])
    hands.end("server0")
    assert (hands.hinted(MAC), hands.hinted()) == (["mac0"], [])
    assert [hands.perform(MAC) for _ in range(4)] == ["mac0", "mac1", "mac2", "mac3"]
    assert (hands.hinted(MAC), hands.hinted()) == ([], ["server1"])


def test_a_busy_worker_is_waited_for_only_a_moment(fleet):
    hands = Hands(fleet, QUICK + ONE)
    hands.wake_mac()
    hands.start("mac", limit="db", needs=[MAC])
    hands.start("server", limit="db")
    hands.until(hands.hinted)
    assert (hands.take(), hands.hinted(MAC)) == ("server0", ["mac0"])


def test_max_wait_counts_the_wait_for_a_limit_and_names_it(fleet):
    hands = Hands(fleet, QUICK + ONE)
    hands.start("a", limit="db")
    hands.take()
    run = hands.start("b", limit="db", max_wait="200ms")
    hands.until(run.has_ended)
    assert "200ms for its turn at the limit db" in run.wait()["steps"]["b0"]["error"]
    hands.end("a0")
    assert hands.leftovers() == []


def test_a_deploy_lowers_raises_and_removes_a_limit(fleet):
    hands = Hands(fleet, QUICK + TWO)
    hands.start("a", 4, limit="db")
    fleet.configure(QUICK + ONE)
    assert [hands.take(), hands.take(), hands.hinted()] == ["a0", None, []]
    fleet.configure(QUICK + TWO)
    hands.until(hands.hinted)
    assert hands.hinted() == ["a1"]
    fleet.configure(QUICK)
    hands.until(lambda: hands.hinted() == ["a1", "a2", "a3"])


def test_a_rate_spaces_the_starts_of_a_backlog(fleet):
    hands = Hands(fleet, '[limits.api]\nrate = "10/s"\n')
    runs = [hands.start(name, 2, limit="api", needs=[MAC]) for name in "ab"]
    hands.wake_mac()
    starts = []
    for _ in range(4):
        while not hands.hinted(MAC):
            limits.serve_rates(fleet.store)
        assert len(hands.hinted(MAC)) == 1
        attempt, _ = hands.tokens[hands.take(MAC)]
        starts.append(
            int(fleet.store.call("HGET", fleet.store.key("attempt", attempt), "claimed_at"))
        )
    assert min(after - before for before, after in pairwise(starts)) >= 100
    assert [run.inspect()["status"] for run in runs] == ["running"] * 2


def test_a_step_that_waits_for_a_slow_rate_holds_up_no_other_limit(fleet):
    hands = Hands(fleet, ONE + '[limits.search]\nrate = "1/h"\n')
    hands.start("both", 2, limit=["db", "search"])
    hands.perform()
    hands.start("db", limit="db")
    assert (hands.perform(), hands.hinted()) == ("db0", [])


def test_no_mix_of_claims_reports_and_stops_passes_a_limit_or_leaks(fleet):
    chance, most = random.Random(7), {"x": 1, "y": 2, "z": 3, "roomy": 99}
    hands = Hands(fleet, "".join(f"[limits.{n}]\nconcurrency = {most[n]}\n" for n in most))
    hands.wake_mac()
    cited = {name: chance.sample(list(most), chance.randint(1, 2)) for name in "abcdef"}
    runs = [
        hands.start(name, 6, limit=cited[name], needs=chance.choice([[], [MAC]])) for name in cited
    ]
    running, stopped = [], set()
    while not all(run.has_ended() for run in runs) or running:
        queues = [queue for queue in hands.workers if hands.hinted(queue)]
        assert queues or running, "nothing can move"
        if queues and (not running or chance.random() < 0.6):
            running += filter(None, [hands.take(chance.choice(queues))])
        else:
            hands.end(running.pop(chance.randrange(len(running))))
        if chance.random() < 0.05:
            stopped.add(run := chance.choice(runs))
            run.stop()
            settle(hands.coordinator)
        assert all(sum(name in cited[step[0]] for step in running) <= most[name] for name in most)
    assert stopped
    assert all(run.wait()["success"] for run in runs if run not in stopped)
    assert hands.leftovers() == []
