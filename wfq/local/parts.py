"""The processes of a local fleet. Each has its own process group, which ends if its owner dies."""

import contextlib
import logging
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from wfq.steps.watcher import Watcher

log = logging.getLogger(__name__)

_STEADY_SECONDS = 30
_LONGEST_PAUSE_SECONDS = 10


@dataclass
class Part:
    name: str
    argv: Sequence[str]
    watcher: Watcher
    env: Mapping[str, str] | None = None
    cwd: Path | None = None
    stdout: int | IO[bytes] = subprocess.DEVNULL
    stderr: int | IO[bytes] | None = None
    process: subprocess.Popen[bytes] = field(init=False)
    _started_at: float = 0
    _pause: float = 0
    _restart_at: float | None = None

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def start(self) -> "Part":
        self.process = subprocess.Popen(
            self.argv,
            env=self.env,
            cwd=self.cwd,
            stdin=subprocess.DEVNULL,
            stdout=self.stdout,
            stderr=self.stderr,
            start_new_session=True,  # Ctrl-C reaches the supervisor, which ends parts in order.
        )
        self.watcher.watch(self.process.pid)
        self._started_at, self._restart_at = time.monotonic(), None
        return self

    def revive(self) -> None:
        """Start the part again if it has died: at once, or later each time that it dies young."""
        now = time.monotonic()
        if self._restart_at is None and not self.running:
            self._release()
            if now - self._started_at > _STEADY_SECONDS:
                self._pause = 0
            log.warning("The %s ended with status %d.", self.name, self.process.returncode)
            self._restart_at = now + self._pause
            self._pause = min(_LONGEST_PAUSE_SECONDS, self._pause * 2 or 0.5)
        if self._restart_at is not None and now >= self._restart_at:
            log.info("Starting the %s again.", self.name)
            self.start()

    def ask_to_end(self) -> None:
        self.process.send_signal(signal.SIGTERM)

    def end(self, seconds: float) -> None:
        """Wait for a part that was asked to end, and kill it if it does not."""
        try:
            self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            log.warning("The %s did not end when asked, and is being killed.", self.name)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self._release()

    def _release(self) -> None:
        self.watcher.forget(self.process.pid)
        if self.process.stdout:
            self.process.stdout.close()
