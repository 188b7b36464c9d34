"""The processes that executors start.

Each child leads a session of its own and is known to the watcher until its group is gone. One
thread waits for its exit and rings its bell, a pipe that the executor polls beside the child's
own. That is prompt on every platform, and does not mistake a pipe that a grandchild holds open
for a child that still runs.
"""

import os
import resource
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress

from wfq.model.outcome import Outcome
from wfq.steps.termination import GRACE, has_exited, signal_group, terminate
from wfq.steps.watcher import Watcher

CHUNK = 65536
_LARGEST_PIPE = 16 * CHUNK
_OPEN_FILES = 10240  # the most that macOS grants by default
_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGKILL, signal.SIGHUP, signal.SIGINT)


class Closed(Exception):
    """The executors were closed, so nothing more is started."""


class Bell:
    """Wakes a thread that is in poll(). It may be rung from any thread, even once closed."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._open = True
        self.fd, self._writer = os.pipe()
        os.set_blocking(self._writer, False)

    def ring(self) -> None:
        with self._lock, suppress(BlockingIOError):
            if self._open:
                os.write(self._writer, b"!")

    def silence(self) -> None:
        os.read(self.fd, CHUNK)

    def close(self) -> None:
        with self._lock:
            if self._open:
                self._open = False
                os.close(self.fd)
                os.close(self._writer)


class Child:
    def __init__(self, popen: subprocess.Popen[bytes], bell: Bell) -> None:
        self.popen = popen
        self.pid = popen.pid
        self.bell = bell
        self.exited = threading.Event()
        self.terminated = False  # by wfq, so that its exit status says nothing of the step

    def has_finished(self) -> bool:
        """Like `exited`, but true even when the waiting thread has not had its turn yet."""
        return self.exited.is_set() or has_exited(self.pid)

    def failure(self, subject: str = "") -> Outcome:
        """The outcome of the attempt that this process was running when it ended."""
        status = self.popen.returncode
        # A shell passes on its child's signal as a status above 128.
        signalled = -status in _ENDING_SIGNALS or status - 128 in _ENDING_SIGNALS
        error = f"{subject} {self.how_it_ended()}".strip()
        return Outcome("failed", error=error, signalled=signalled)

    def how_it_ended(self) -> str:
        status = self.popen.returncode
        if status >= 0:
            return f"exited with status {status}"
        try:
            return f"was killed by {signal.Signals(-status).name}"
        except ValueError:
            return f"was killed by signal {-status}"


class Children:
    """Every live child of one `Executors`. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watcher: Watcher | None = None
        self._live: set[Child] = set()
        self.closed = False

    def open(self) -> Watcher:
        with self._lock:
            if self.closed:
                raise Closed
            if self._watcher is None:
                _allow_more_open_files()
                self._watcher = Watcher()
            return self._watcher

    def start(
        self, spawn: Callable[[], subprocess.Popen[bytes]], marks: Mapping[str, str]
    ) -> Child:
        """`spawn` must start a new session. `marks` are as for `Watcher.expecting`."""
        watcher = self.open()
        bell = Bell()
        try:
            with watcher.expecting(marks):
                child = Child(spawn(), bell)
                watcher.watch(child.pid)
        except BaseException:
            bell.close()
            raise
        with self._lock:
            self._live.add(child)
            too_late = self.closed
        try:
            threading.Thread(target=self._reap, args=(child,), daemon=True).start()
        except RuntimeError:
            signal_group(child.pid, signal.SIGKILL)
            self._reap(child)
        if too_late:
            self.terminate(child)
        return child

    def terminate(self, *children: Child, grace: float = GRACE) -> None:
        running = [child for child in children if not child.exited.is_set()]
        for child in running:
            child.terminated = True
        terminate([child.pid for child in running], grace=grace)
        for child in running:
            child.exited.wait(GRACE)
            self._forget(child)

    def close(self) -> None:
        with self._lock:
            self.closed = True
            live = list(self._live)
        self.terminate(*live)
        if self._watcher:
            self._watcher.close()

    def _reap(self, child: Child) -> None:
        child.popen.wait()
        if not child.terminated:  # Otherwise the rest of the group is still having its grace.
            signal_group(child.pid, signal.SIGKILL)
            self._forget(child)
        child.exited.set()
        child.bell.ring()

    def _forget(self, child: Child) -> None:
        with self._lock:
            self._live.discard(child)
        if self._watcher:
            self._watcher.forget(child.pid)


def drain(fd: int, write: Callable[[bytes], object]) -> bool:
    """Pass on what a non-blocking pipe holds now, and no more. False once it is at its end."""
    for _ in range(_LARGEST_PIPE // CHUNK):
        try:
            data = os.read(fd, CHUNK)
        except BlockingIOError:
            break
        if not data:
            return False
        write(data)
        if len(data) < CHUNK:
            break
    return True


def _allow_more_open_files() -> None:
    """A running step holds up to six descriptors, and macOS starts a process with 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
