"""Sends a worker's attempts' logs twice a second, and goes on trying for those that have ended."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from wfq.ledger.store import Store
from wfq.model.errors import WfqError
from wfq.model.runs import AttemptId
from wfq.tasks.attempt_log import AttemptLog

log = logging.getLogger(__name__)

BACKLOG_BYTES = 32 * 2**20  # of attempts that have ended

_PAUSE_SECONDS = 0.5
_LEAST_BYTES = 4096  # what a log costs the worker, however short it is


class LogSender:
    def __init__(self, store: Store, worker: str) -> None:
        self._store = store
        self._worker = worker
        self._lock = threading.Lock()
        self._logs: dict[AttemptLog, int] = {}  # with its share of the backlog, once it has ended
        self._busy = threading.Event()
        self._backlog = 0
        self._overflowed = False

    @contextmanager
    def sending(self, attempt: AttemptId) -> Iterator[AttemptLog]:
        written = AttemptLog(self._store, attempt, self._worker)
        with self._lock:
            self._logs[written] = 0
            if not self._busy.is_set():
                self._busy.set()
        try:
            yield written
        finally:
            self._keep_if_unsent(written)

    def finish(self, written: AttemptLog) -> None:
        """Try once to send the rest, so that a log is whole by the time its step is seen to end."""
        written.closed = True
        with suppress(WfqError):
            written.send()

    def send(self) -> None:
        """One pass. The worker's own loop says when Redis is away."""
        with self._lock:
            logs = list(self._logs.items())
        with suppress(WfqError):
            for written, share in logs:
                written.send()
                if share:
                    with self._lock:
                        self._backlog -= self._logs.pop(written)
            self._overflowed = False

    def serve(self, stop: threading.Event) -> None:
        """With no logs it sleeps, and hears of `stop` only with the next."""
        while self._busy.wait() and not stop.wait(_PAUSE_SECONDS):
            self.send()
            with self._lock:
                if not self._logs:
                    self._busy.clear()

    def _keep_if_unsent(self, written: AttemptLog) -> None:
        written.closed = True
        unsent = written.unsent
        share = max(unsent, _LEAST_BYTES)
        with self._lock:
            del self._logs[written]
            if unsent and self._backlog + share <= BACKLOG_BYTES:
                self._logs[written] = share
                self._backlog += share
            elif unsent and not self._overflowed:
                self._overflowed = True
                log.warning(
                    "Redis takes no logs, and %d MB wait. Further steps' logs are being dropped.",
                    BACKLOG_BYTES // 2**20,
                    extra={"worker": self._worker},
                )
