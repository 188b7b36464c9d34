"""What a command step costs, over an action step and a bare `subprocess.run` together."""

import json
import statistics
import subprocess
from argparse import Namespace
from typing import Any

from ops.benchmarks.peers.programs.trials import Trial, seconds
from ops.benchmarks.peers.report import Table, verdict
from ops.benchmarks.peers.wfq_side import COMMAND, start_wfq
from ops.benchmarks.peers.workloads import milliseconds
from ops.benchmarks.rig import rigged

_MOST_EXTRA_SECONDS = 0.002
_ROUNDS = 5


class _Bare:
    def start(self, flow: str, steps: int, value: Any) -> Any:
        for _ in range(steps):
            given = json.dumps(value).encode()
            done = subprocess.run(COMMAND, input=given, capture_output=True, check=True)
            value = json.loads(done.stdout)
        return value

    def result(self, started: Any) -> object:
        return started


def command_cost(args: Namespace) -> Table:
    trial = Trial("commands", 10 if args.brief else 50, repeats=3)
    with rigged() as rig:
        wfq = start_wfq(rig, [trial.steps])

        def one_round() -> tuple[float, ...]:
            commands, actions = wfq.time(trial), wfq.time(trial._replace(flow="chain"))
            times = (commands, actions, seconds(_Bare(), trial))
            command, action, bare = (statistics.median(each) / trial.steps for each in times)
            return command, action, bare, command - action - bare

        one_round()  # to warm up
        rounds = [one_round() for _ in range(args.rounds or _ROUNDS)]
    medians = [statistics.median(each) for each in zip(*rounds, strict=True)]
    missed = medians[-1] > _MOST_EXTRA_SECONDS
    return Table(
        f"A step in a chain of {trial.steps}",
        ("Command", "Action", "`subprocess.run`", "Command less the other two", "Target"),
        [(*map(milliseconds, medians), verdict(f"{1000 * _MOST_EXTRA_SECONDS:g} ms", missed))],
        missed,
    )
