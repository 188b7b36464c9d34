"""Celery's tasks, and two clients: one for `chain` and `chord`, and one for plain tasks."""

import gc
import os
import sys
from typing import Any

from celery import Celery, chain, chord, uuid

from ops.benchmarks.peers.programs import steps
from ops.benchmarks.peers.programs.trials import PATIENCE_SECONDS, serve

app = Celery("peer", broker=os.environ["BENCH_URL"], backend=os.environ["BENCH_URL"])
app.conf.broker_transport_options = {
    "visibility_timeout": steps.LEASE_SECONDS,
    # By default it looks for lost messages only every 100 seconds.
    "unacked_restore_interval": 1,
    "unacked_restore_throttle": 1,
}
app.conf.worker_disable_rate_limits = True

add_one = app.task(steps.add_one, name="add_one")
total = app.task(steps.total, name="total")
hang_once = app.task(steps.hang_once, name="hang", acks_late=True, reject_on_worker_lost=True)


@app.task(name="relay", ignore_result=True)
def relay(value: steps.Value, left: int, last_id: str) -> None:
    _send(steps.add_one(value), left - 1, last_id)


def _send(value: steps.Value, left: int, last_id: str) -> None:
    if left == 1:
        add_one.apply_async((value,), task_id=last_id)
    else:
        relay.delay(value, left, last_id)


class Canvas:
    def __init__(self) -> None:
        self._awaited = 0

    def start(self, flow: str, length: int, value: Any) -> Any:
        # A result that is collected unsubscribes on the connection that `get` may be reading.
        gc.disable()
        self._awaited += 1
        if flow == "hang":
            return hang_once.delay(value)
        return self._fan_out(value) if flow == "fan-out" else self._chain(length, value)

    def result(self, started: Any) -> object:
        result = started.get(timeout=PATIENCE_SECONDS)
        self._awaited -= 1
        if not self._awaited:
            gc.enable()
        return result

    def _chain(self, length: int, value: steps.Value) -> Any:
        return chain(add_one.s(value), *[add_one.s() for _ in range(length - 1)]).delay()

    def _fan_out(self, values: list[steps.Value]) -> Any:
        return chord([add_one.s(value) for value in values])(total.s())


class Tasks(Canvas):
    """Each task of a chain sends the next, and the client itself joins a fan-out."""

    def _chain(self, length: int, value: steps.Value) -> Any:
        if length == 1:
            return add_one.delay(value)
        last_id = uuid()
        _send(value, length, last_id)
        return app.AsyncResult(last_id)

    def _fan_out(self, values: list[steps.Value]) -> Any:
        sent = [add_one.delay(value) for value in values]
        return total.delay([each.get(timeout=PATIENCE_SECONDS) for each in sent])


if __name__ == "__main__":
    serve(Tasks() if sys.argv[1:] == ["tasks"] else Canvas())
