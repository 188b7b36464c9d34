"""The pool of processes that each run one plain action at a time.

A process is either in the idle list or owned by one thread. It returns to the list only after
a final reply, so nothing of an interrupted attempt is ever reused.
"""

import threading
import time
from collections.abc import Sequence

from wfq.model.errors import WfqError
from wfq.model.outcome import Outcome
from wfq.steps.action_process import ActionProcess
from wfq.steps.children import Children
from wfq.steps.job import CLOSED, Cancel, Job, interruption
from wfq.steps.messages import Reply, Request
from wfq.steps.tail import Tail

_EXIT_PATIENCE = 1.0  # seconds


class PlainActions:
    def __init__(self, children: Children, imports: Sequence[str]) -> None:
        self._children = children
        self._imports = imports
        self._lock = threading.Lock()
        self._idle: list[ActionProcess] = []  # The last is the most recently used, and warmest.
        self._closed = False

    def start(self) -> None:
        process = ActionProcess(self._children, "plain", self._imports)
        try:
            if self._imports:
                _await_imports(process, self._imports)
        except BaseException:
            self._discard(process)
            raise
        self._put_back(process)

    def run(self, job: Job, cancel: Cancel, request: Request, tail: Tail) -> Reply | Outcome:
        while True:
            with self._lock:
                idle = self._idle.pop() if self._idle else None
            process = idle or ActionProcess(self._children, "plain", self._imports)
            try:
                started, result = _attempt(process, job, cancel, request, tail)
            except BaseException:
                self._discard(process, tail)
                raise
            if isinstance(result, Reply) and result.kind != "unfit":
                self._put_back(process)
                return result
            self._discard(process, tail)
            if result:
                return result
            if self._children.closed:
                return CLOSED
            if started or not idle:
                return process.child.failure(f"the process of {request.name}")
            if interrupted := interruption(job, cancel):
                return interrupted

    def close(self) -> None:
        with self._lock:
            self._closed = True
            idle, self._idle = self._idle, []
        for process in idle:
            process.dismiss()
        give_up = time.monotonic() + _EXIT_PATIENCE
        for process in idle:
            process.child.exited.wait(give_up - time.monotonic())
        self._children.terminate(*(process.child for process in idle))
        for process in idle:
            process.close()

    def _put_back(self, process: ActionProcess) -> None:
        with self._lock:
            if not self._closed:
                self._idle.append(process)
                return
        self._discard(process)

    def _discard(self, process: ActionProcess, tail: Tail | None = None) -> None:
        self._children.terminate(process.child)
        if tail:
            process.read_printed(tail.write)
        process.close()


def _attempt(
    process: ActionProcess, job: Job, cancel: Cancel, request: Request, tail: Tail
) -> tuple[bool, Reply | Outcome | None]:
    """Whether the action began, and its final reply, its interruption, or None for a death."""
    process.read_printed(len)  # What it printed while idle belongs to no attempt.
    process.post(request)
    with cancel.waking(process.child.bell.ring):
        while True:
            # Both are noted before the last read, so that a finished result wins over either.
            interrupted = interruption(job, cancel)
            last = interrupted is not None or process.child.exited.is_set()
            if last:
                replies = process.read_remaining(tail.write)
            else:
                replies = process.read(job.seconds_to_wait(), tail.write)
            for reply in replies:
                if reply.kind != "ready":
                    return True, reply
            if last:
                return process.has_started(request), interrupted


def _await_imports(process: ActionProcess, imports: Sequence[str]) -> None:
    tail = Tail()
    while True:
        exited = process.child.exited.is_set()
        for reply in process.read_remaining(tail.write) if exited else process.read(60, tail.write):
            if reply.kind == "ready":
                return
            raise WfqError(f"{reply.error}:\n{reply.detail}".rstrip())
        if exited:
            cause = f"the process {process.child.how_it_ended()}\n{tail.text()}".rstrip()
            raise WfqError(f"--import {', '.join(imports)} failed: {cause}")
