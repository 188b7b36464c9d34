"""A process that ends its owner's process groups when the owner dies.

Only the owner holds the writing end of the watcher's stdin, so the pipe closes exactly when the
owner does, however it dies. The watcher has a session of its own, so a signal to the owner's
group misses it. The owner keeps the whole list too, and tells it again to a replacement.

Each line on the pipe adds (`+`) or removes (`-`) one JSON entry. A number is a process group. An
object is part of the environment of a process that is being started: the owner can die after a
program begins and before it has passed on the pid, and the environment finds that program.
"""

import json
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import psutil

from wfq.steps.interpreter import python_running
from wfq.steps.termination import terminate

_RESTART_PAUSE = 0.05  # keeps a watcher that cannot start from taking a whole core

log = logging.getLogger(__name__)


class Watcher:
    """Starts the watcher at once. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._entries: set[str] = set()
        self._process = self._spawn()
        self._keeper = threading.Thread(target=self._keep, name="wfq-watcher", daemon=True)
        self._keeper.start()

    @property
    def pid(self) -> int:
        return self._process.pid

    def watch(self, pgid: int) -> None:
        self._add(str(pgid))

    def forget(self, pgid: int) -> None:
        """Call this as soon as the group is gone, since its number will be used again."""
        self._remove(str(pgid))

    @contextmanager
    def expecting(self, marks: Mapping[str, str]) -> Iterator[None]:
        """During the block, also watch any process that has all of `marks` in its environment."""
        if not marks:
            yield
            return
        entry = json.dumps(dict(marks))
        self._add(entry)
        try:
            yield
        finally:
            self._remove(entry)

    def close(self) -> None:
        """End the groups that are still watched, and then the watcher."""
        with self._lock:
            self._closed.set()
            groups = [int(entry) for entry in self._entries if entry.isdigit()]
            self._entries.clear()
        terminate(groups)
        self._process.kill()
        self._keeper.join()

    def _add(self, entry: str) -> None:
        with self._lock:
            self._entries.add(entry)
            self._tell(f"+{entry}\n")

    def _remove(self, entry: str) -> None:
        with self._lock:
            self._entries.discard(entry)
            self._tell(f"-{entry}\n")

    def _tell(self, lines: str) -> None:
        pipe = self._process.stdin
        if pipe and not pipe.closed:
            with suppress(BrokenPipeError):  # The keeper is about to replace it.
                pipe.write(lines.encode())
                pipe.flush()

    def _spawn(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            python_running(__name__),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )

    def _keep(self) -> None:
        while True:
            self._process.wait()
            with self._lock, suppress(BrokenPipeError):
                if self._process.stdin:
                    self._process.stdin.close()
            self._closed.wait(_RESTART_PAUSE)
            with self._lock:
                if self._closed.is_set():
                    return
                try:
                    self._process = self._spawn()
                except OSError as error:
                    log.warning("The watcher of child processes cannot be restarted: %s", error)
                    continue
                self._tell("".join(f"+{entry}\n" for entry in self._entries))


def main() -> None:
    # A service manager signals every process at once, and this one has to be the last to go.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    lines: set[bytes] = set()
    for line in sys.stdin.buffer:
        if line.startswith(b"-"):
            lines.discard(line[1:])
        elif line.endswith(b"\n"):  # The owner may have died in mid-line.
            lines.add(line[1:])
    entries = [json.loads(line) for line in lines]
    expected = [entry for entry in entries if isinstance(entry, dict)]
    terminate({entry for entry in entries if isinstance(entry, int)} | _marked_groups(expected))
    # A program that had not reached exec at the first look has by now.
    terminate(_marked_groups(expected))


def _marked_groups(expected: list[dict[str, str]]) -> set[int]:
    groups = set()
    for pid in psutil.pids() if expected else ():
        with suppress(psutil.Error, OSError):
            environment = psutil.Process(pid).environ().items()
            if any(marks.items() <= environment for marks in expected):
                groups.add(os.getpgid(pid))
    return groups
