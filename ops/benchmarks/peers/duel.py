"""Times wfq beside one peer.

They take turns, round by round, so that a change in the machine's load falls on both. The side
that is not being timed is frozen, so its polling takes no CPU from the other.
"""

import statistics
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ops.benchmarks.peers.programs.trials import Trial
from ops.benchmarks.peers.roster import Peer
from ops.benchmarks.peers.side import Side
from ops.benchmarks.peers.wfq_side import start_wfq
from ops.benchmarks.peers.workloads import LENGTHS, ONE_STEP, WORKLOADS, milliseconds, p50, p99
from ops.benchmarks.rig import cpu_seconds, rigged
from wfq.local.parts import Part

_GLANCE_SECONDS = 0.2
_MOST_GLANCES = 50
_RESTING_CORES = 0.5  # DBOS's polling alone takes a good part of this.


class Comparison(NamedTuple):
    title: str
    ours: str
    theirs: str
    speed: float  # wfq's over the peer's
    by_round: tuple[float, ...] = ()
    target: float | None = None

    @property
    def missed(self) -> bool:
        return self.target is not None and self.speed < self.target


def duel(peer: Peer, args: Namespace) -> Iterator[Comparison]:
    with rigged(peer.fsync) as rig:
        wfq, other = start_wfq(rig, LENGTHS), peer.start(rig, args)
        for side in (wfq, other):
            side.time(WORKLOADS["fan-out"].brief)  # which starts the processes of a pool
        for name in filter(WORKLOADS.__contains__, args.workloads):
            workload = WORKLOADS[name]
            trial = workload.brief if args.brief else workload.trial
            for side in (wfq, other):
                side.time(workload.brief._replace(repeats=1))
            ours, theirs = [], []
            for _ in range(args.rounds or peer.rounds):
                ours.append(_turn(wfq, other, trial))
                theirs.append(_turn(other, wfq, trial))
            yield from compare(name, trial, ours, theirs, peer.targets.get(name))


def _turn(side: Side, other: Side, trial: Trial) -> list[float]:
    with other.frozen():
        # What is left of the last turn, and what fell due while it was frozen, is not this one's.
        _rest([*side.parts, *(store for store in other.stores if store not in side.stores)])
        side.time(ONE_STEP._replace(repeats=2))
        return side.time(trial)


def _rest(parts: Sequence[Part]) -> None:
    for _ in range(_MOST_GLANCES):
        before = cpu_seconds(*parts)
        time.sleep(_GLANCE_SECONDS)
        if cpu_seconds(*parts) - before < _RESTING_CORES * _GLANCE_SECONDS:
            return


def compare(
    name: str,
    trial: Trial,
    ours: list[list[float]],
    theirs: list[list[float]],
    target: float | None,
) -> Iterator[Comparison]:
    workload = WORKLOADS[name]
    title = workload.title.format(trial)
    speeds = tuple(p50([peer]) / p50([own]) for own, peer in zip(ours, theirs, strict=True))
    own, peer = (workload.figure(trial, p50(rounds)) for rounds in (ours, theirs))
    middle = f"{title}, p50" if workload.tail else title
    yield Comparison(middle, own, peer, statistics.median(speeds), speeds, target)
    if workload.tail:
        tails = [p99([each for times in rounds for each in times]) for rounds in (ours, theirs)]
        title += f", p99 of {sum(map(len, ours))}"
        yield Comparison(title, *map(milliseconds, tails), tails[1] / tails[0])
