"""How many step results a coordinator takes in for its CPU, and how two divide them.

That includes starting and ending each run, and copying its line.
"""

import statistics
import sys
from pathlib import Path

from ops.benchmarks.rig import ADD_ONE, Rig, chain, cpu_seconds, rigged
from ops.benchmarks.scale.costs import await_ends, check, ended, enqueue
from ops.benchmarks.scale.rows import Row, Sizes, Tables, verdict
from wfq.ledger import members
from wfq.ledger.deployments import PARTITIONS

LEAST = 3000  # results for a second of CPU
LEAST_SHARE = 0.35

_STEPS, _RUNS, _FEEDERS = 10, 640, 4
_WORKFLOWS = [f"flow-{number}" for number in range(64)]
_ROOT = Path(__file__).parents[3]


def one(sizes: Sizes) -> Tables:
    rows: list[Row] = []
    with rigged() as rig:
        _set_up(rig, 1)
        for count in (1, len(_WORKFLOWS)):
            spent = statistics.median(_round(rig, count)[0] for _ in range(sizes.rounds))
            rate = _RUNS * _STEPS / spent
            rows.append((str(count), f"{rate:,.0f}", verdict(rate >= LEAST, f"at least {LEAST:,}")))
    yield (f"WORKFLOWS OF {_STEPS} STEPS", "RESULTS FOR A SECOND OF CPU", ""), rows


def two(sizes: Sizes) -> Tables:
    with rigged() as rig:
        _set_up(rig, 2)
        rounds = [_round(rig, len(_WORKFLOWS)) for _ in range(sizes.rounds)]
    spent = list(map(sum, zip(*rounds, strict=True)))
    rows: list[Row] = []
    for name, seconds in zip(("First", "Second"), spent, strict=True):
        share = seconds / sum(spent)
        judged = verdict(share >= LEAST_SHARE, f"at least {LEAST_SHARE:.0%}")
        rows.append((name, f"{share:.0%}", "", judged))
    rows.append(("Both", "", f"{sizes.rounds * _RUNS * _STEPS / sum(spent):,.0f}", ""))
    heading = (f"COORDINATOR OF {len(_WORKFLOWS)} WORKFLOWS", "SHARE OF CPU")
    yield (*heading, "RESULTS FOR A SECOND OF CPU", ""), rows


def _set_up(rig: Rig, coordinators: int) -> None:
    def evenly_held() -> bool:
        holders = members.lease_holders(rig.store)[1]
        return all(each and holders.count(each) == PARTITIONS // coordinators for each in holders)

    rig.action("A_ADD_ONE", ADD_ONE)
    fields = {"max_concurrent_runs": _RUNS, **chain({"uses": "A_ADD_ONE"}, _STEPS)}
    rig.deploy(dict.fromkeys(_WORKFLOWS, fields))
    for _ in range(coordinators):
        rig.start("coordinator")
    for _ in range(_FEEDERS):
        argv = [sys.executable, "-m", "ops.benchmarks.scale.synthetic"]
        rig.spawn("synthetic worker", argv, {"WFQ_REDIS_URL": rig.url, "PYTHONPATH": str(_ROOT)})
    rig.until("the partitions to be shared", evenly_held)
    _round(rig, len(_WORKFLOWS))  # to warm up


def _round(rig: Rig, workflows: int) -> list[float]:
    """Each coordinator's seconds of CPU."""
    total, before = ended(rig) + _RUNS, list(map(cpu_seconds, rig.services))
    inputs = [{"n": n} for n in range(_RUNS // workflows)]
    groups = [enqueue(rig, name, inputs) for name in _WORKFLOWS[:workflows]]
    await_ends(rig, total)
    spent = [cpu_seconds(part) - old for part, old in zip(rig.services, before, strict=True)]
    for runs in groups:
        check(rig, runs, _STEPS)
    return spent
