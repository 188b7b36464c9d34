"""Times runs and checks their results. It runs in each side's own client process."""

import base64
import os
import random
import time
from multiprocessing.connection import Listener
from typing import Any, NamedTuple, Protocol

PATIENCE_SECONDS = 600


class Trial(NamedTuple):
    flow: str  # chain, fan-out, hang or commands
    steps: int
    runs: int = 1  # at once
    repeats: int = 1
    pause: float = 0  # before each repeat, and not timed
    size: int = 0  # of a text that every step passes on
    mark: str = ""  # for `hang`


class Starter(Protocol):
    def start(self, flow: str, steps: int, value: Any) -> Any: ...

    def result(self, started: Any) -> object: ...


def serve(starter: Starter) -> None:
    with Listener(os.environ["BENCH_SOCKET"]) as listener, listener.accept() as line:
        while True:
            line.send(seconds(starter, line.recv()))


def seconds(starter: Starter, trial: Trial) -> list[float]:
    """For each repeat, from the first enqueue to the last result."""
    cases = [_case(trial, number) for number in range(trial.runs)]
    times = []
    for _ in range(trial.repeats):
        time.sleep(trial.pause)
        began = time.perf_counter()
        started = [starter.start(trial.flow, trial.steps, value) for value, _ in cases]
        results = [starter.result(each) for each in started]
        times.append(time.perf_counter() - began)
        for result, (_, expected) in zip(results, cases, strict=True):
            if result != expected:
                raise SystemExit(f"{trial} gave {result!r:.200}, and not {expected!r:.200}.")
    return times


def _case(trial: Trial, number: int) -> tuple[object, object]:
    """An input, and the result that it must give."""
    if trial.flow == "fan-out":
        return [{"n": n} for n in range(trial.steps)], {"n": sum(range(trial.steps + 1))}
    value: dict[str, object] = {"n": number}
    if trial.size:  # Random, since some stores would compress it.
        value["text"] = base64.b64encode(random.randbytes(trial.size * 3 // 4)).decode()
    if trial.mark:
        value["mark"] = trial.mark
    return value, value if trial.flow == "commands" else value | {"n": number + trial.steps}
