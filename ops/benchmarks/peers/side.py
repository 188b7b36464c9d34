"""The processes of one side of a comparison: its servers, its workers and a client."""

import contextlib
import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Client, Connection
from pathlib import Path

import psutil

from ops.benchmarks.peers.programs.trials import PATIENCE_SECONDS, Trial
from ops.benchmarks.rig import Rig, family
from wfq.local.parts import Part
from wfq.steps.termination import terminate

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = "ops.benchmarks.peers.programs"
LOOPBACK = "127.0.0.1"


@dataclass
class Side:
    name: str
    rig: Rig
    python: str = sys.executable
    env: dict[str, str] = field(default_factory=dict)
    stores: list[Part] = field(default_factory=list)  # They do not poll, so are never frozen.
    services: list[Part] = field(default_factory=list)
    workers: list[Part] = field(default_factory=list)
    began: float = field(default_factory=time.perf_counter)  # for its cold start
    _client: Part = field(init=False)
    _line: Connection = field(init=False)

    @property
    def parts(self) -> list[Part]:
        client = [self._client] if hasattr(self, "_client") else []
        return [*self.stores, *self.services, *self.workers, *client]

    def spawn(self, *argv: str | Path) -> Part:
        env = self.env | {"PYTHONPATH": str(ROOT)}
        part = self.rig.spawn(self.name, [str(word) for word in argv], env)
        # A peer that is asked to end may wait for its steps, or leave its children behind.
        self.rig.stack.callback(lambda: terminate([part.process.pid]))
        return part

    def program(self, module: str, *words: str) -> Part:
        return self.spawn(self.python, "-m", f"{PROGRAMS}.{module}", *words)

    def connect(self, module: str, *words: str) -> "Side":
        """Start the client, and return once it can take a trial."""
        address = str(self.rig.folder / f"{module}.socket")
        self.env["BENCH_SOCKET"] = address
        self._client = self.program(module, *words)

        def connected() -> bool:
            self._line = self.rig.stack.enter_context(Client(address))
            return True

        self.until("client", connected)
        return self

    def until(self, what: str, condition: Callable[[], object]) -> None:
        def holds() -> object:
            self._check_alive()
            with contextlib.suppress(OSError):
                return condition()
            return False

        self.rig.until(f"{self.name}'s {what}", holds)

    def time(self, trial: Trial) -> list[float]:
        self.send(trial)
        if (times := self.answer(PATIENCE_SECONDS)) is None:
            self.rig.give_up(f"{self.name} did not finish {trial} in {PATIENCE_SECONDS} s.")
        return times

    def send(self, trial: Trial) -> None:
        self._check_alive()
        self._line.send(trial)

    def answer(self, seconds: int) -> list[float] | None:
        for _ in range(seconds):
            if self._line.poll(1):
                try:
                    return list(self._line.recv())
                except (EOFError, ConnectionError):
                    self.rig.give_up(f"{self.name}'s client failed.")
            self._check_alive()
        return None

    def replace_workers(self) -> None:
        """Kill them with all their children, as the loss of their machine would."""
        for process in family(*self.workers):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        for worker in self.workers:
            worker.end(10)
            worker.start()

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        parts = [*self.services, *self.workers, self._client]
        try:
            _signal(parts, signal.SIGSTOP)
            yield
        finally:
            _signal(parts, signal.SIGCONT)

    def _check_alive(self) -> None:
        for part in self.parts:
            if not part.running:
                self.rig.give_up(f"A process of {self.name} ended: {' '.join(part.argv)}")


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def _signal(parts: Sequence[Part], number: int) -> None:
    for part in parts:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(part.process.pid, number)
