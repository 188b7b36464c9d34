"""What is timed on both sides, and how its times become a figure."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from ops.benchmarks.peers.programs.trials import Trial

ONE_STEP = Trial("chain", 1)


class Workload(NamedTuple):
    title: str  # a template for its trial
    trial: Trial  # one round of it
    brief: Trial  # for `--brief`, and to warm up
    unit: str = "ms"
    tail: bool = False  # whether it has a p99

    def figure(self, trial: Trial, seconds: float) -> str:
        if self.unit == "steps/s":
            return f"{significant(trial.runs * trial.steps / seconds)} steps/s"
        return milliseconds(seconds / trial.steps if self.unit == "ms a step" else seconds)


WORKLOADS = {
    "step": Workload(
        "One step", Trial("chain", 1, repeats=70), Trial("chain", 1, repeats=5), tail=True
    ),
    "paused": Workload(
        "One step after {0.pause} s idle",
        Trial("chain", 1, repeats=5, pause=0.3),
        Trial("chain", 1, repeats=2, pause=0.3),
        tail=True,
    ),
    "chain": Workload(
        "A step in a chain of {0.steps}",
        Trial("chain", 50, repeats=3),
        Trial("chain", 10),
        "ms a step",
    ),
    "fan-out": Workload(
        "A fan-out of {0.steps}, joined", Trial("fan-out", 200), Trial("fan-out", 20)
    ),
    "load": Workload(
        "{0.runs} runs of {0.steps} steps at once",
        Trial("chain", 5, runs=300),
        Trial("chain", 5, runs=10),
        "steps/s",
    ),
    "large": Workload(
        "1 MB through {0.steps} steps",
        Trial("chain", 10, size=10**6),
        Trial("chain", 10, size=10**6),
    ),
}
LENGTHS = {
    trial.steps
    for workload in WORKLOADS.values()
    for trial in (workload.trial, workload.brief)
    if trial.flow == "chain"
}


def p99(times: Sequence[float]) -> float:
    """By nearest rank, so it is the slowest of fewer than 100."""
    return sorted(times)[math.ceil(0.99 * len(times)) - 1]


def p50(rounds: Sequence[Sequence[float]]) -> float:
    return statistics.median(statistics.median(times) for times in rounds)


def milliseconds(seconds: float) -> str:
    return f"{significant(1000 * seconds)} ms"


def significant(number: float) -> str:
    return f"{number:,.{(abs(number) < 10) + (abs(number) < 100)}f}"
