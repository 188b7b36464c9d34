"""Celery's task events for the steps that came to a slot with no Celery message, for Flower.

They go out together a moment later, with their own times, from a thread that holds up no slot.
"""

import contextlib
import os
import threading
import time
from collections import deque
from typing import Any

from celery import Celery

from wfq.model.outcome import Outcome
from wfq.tasks.app import StepFailed
from wfq.tasks.hints import TASK

_GATHER_SECONDS = 0.2
_MOST_UNSENT = 100_000  # The oldest go, if Redis takes steps and no events.


class Listing:
    def __init__(self, app: Celery, hostname: str) -> None:
        self._app = app
        self._hostname = hostname
        self._running: dict[str, tuple[str, float]] = {}  # by attempt, its label and its start
        self._unsent: deque[dict[str, Any]] = deque(maxlen=_MOST_UNSENT)
        self._news = threading.Event()
        self._closed = threading.Event()
        self._sender = threading.Thread(target=self._serve, daemon=True)
        self._sender.start()

    def began(self, attempt: str, label: str) -> None:
        now = time.time()
        self._running[attempt] = label, now
        about = {"name": label, "args": repr([attempt]), "root_id": attempt.partition(":")[0]}
        self._note("task-received", attempt, now, kwargs="{}", retries=0, **about)
        self._note("task-started", attempt, now)

    def ended(self, attempt: str, outcome: Outcome) -> None:
        now = time.time()
        _, began = self._running.pop(attempt, ("", now))
        if outcome.status == "succeeded":
            self._note("task-succeeded", attempt, now, result="'succeeded'", runtime=now - began)
        else:
            failure = repr(StepFailed(outcome.error or outcome.status))
            self._note("task-failed", attempt, now, exception=failure, traceback="")

    def active(self) -> list[dict[str, object]]:
        """As `celery inspect active` describes a task."""
        common = {"type": TASK, "kwargs": {}, "hostname": self._hostname, "worker_pid": os.getpid()}
        return [
            {"id": attempt, "name": label, "args": [attempt], "time_start": began, **common}
            for attempt, (label, began) in self._running.copy().items()
        ]

    def close(self) -> None:
        self._closed.set()
        self._news.set()
        self._sender.join(1)

    def _note(self, kind: str, attempt: str, at: float, **fields: object) -> None:
        self._unsent.append({"type": kind, "uuid": attempt, "timestamp": at, **fields})
        if not self._news.is_set():
            self._news.set()

    def _serve(self) -> None:
        events = None
        while self._news.wait():
            is_last = self._closed.wait(_GATHER_SECONDS)
            self._news.clear()
            # Events are only ever for show, and the worker's own loop says when Redis is away.
            with contextlib.suppress(Exception):
                if self._unsent:
                    sending, events = events or self._dispatcher(), None
                    for _ in range(len(self._unsent)):
                        sending.send(**self._unsent.popleft())
                    sending.flush()
                    events = sending
            if is_last:
                return
            if self._closed.is_set():
                self._news.set()

    def _dispatcher(self) -> Any:
        connection = self._app.connection_for_write()
        buffering = {"buffer_group": {"task"}, "buffer_limit": 1000, "buffer_while_offline": False}
        return self._app.events.Dispatcher(connection, self._hostname, **buffering)
