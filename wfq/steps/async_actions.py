"""The one process that runs every async action, on one event loop.

One thread reads that process and files each reply under its attempt, while the attempts' own
threads wait. An interrupted attempt is withdrawn, and the process's answer decides: a result
that was already on its way wins. A process that gives no answer within the grace is killed.
The attempts that had started in it are then dropped, and the rest go to its replacement.
"""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

from wfq.model.outcome import Outcome
from wfq.steps.action_process import ActionProcess
from wfq.steps.children import Children
from wfq.steps.job import CLOSED, Cancel, Job, interruption
from wfq.steps.messages import Reply, Request, Withdrawal
from wfq.steps.tail import Tail
from wfq.steps.termination import GRACE, terminate

_PROCESSES_TRIED = 3
_EXIT_PATIENCE = 1.0  # seconds
_SHARED = "the process that async actions share"


@dataclass
class _Attempt:
    tail: Tail
    started: bool = False
    reply: Reply | None = None
    # Unlike an Event, it may be put to from a signal handler.
    _changes: SimpleQueue[None] = field(default_factory=SimpleQueue)

    def wake(self) -> None:
        self._changes.put(None)

    def wait(self, seconds: float) -> bool:
        try:
            self._changes.get(timeout=max(seconds, 0))
        except Empty:
            return False
        return True


class AsyncActions:
    def __init__(self, children: Children, imports: Sequence[str]) -> None:
        self._children = children
        self._imports = imports
        self._lock = threading.Lock()
        self._shared: _SharedProcess | None = None

    def run(self, job: Job, cancel: Cancel, request: Request, tail: Tail) -> Reply | Outcome:
        for _ in range(_PROCESSES_TRIED):
            with self._lock:
                if self._shared is None or not self._shared.is_usable():
                    self._shared = _SharedProcess(self._children, self._imports)
                shared = self._shared
            if result := shared.run(job, cancel, request, tail):
                return result
        return shared.child.failure(_SHARED)

    def close(self) -> None:
        if self._shared:
            self._shared.dismiss_if_idle()


class _SharedProcess:
    def __init__(self, children: Children, imports: Sequence[str]) -> None:
        self._children = children
        self._process = ActionProcess(children, "async", imports)
        self.child = self._process.child
        self._lock = threading.Lock()
        self._attempts: dict[int, _Attempt] = {}
        self._ready = False
        self._unfit: Reply | None = None
        self._gone = False
        self._suspects = 0  # the attempts that were running when it died
        threading.Thread(target=self._read, name="wfq-async-actions", daemon=True).start()

    def is_usable(self) -> bool:
        return not (self.child.terminated or self.child.exited.is_set())

    def dismiss_if_idle(self) -> None:
        if not self._attempts:
            self._process.dismiss()
            self.child.exited.wait(_EXIT_PATIENCE)

    def run(self, job: Job, cancel: Cancel, request: Request, tail: Tail) -> Reply | Outcome | None:
        """None if the process died before the action began."""
        attempt = _Attempt(tail)
        with self._lock:
            self._attempts[request.number] = attempt
        try:
            with cancel.waking(attempt.wake):
                interrupted = self._follow(attempt, job, cancel, request)
        finally:
            with self._lock:
                del self._attempts[request.number]
        if attempt.reply and attempt.reply.kind != "withdrawn":
            return attempt.reply
        if attempt.reply:
            tail.note(attempt.reply.detail)
            terminate((), attempt.reply.pids)
        return interrupted or self._unfit or self._lost(attempt, request)

    def _follow(
        self, attempt: _Attempt, job: Job, cancel: Cancel, request: Request
    ) -> Outcome | None:
        posted = False
        while not (attempt.reply or self._gone):
            if interrupted := interruption(job, cancel):
                if posted:
                    self._withdraw(attempt, request)
                return interrupted
            # Held back until now, so that slow imports are not taken for a task that will not end.
            if self._ready and not posted:
                self._process.post(request)
                posted = True
            attempt.wait(job.seconds_to_wait())
        return interruption(job, cancel)

    def _withdraw(self, attempt: _Attempt, request: Request) -> None:
        self._process.post(Withdrawal(request.number))
        give_up = time.monotonic() + GRACE
        while not (attempt.reply or self._gone):
            if not attempt.wait(give_up - time.monotonic()):
                self._children.terminate(self.child, grace=0)
                return

    def _lost(self, attempt: _Attempt, request: Request) -> Outcome | None:
        if self._children.closed:
            return CLOSED
        if not attempt.started:
            return None
        if self.child.terminated:
            cause = "was killed, because another action in it did not end when it was cancelled"
            return Outcome("dropped", error=f"{_SHARED} {cause}")
        if self._suspects > 1:
            return Outcome("dropped", error=f"{_SHARED} {self.child.how_it_ended()}")
        return self.child.failure(f"the process of {request.name}")

    def _read(self) -> None:
        try:
            while not self.child.exited.is_set():
                self._file(self._process.read(3600, self._print_unattributed))
            self._file(self._process.read_remaining(self._print_unattributed))
        finally:
            self._children.terminate(self.child, grace=0)
            self._process.close()
            with self._lock:
                attempts = self._attempts.values()
                self._suspects = sum(each.started and not each.reply for each in attempts)
                self._gone = True
                self._wake_all()

    def _file(self, replies: list[Reply]) -> None:
        with self._lock:
            for reply in replies:
                if reply.kind == "ready":
                    self._ready = True
                    self._wake_all()
                elif reply.kind == "unfit":
                    self._unfit = reply
                elif (attempt := self._attempts.get(reply.number)) is None:
                    continue  # A task that an action left behind has printed.
                elif reply.kind == "started":
                    attempt.started = True
                elif reply.kind == "printed":
                    attempt.tail.write(reply.data)
                else:
                    attempt.reply = reply
                    attempt.wake()

    def _print_unattributed(self, data: bytes) -> None:
        """Bytes written straight to the descriptors have a known author only when it is alone."""
        with self._lock:
            if len(self._attempts) == 1:
                next(iter(self._attempts.values())).tail.write(data)

    def _wake_all(self) -> None:
        for attempt in self._attempts.values():
            attempt.wake()
