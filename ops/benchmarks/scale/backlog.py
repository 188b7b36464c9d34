"""A fleet whose queue is filled beforehand, and moves one round at a time.

Each run's first step waits for its round's file lock, so two such fleets can take turns.
"""

import fcntl

from ops.benchmarks.rig import Rig, chain
from ops.benchmarks.scale.costs import Cost, await_ends, check, cost_of, ended, enqueue
from wfq.model.config import Ceilings, Config

WORKFLOW = "backlog"
RUNS, STEPS = 400, 5  # in a round, and in a run

_AT_ONCE = 8  # runs, and slots, so that runs at the next gate leave a slot for each before them
_CONFIG = Config(ceilings=Ceilings(queue_size=1_000_000))
_ACTION = """
import fcntl

def execute(input, ctx):
    if "gate" in input:
        with open(input["gate"]) as gate:
            fcntl.flock(gate, fcntl.LOCK_SH)
    return {"n": input["n"] + 1}
"""


class Backlog:
    def __init__(self, rig: Rig, rounds: int, waiting: int) -> None:
        """At least `waiting` runs are behind those of every round. One round is made to warm up."""
        self._rig = rig
        rig.action("A_ADD_ONE", _ACTION)
        fields = {"max_concurrent_runs": _AT_ONCE, **chain({"uses": "A_ADD_ONE"}, STEPS)}
        rig.deploy({WORKFLOW: fields}, _CONFIG)
        rig.start("coordinator")
        rig.start("worker", f"--concurrency={_AT_ONCE}")
        self._rounds = []
        for number, count in enumerate([RUNS] * (rounds + 1) + [waiting + _AT_ONCE]):
            gate = rig.stack.enter_context((rig.folder / f"gate-{number}").open("w"))
            fcntl.flock(gate, fcntl.LOCK_EX)
            inputs = [{"n": n, "gate": gate.name} for n in range(count)]
            self._rounds.append((gate, enqueue(rig, WORKFLOW, inputs)))
        self.round()

    def round(self) -> Cost:
        gate, runs = self._rounds.pop(0)
        total = ended(self._rig) + RUNS
        with cost_of(self._rig, RUNS * STEPS) as cost:
            gate.close()
            await_ends(self._rig, total)
        check(self._rig, runs, STEPS)
        return cost
