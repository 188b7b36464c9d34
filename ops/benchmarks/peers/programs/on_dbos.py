"""DBOS's workflows, with their worker and their client."""

import os
import signal
import sys
from pathlib import Path
from typing import Any

from dbos import DBOS, DBOSClient

from ops.benchmarks.peers.programs import steps
from ops.benchmarks.peers.programs.trials import serve

_QUEUE = "bench"
_POLL_SECONDS = 0.01  # Its default is a second.
_AT_ONCE = 16  # within its pool of 20 connections

add_one = DBOS.step()(steps.add_one)
total = DBOS.step()(steps.total)
hang_once = DBOS.step()(steps.hang_once)


@DBOS.workflow(name="item")
def item(value: steps.Value) -> steps.Value:
    """Its result is stored as a workflow's, so a step inside would only add a write."""
    return steps.add_one(value)


@DBOS.workflow(name="flow")
def run(flow: str, length: int, value: Any) -> Any:
    if flow == "hang":
        return hang_once(value)
    if flow == "fan-out":
        queued = [DBOS.enqueue_workflow(_QUEUE, item, each) for each in value]
        return total([each.get_result(polling_interval_sec=_POLL_SECONDS) for each in queued])
    for _ in range(length):
        value = add_one(value)
    return value


class Runs:
    def __init__(self) -> None:
        self._client = DBOSClient(system_database_url=os.environ["BENCH_URL"])

    def start(self, flow: str, length: int, value: Any) -> Any:
        options = {"queue_name": _QUEUE, "workflow_name": "flow"}
        return self._client.enqueue(options, flow, length, value)

    def result(self, started: Any) -> object:
        return started.get_result(polling_interval_sec=_POLL_SECONDS)


def work() -> None:
    url = os.environ["BENCH_URL"]
    DBOS(
        config={
            "name": "bench",
            "system_database_url": url,
            "log_level": "ERROR",
            "enable_otlp": False,
        }
    )
    DBOS.launch()
    DBOS.register_queue(_QUEUE, polling_interval_sec=_POLL_SECONDS, worker_concurrency=_AT_ONCE)
    Path(os.environ["BENCH_READY"]).touch()
    signal.pause()


if __name__ == "__main__":
    if sys.argv[1:] == ["worker"]:
        work()
    else:
        serve(Runs())
