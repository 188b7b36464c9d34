"""wfq's client."""

import os
from typing import Any

from ops.benchmarks.peers.programs.trials import PATIENCE_SECONDS, serve
from wfq import Client, Run


class Runs:
    def __init__(self) -> None:
        self._client = Client(os.environ["BENCH_URL"])

    def start(self, flow: str, steps: int, value: Any) -> Run:
        name = f"{flow}-{steps}" if flow in ("chain", "commands") else flow
        return self._client.enqueue(name, value)

    def result(self, started: Run) -> object:
        return started.result(timeout=PATIENCE_SECONDS)


if __name__ == "__main__":
    serve(Runs())
