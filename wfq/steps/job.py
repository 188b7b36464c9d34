"""One attempt at one step, as an executor is given it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wfq.model.outcome import Outcome
from wfq.model.plan import FanOut, Step
from wfq.model.times import format_duration
from wfq.steps.artifacts.shelf import Shelf
from wfq.steps.provisions import Provisions

CLOSED = Outcome("dropped", error="the worker shut down before the step ended")
_CANCELLED = Outcome("dropped", error="the attempt was cancelled")
_LONGEST_WAIT = 3600.0  # poll() takes its milliseconds as a C int


@dataclass(slots=True)  # Every step makes one, and a frozen one is slower to make.
class Job:
    run_id: str
    workflow: str
    occurrence_key: str
    step: Step
    attempt: int
    idempotency_key: str
    worker: str
    input: bytes  # JSON
    root: Path  # the bundle's read-only copy, or the home
    folder: str  # the definition's, relative to root
    workdir: Path | str  # absolute, and need not exist yet
    secrets: tuple[str, ...]  # the declared names
    deadline: float  # on time.monotonic()
    trigger: str = "manual"  # what started the run
    provisions: Provisions = field(default_factory=Provisions)
    shelf: Callable[[], Shelf] | None = None  # where a fleet keeps files
    instance: str = ""  # on a fleet
    fan_out: FanOut | None = None  # on a fleet: the step's or, for an undo, its step's
    trial: bool = False  # its author is trying it out, with files that are and stay local
    index: int | None = None  # of its item, in a fan-out
    iteration: int | None = None  # in a loop

    def seconds_to_wait(self) -> float:
        """How long an executor may block before it looks at the deadline again."""
        return min(max(self.deadline - time.monotonic(), 0.0), _LONGEST_WAIT)


class Cancel:
    """Ends a job early. Any thread may set it, before, during or after the run."""

    __slots__ = ("_lock", "_set", "_wakers")

    def __init__(self) -> None:
        self._lock = threading.RLock()  # A signal handler may set it on the thread that runs.
        self._set = False
        self._wakers: list[Callable[[], None]] = []

    def set(self) -> None:
        with self._lock:
            self._set = True
            for wake in self._wakers:
                wake()

    def is_set(self) -> bool:
        return self._set

    def wait(self, seconds: float) -> None:
        """Sleep for this long, or until it is set."""
        woken = threading.Event()
        with self.waking(woken.set):
            woken.wait(0 if self._set else seconds)

    def waking(self, wake: Callable[[], None]) -> AbstractContextManager[None]:
        """Call `wake` if this is set during the block. Check `is_set` inside it, then wait."""
        return _Waking(self, wake)


@dataclass(slots=True)
class _Waking:
    """A generator would do, but is slower, and every step enters one."""

    cancel: Cancel
    wake: Callable[[], None]

    def __enter__(self) -> None:
        with self.cancel._lock:
            self.cancel._wakers.append(self.wake)

    def __exit__(self, *_: object) -> None:
        with self.cancel._lock:
            self.cancel._wakers.remove(self.wake)


def interruption(job: Job, cancel: Cancel) -> Outcome | None:
    """The outcome of a job that must not go on, unless it turns out to have finished."""
    if cancel.is_set():
        return _CANCELLED
    if time.monotonic() >= job.deadline:
        return Outcome("timed_out", error=f"timed out after {format_duration(job.step.timeout_ms)}")
    return None


def await_done(future: Future[Any], job: Job, cancel: Cancel) -> Outcome | None:
    """None once the future is done, or else the job's interruption, if that comes first."""
    woken = threading.Event()
    future.add_done_callback(lambda _: woken.set())
    with cancel.waking(woken.set):
        while not future.done():
            if outcome := interruption(job, cancel):
                return outcome
            woken.wait(job.seconds_to_wait())
    return None
