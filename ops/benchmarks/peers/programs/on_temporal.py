"""Temporal's workflows, with their worker and their client."""

import asyncio
import os
import sys
import uuid
from datetime import timedelta
from typing import Any

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import PollerBehaviorAutoscaling, UnsandboxedWorkflowRunner, Worker

from ops.benchmarks.peers.programs import steps
from ops.benchmarks.peers.programs.steps import Value
from ops.benchmarks.peers.programs.trials import PATIENCE_SECONDS, serve

_QUEUE = "bench"
_TIMEOUT = timedelta(seconds=PATIENCE_SECONDS)


@activity.defn
async def add_one(value: Value) -> Value:
    return steps.add_one(value)


@activity.defn
async def total(values: list[Value]) -> Value:
    return steps.total(values)


@activity.defn
async def hang_once(value: Value) -> Value:
    """It sends no heartbeat, since it is killed before the first would be due."""
    return await asyncio.to_thread(steps.hang_once, value)


def _step(function: Any, value: Any, **options: Any) -> Any:
    return workflow.execute_activity(function, value, start_to_close_timeout=_TIMEOUT, **options)


@workflow.defn
class Flow:
    @workflow.run
    async def run(self, flow: str, length: int, value: Any) -> Any:
        if flow == "hang":
            lease = timedelta(seconds=steps.LEASE_SECONDS)
            return await _step(hang_once, value, heartbeat_timeout=lease)
        if flow == "fan-out":
            return await _step(total, await asyncio.gather(*(_step(add_one, v) for v in value)))
        for _ in range(length):
            value = await _step(add_one, value)
        return value


class Runs:
    def __init__(self) -> None:
        self._wait = asyncio.new_event_loop().run_until_complete
        self._client = self._wait(Client.connect(os.environ["BENCH_URL"]))

    def start(self, flow: str, length: int, value: Any) -> Any:
        options = {"id": uuid.uuid4().hex, "task_queue": _QUEUE, "args": [flow, length, value]}
        return self._wait(self._client.start_workflow(Flow.run, **options))

    def result(self, started: Any) -> object:
        return self._wait(started.result())


async def work() -> None:
    await Worker(
        await Client.connect(os.environ["BENCH_URL"]),
        task_queue=_QUEUE,
        workflows=[Flow],
        activities=[add_one, total, hang_once],
        workflow_runner=UnsandboxedWorkflowRunner(),
        workflow_task_poller_behavior=PollerBehaviorAutoscaling(),
        activity_task_poller_behavior=PollerBehaviorAutoscaling(),
    ).run()


if __name__ == "__main__":
    if sys.argv[1:] == ["worker"]:
        asyncio.run(work())
    else:
        serve(Runs())
