"""Times wfq beside Celery's `chain`, on one Redis and the same cores. Exits 1 on a missed target.

The two take turns, round by round, so that a change in the machine's load falls on both.
"""

import argparse
import contextlib
import os
import platform
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ops.benchmarks.celery_peer import CeleryChains
from ops.benchmarks.wfq_side import WfqChains
from wfq.cli.output import table
from wfq.ledger.store import Store
from wfq.local.parts import Part
from wfq.local.private_redis import find_server, start_redis
from wfq.steps.watcher import Watcher


class Side(Protocol):
    name: str
    services: list[list[str]]
    env: dict[str, str]

    def start(self, steps: int) -> Any: ...

    def result(self, started: Any) -> object: ...


class Workload(NamedTuple):
    name: str
    runs: int  # at once
    steps: int
    repeats: int  # in each round
    least_speed: float  # wfq's over Celery's


WORKLOADS = (
    Workload("a chain of 50", runs=1, steps=50, repeats=5, least_speed=0.5),
    Workload("300 runs of 5 steps", runs=300, steps=5, repeats=1, least_speed=0.6),
)


def main() -> int:
    parser = argparse.ArgumentParser("ops/bench", description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--celery-pool", default="prefork")
    parser.add_argument("--celery-concurrency", type=int, default=os.cpu_count())
    args = parser.parse_args()

    with (
        tempfile.TemporaryDirectory(prefix="wfq-bench-") as folder,
        contextlib.ExitStack() as stack,
    ):
        watcher = stack.enter_context(contextlib.closing(Watcher()))
        server, url = start_redis(find_server(), Path(folder) / "redis", watcher)
        stack.enter_context(_running([server]))
        store = Store(url, "")
        store.call("CONFIG", "SET", "appendfsync", "everysec")
        version = store.call("INFO", "server").decode().split("redis_version:")[1].split()[0]

        lengths, most = [w.steps for w in WORKLOADS], max(w.runs for w in WORKLOADS)
        peer = CeleryChains(url, args.celery_pool, args.celery_concurrency)
        sides: list[Side] = [
            WfqChains(url, Path(folder), lengths, most),
            stack.enter_context(contextlib.closing(peer)),
        ]
        log = stack.enter_context((Path(folder) / "log").open("wb"))
        for side in sides:
            env = os.environ | side.env
            parts = [Part(side.name, argv, watcher, env, stderr=log) for argv in side.services]
            stack.enter_context(_running([part.start() for part in parts]))
        rows = [_compare(workload, sides, args.rounds) for workload in WORKLOADS]

    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, Redis {version}", end="")
    print(f" with appendfsync everysec; medians of {args.rounds} rounds\n")
    heading = ("WORKLOAD", "WFQ", "CELERY", "WFQ'S SPEED", "BY ROUND", "TARGET", "")
    print(table(rows, heading))
    return int(any(row[-1] == "MISSED" for row in rows))


def _compare(workload: Workload, sides: Sequence[Side], rounds: int) -> tuple[str, ...]:
    for side in sides:
        _seconds_per_step(workload, side)  # to warm up
    ours, theirs = zip(
        *([_seconds_per_step(workload, side) for side in sides] for _ in range(rounds)), strict=True
    )
    speeds = [peer / own for own, peer in zip(ours, theirs, strict=True)]
    speed = statistics.median(speeds)
    figures = [
        f"{1000 * each:.2f} ms a step" if workload.runs == 1 else f"{1 / each:.0f} steps/s"
        for each in (statistics.median(ours), statistics.median(theirs))
    ]
    spread = f"{min(speeds):.2f} to {max(speeds):.2f}"
    verdict = "met" if speed >= workload.least_speed else "MISSED"
    return workload.name, *figures, f"{speed:.2f}x", spread, f"{workload.least_speed}x", verdict


def _seconds_per_step(workload: Workload, side: Side) -> float:
    """From the first enqueue to the last result, with every result checked."""
    began = time.perf_counter()
    for _ in range(workload.repeats):
        for started in [side.start(workload.steps) for _ in range(workload.runs)]:
            if (result := side.result(started)) != {"n": workload.steps}:
                raise SystemExit(f"{side.name} gave {result!r} for {workload.name}")
    return (time.perf_counter() - began) / (workload.repeats * workload.runs * workload.steps)


@contextlib.contextmanager
def _running(parts: Sequence[Part]) -> Iterator[None]:
    try:
        yield
    finally:
        for part in parts:
            part.ask_to_end()
        for part in parts:
            part.end(10)


if __name__ == "__main__":
    raise SystemExit(main())
