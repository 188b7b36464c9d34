"""The peer: plain Celery with Redis as broker and result backend, and no events."""

import gc
import os
import sys
from typing import Any

from celery import Celery, chain

app = Celery("peer", broker=os.environ.get("PEER_URL"), backend=os.environ.get("PEER_URL"))


@app.task(name="add_one")  # type: ignore[untyped-decorator]
def add_one(value: dict[str, int]) -> dict[str, int]:
    return {"n": value["n"] + 1}


class CeleryChains:
    name = "Celery"

    def __init__(self, url: str, pool: str, processes: int) -> None:
        app.conf.update(broker_url=url, result_backend=url)
        worker = [sys.executable, "-m", "celery", "-q", "-A", __name__, "worker", "-l", "ERROR"]
        worker += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        self.services = [[*worker, "--pool", pool, "--concurrency", str(processes)]]
        self.env = {"PEER_URL": url, "C_FORCE_ROOT": "1"}
        # A result that is collected unsubscribes on the connection that `get` may be reading.
        self._kept: list[Any] = []

    def start(self, steps: int) -> Any:
        started = chain(add_one.s({"n": 0}), *[add_one.s() for _ in range(steps - 1)]).delay()
        self._kept.append(started)
        return started

    def result(self, started: Any) -> object:
        return started.get(timeout=60)

    def close(self) -> None:
        """While Redis is still there to unsubscribe from."""
        self._kept.clear()
        gc.collect()
