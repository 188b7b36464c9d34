"""Prefect's flows. The client runs them itself, except the one whose worker is to be killed."""

import sys
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta
from typing import Any

from prefect import flow, task
from prefect.automations import Automation
from prefect.cache_policies import NO_CACHE
from prefect.deployments import run_deployment
from prefect.events.actions import ChangeFlowRunState
from prefect.events.schemas.automations import EventTrigger, Posture

from ops.benchmarks.peers.programs import steps
from ops.benchmarks.peers.programs.trials import serve

add_one, total, hang_once = (
    task(step, cache_policy=NO_CACHE) for step in (steps.add_one, steps.total, steps.hang_once)
)


@flow(validate_parameters=False)
def run(name: str, length: int, value: Any) -> Any:
    if name == "fan-out":
        return total(add_one.map(value).result())
    for _ in range(length):
        value = add_one(value)
    return value


@flow(persist_result=True)
def hang(value: steps.Value) -> Any:
    return hang_once(value)


def _on_the_worker(value: steps.Value) -> Any:
    """Prefect notices a lost worker only through an automation on its heartbeats."""
    heartbeat = "prefect.flow-run.heartbeat"
    silence = EventTrigger(
        after={heartbeat, "prefect.flow-run.Running"},  # The first heartbeat may not get out.
        expect={heartbeat, "prefect.flow-run.Completed"},
        for_each={"prefect.resource.id"},
        posture=Posture.Proactive,
        within=timedelta(seconds=35),
    )
    again = ChangeFlowRunState(state="SCHEDULED", force=True)
    Automation(name="lost", trigger=silence, actions=[again]).create()
    ended = run_deployment("hang/bench", parameters={"value": value}, poll_interval=0.5)
    return ended.state.result()


class Runs:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor()

    def start(self, name: str, length: int, value: Any) -> Future[Any]:
        if name == "hang":
            return self._threads.submit(_on_the_worker, value)
        return self._threads.submit(run, name, length, value)

    def result(self, started: Future[Any]) -> object:
        return started.result()


if __name__ == "__main__":
    if sys.argv[1:] == ["worker"]:
        hang.serve("bench")
    else:
        serve(Runs())
