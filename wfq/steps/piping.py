"""Feeding a child and reading its pipes, until it exits or its attempt is over."""

import os
import select
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import IO, Any, cast

from wfq.model.outcome import Outcome
from wfq.model.values import MAX_BYTES
from wfq.steps.children import CHUNK, Child, Children, drain
from wfq.steps.job import CLOSED, Cancel, Job, interruption

Readers = Mapping[IO[bytes] | None, Callable[[bytes], object]]

_INHERITED = ("PATH", "HOME", "USER", "LOGNAME")


class Captured:
    """Raises OverflowError past its limit."""

    def __init__(self, limit: int = MAX_BYTES) -> None:
        self.data = bytearray()
        self._limit = limit

    def write(self, data: bytes) -> None:
        if len(self.data) + len(data) > self._limit:
            raise OverflowError
        self.data += data


def marks_of(job: Job) -> dict[str, str]:
    """Variables by which the watcher can know a process of this attempt."""
    return {"WFQ_IDEMPOTENCY_KEY": job.idempotency_key, "WFQ_ATTEMPT": str(job.attempt)}


def inherited(names: Iterable[str]) -> dict[str, str]:
    """The worker's variables that every program gets, and these too."""
    return {name: os.environ[name] for name in (*_INHERITED, *names) if name in os.environ}


def start_piped(
    children: Children,
    argv: Sequence[str],
    marks: Mapping[str, str],
    env: Mapping[str, str],
    **options: Any,
) -> Child:
    """A child to `converse` with, whose environment has the marks too. `options` are Popen's."""
    options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options

    def spawn() -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            argv, bufsize=0, env={**env, **marks}, start_new_session=True, **options
        )

    return children.start(spawn, marks)


def converse(
    children: Children, child: Child, stdin: bytes, readers: Readers, job: Job, cancel: Cancel
) -> Outcome | None:
    """None if it exited by itself. However this ends, the child is gone and its pipes closed."""
    feed = cast(IO[bytes], child.popen.stdin)
    writes = {pipe.fileno(): write for pipe, write in readers.items() if pipe}
    unsent, poll = memoryview(stdin), select.poll()
    try:
        for fd in (*writes, child.bell.fd, feed.fileno()):
            os.set_blocking(fd, False)
            poll.register(fd, select.POLLOUT if fd == feed.fileno() else select.POLLIN)
        with cancel.waking(child.bell.ring):
            while not (child.exited.is_set() or interruption(job, cancel)):
                for fd, _ in poll.poll(job.seconds_to_wait() * 1000):
                    if fd == child.bell.fd:
                        child.bell.silence()
                    elif fd in writes:
                        if not drain(fd, writes[fd]):
                            poll.unregister(fd)
                    elif not (unsent := _send(fd, unsent)):
                        poll.unregister(fd)
                        feed.close()
        if child.has_finished():  # which wins over an interruption
            child.exited.wait()
        children.terminate(child)
        for fd, write in writes.items():
            drain(fd, write)
        return (interruption(job, cancel) or CLOSED) if child.terminated else None
    finally:
        children.terminate(child)
        child.bell.close()
        for pipe in filter(None, (feed, *readers)):
            pipe.close()


def _send(fd: int, unsent: memoryview) -> memoryview:
    try:
        return unsent[os.write(fd, unsent[:CHUNK]) :]
    except BlockingIOError:
        return unsent
    except BrokenPipeError:  # It need not read its input.
        return unsent[:0]
