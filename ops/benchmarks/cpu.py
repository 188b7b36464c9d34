"""Where the CPU of a step goes, process by process."""

import argparse
import time

import psutil

from ops.benchmarks.peers.wfq_side import start_wfq
from ops.benchmarks.peers.workloads import LENGTHS, WORKLOADS
from ops.benchmarks.rig import family, rigged
from wfq.cli.output import table

_SECONDS = 10  # of each workload, since the system counts CPU in hundredths of a second


def main() -> None:
    argparse.ArgumentParser("ops/bench cpu", description=__doc__).parse_args()
    rows = []
    with rigged() as rig:
        side = start_wfq(rig, LENGTHS)
        redis, coordinator, _, worker, client = side.parts
        for name in ("step", "chain", "fan-out", "load"):
            side.time(trial := WORKLOADS[name].trial)
            own, *children = family(worker)
            groups = [family(redis), family(coordinator), [own], children, family(client)]
            before, began, steps = list(map(_spent, groups)), time.monotonic(), 0
            while (seconds := time.monotonic() - began) < _SECONDS:
                steps += len(side.time(trial)) * trial.runs * trial.steps
            spent = [_spent(group) - then for group, then in zip(groups, before, strict=True)]
            figures = [f"{1e6 * each / steps:,.0f}" for each in (*spent, sum(spent), seconds)]
            rows.append([name, *figures])
    print("Microseconds for each step.")
    heading = ("", "REDIS", "COORDINATOR", "WORKER", "ACTIONS", "CLIENT", "ALL", "ON THE CLOCK")
    print(table(rows, heading))


def _spent(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


if __name__ == "__main__":
    main()
