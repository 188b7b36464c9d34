"""Holds off a Mac's idle sleep while a step runs.

One `caffeinate` covers all of a worker's steps, and lingers after the last, so that a stream of
short steps does not start one each. It watches the worker's pid, so it cannot outlive the worker.
"""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

log = logging.getLogger(__name__)

ON_A_MAC = sys.platform == "darwin"
LINGER_SECONDS = 5.0


class Awake:
    """Shared by all of a worker's slot threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._steps = 0
        self._busy_lately = False
        self._keeping = False
        self._warned = False

    def held(self) -> AbstractContextManager[None]:
        return self._held() if ON_A_MAC else nullcontext()

    @contextmanager
    def _held(self) -> Iterator[None]:
        with self._lock:
            if not self._keeping:
                threading.Thread(target=self._keep, name="wfq-awake", daemon=True).start()
                self._keeping = True
            self._steps += 1
        try:
            yield
        finally:
            with self._lock:
                self._steps -= 1
                self._busy_lately = True

    def _keep(self) -> None:
        process = None
        while self._still_wanted():
            if process is None or process.poll() is not None:
                process = self._caffeinate()
            time.sleep(LINGER_SECONDS)
        if process:
            process.terminate()
            process.wait()

    def _still_wanted(self) -> bool:
        with self._lock:
            self._keeping = self._steps > 0 or self._busy_lately
            self._busy_lately = False
            return self._keeping

    def _caffeinate(self) -> subprocess.Popen[bytes] | None:
        try:
            return subprocess.Popen(
                ["caffeinate", "-i", "-w", str(os.getpid())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # The Ctrl-C that starts a drain must not reach it.
            )
        except OSError as error:
            if not self._warned:
                log.warning(
                    "This Mac may sleep during a step, since caffeinate did not start: %s. "
                    "Put /usr/bin on the worker's PATH.",
                    error.strerror,
                )
                self._warned = True
            return None
