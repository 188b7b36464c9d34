import queue
import threading
import time

from tests.waiting import wait_until
from wfq import Action, MemoryStore, Runner
from wfq.local.limiter import Limiter
from wfq.model.limits import Limit

EACH = {"uses": "A_NOTE", "for_each": {"$ref": "input"}, "limit": "db"}


def runner_of(offline, note):
    actions = {"A_NOTE": Action(note, side_effects=["none"])}
    return Runner(
        store=MemoryStore(), alert=lambda _: None, home=offline.home.root, actions=actions
    )


def test_runners_share_a_limit_and_their_runs_take_turns(offline):
    offline.write("wfq.toml", "[limits.db]\nconcurrency = 1")
    offline.define("w", {"each": EACH})
    offline.define("hasty", {"a": {"uses": "A_NOTE", "limit": "db", "max_wait": "100ms"}})
    started, go = queue.Queue(), threading.Event()

    def note(input, ctx):
        started.put(input)
        return go.wait(30)

    with runner_of(offline, note) as one, runner_of(offline, note) as other:
        wide = one.start("w", [0, 1, 2, 3])
        assert started.get(timeout=30) == 0
        small, hasty = other.start("w", ["small"]), other.start("hasty")
        assert "100ms for its turn at the limit db" in hasty.wait(30)["steps"]["a"]["error"]
        wait_until(lambda: small.inspect()["status"] != "queued")
        go.set()
        assert (wide.result(30), small.result(30)) == ({"each": [True] * 4}, {"each": [True]})
    assert list(started.queue) == [1, "small", 2, 3]


def test_a_stop_gives_up_the_turn_and_a_rate_spaces_starts(offline):
    offline.write("wfq.toml", '[limits.db]\nrate = "20/s"\n[limits.slow]\nrate = "1/h"')
    offline.define("w", {"each": EACH})
    offline.define("slow", {"a": {"uses": "A_NOTE", "limit": ["db", "slow"]}})
    with runner_of(offline, lambda input, ctx: time.monotonic()) as runner:
        runner.start("slow").result(30)
        second = runner.start("slow")
        words = "its turn at the limits db and slow"
        wait_until(lambda: second.inspect()["steps"]["a"]["waiting_for"] == words)
        began = time.monotonic()
        assert max(runner.start("w", [0, 1, 2, 3]).result(30)["each"]) - began >= 0.15
        second.stop()
        assert second.wait(30)["status"] == "stopped"


def test_several_limits_are_taken_at_once_and_the_step_is_not_starved():
    limiter, granted = Limiter({"db": Limit(1), "api": Limit(2)}), []
    asked = {"db": ["db"], "both": ["api", "db"], "api0": ["api"], "api1": ["api"]}
    for attempt, names in [*asked.items()] * 2:
        limiter.ask(attempt, names, lambda attempt=attempt: granted.append(attempt))
    assert granted == ["db", "api0"]
    limiter.give_back(["db", "db"])
    assert granted[2:] == ["both"]
