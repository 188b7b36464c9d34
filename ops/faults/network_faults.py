"""Faults of a machine's link to Redis, and of the hints that bring a slot its attempts."""

import contextlib
import json
import time
from collections.abc import Callable
from functools import partial

from ops.faults.blows import LONG, SHORT, Blow, kind
from wfq.ledger import attempts
from wfq.model.errors import FleetUnavailable

# For longer than a real slot does, so that this seat is the first to be handed an attempt.
_SIT = """
for _, idle in ipairs(KEYS) do
  redis.call('ZADD', idle, redis.call('TIME')[1] * 1000 + 2000, ARGV[1])
  redis.call('PEXPIRE', idle, 2000)
end
"""


@kind("cut-link", 1.5)
def cut_link(blow: Blow) -> None:
    with blow.machine() as machine, blow.recorded("silences", machine.name):
        machine.link.refusing = True
        machine.link.reset()
        blow.wait(blow.seconds(blow.chance.choice([SHORT, LONG])))
        machine.link.refusing = False


@kind("slow-link")
def slow_link(blow: Blow) -> None:
    with blow.machine() as machine, blow.recorded("delays", machine.name):
        machine.link.delay = blow.seconds((0.005, 0.03))
        blow.wait(blow.seconds(LONG))
        machine.link.delay = 0


@kind("stall-link")
def stall_link(blow: Blow) -> None:
    """Often past wfq's timeout of 5 s, so that a request arrives along with its own repeat."""
    with blow.machine() as machine, blow.recorded("silences", machine.name):
        seconds = blow.seconds(LONG)
        machine.link.stalled_until = time.monotonic() + seconds
        blow.wait(seconds)


@kind("half-open-link")
def half_open_link(blow: Blow) -> None:
    """All of a machine's connections, as on a change of network, or some, as a firewall may."""
    with blow.machine() as machine, blow.recorded("silences", machine.name) as fault:
        machine.link.deaden(fault.silences, blow.chance.choice([1, 0.4]), blow.chance.random())


@kind("lose-replies", 2)
def lose_replies(blow: Blow) -> None:
    """Redis runs a script, and the connection closes in place of its reply."""
    lost: list[bool] = []

    def loses() -> bool:
        lost.append(len(lost) < 2 or blow.chance.random() < 0.5)
        return lost[-1]

    with blow.machine() as machine, blow.recorded("silences", machine.name) as fault:
        machine.link.loses_reply = loses
        blow.wait(blow.seconds(SHORT))
        machine.link.loses_reply = lambda: False
    if not lost:
        blow.evidence.faults.remove(fault)


def handle_hints(take: Callable[[int, list[str], Blow], bool], copies: int, blow: Blow) -> None:
    """Take hints as a worker would, and put back that many of each."""
    handled, wanted = 0, blow.chance.randint(10, 40)
    with blow.recorded("none", "hints") as fault:
        while handled < wanted and time.time() < fault.began + blow.evidence.lease:
            blow.wait(0.01)
            with contextlib.suppress(FleetUnavailable):
                depths = attempts.queue_depths(blow.rig.store)
                served = [name for name in depths if name != "worker.nobody"]
                blow.chance.shuffle(served)
                handled += take(copies, served, blow)
    if not handled:
        blow.evidence.faults.remove(fault)


def _take_message(copies: int, queues: list[str], blow: Blow) -> bool:
    store = blow.rig.store
    if popped := store.call("BRPOP", *(store.key("queue", each) for each in queues), 0.2):
        queue, hint = popped
        if copies:
            store.call("RPUSH", queue, *[hint] * copies)
        blow.evidence.hints.append(hint.decode())
    return bool(popped)


def _take_handoff(copies: int, queues: list[str], blow: Blow) -> bool:
    """An attempt that is handed to an idle slot is in no queue, so this sits among the slots."""
    store, seat = blow.rig.store, f"chaos:{blow.chance.random()}"
    store.call("EVAL", _SIT, len(queues), *(store.key("idle", each) for each in queues), seat)
    rung = store.call("BLPOP", store.key("bell", seat), 0.2)
    if rung:
        store.call("DEL", rung[0])
    # wfq passes on whatever a seat that it clears was handed.
    others = [f"{seat}:{number}" for number in range(copies if rung else 0)]
    store.call_each(("RPUSH", store.key("bell", other), rung[1]) for other in others)
    store.run("clear_seats", json.dumps(queues), seat, *others)
    return bool(rung)


kind("drop-hints", 1.5)(partial(handle_hints, _take_message, 0))
kind("double-hints", 1.5)(partial(handle_hints, _take_message, 2))
kind("drop-handoffs")(partial(handle_hints, _take_handoff, 0))
kind("double-handoffs")(partial(handle_hints, _take_handoff, 2))
