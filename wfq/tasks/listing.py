"""Celery's task events for the steps that came to a slot with no Celery message, for Flower.

They go out together a moment later, with their own times, from a thread that holds up no slot.
Redis keeps no events, so when nobody hears the first, the rest are not worth sending.
"""

import contextlib
import os
import threading
import time
from collections import Counter, deque
from functools import partial
from typing import Any

from celery import Celery
from celery.events.dispatcher import EventDispatcher
from celery.worker.control import Panel

from wfq.model.outcome import Outcome
from wfq.tasks.app import StepFailed
from wfq.tasks.hints import TASK

_GATHER_SECONDS = 0.2
_MOST_UNSENT = 100_000  # The oldest go, if Redis takes steps and no events.

# An attempt and a time; then its label and 0 at its start, or its error and its start at its end.
_Note = tuple[str, float, str, float]


class Listing:
    def __init__(self, app: Celery, hostname: str) -> None:
        self._app = app
        self._hostname = hostname
        self._running: dict[str, tuple[str, float]] = {}  # by attempt, its label and its start
        self._totals: Counter[str] = Counter()  # by label, of those that have begun
        self._unsent: deque[_Note] = deque(maxlen=_MOST_UNSENT)
        self._news = threading.Event()
        self._closed = threading.Event()
        self._sender = threading.Thread(target=self._serve, daemon=True)
        self._sender.start()

    def began(self, attempt: str, label: str) -> None:
        self._running[attempt] = label, (now := time.time())
        self._note((attempt, now, label, 0))

    def ended(self, attempt: str, outcome: Outcome) -> None:
        now = time.time()
        _, began = self._running.pop(attempt, ("", now))
        failure = "" if outcome.status == "succeeded" else outcome.error or outcome.status
        self._note((attempt, now, failure, began))

    def add_to_celerys_accounts(self) -> None:
        """Its heartbeats, and its answers to Flower. Before the worker is made."""
        running, totals = self._running, self._totals
        active, stats = Panel.data["active"], Panel.data["stats"]

        class Dispatcher(EventDispatcher):  # type: ignore[misc]
            def send(self, kind: str, **fields: Any) -> Any:
                if "active" in fields:
                    fields["active"] += len(running)
                    fields["processed"] += totals.total()
                return super().send(kind, **fields)

        def all_stats(state: object, **options: object) -> Any:
            said = stats(state, **options)
            return said | {"total": said["total"] + totals.copy()}

        self._app.events.dispatcher_cls = Dispatcher
        Panel.data["stats"] = all_stats
        Panel.data["active"] = lambda state, **options: active(state, **options) + self._active()

    def close(self) -> None:
        self._closed.set()
        self._news.set()
        self._sender.join(1)

    def _active(self) -> list[dict[str, object]]:
        """As `celery inspect active` describes a task."""
        common = {"type": TASK, "kwargs": {}, "hostname": self._hostname, "worker_pid": os.getpid()}
        common |= {"acknowledged": False, "delivery_info": {}}
        return [
            {"id": attempt, "name": label, "args": [attempt], "time_start": began, **common}
            for attempt, (label, began) in self._running.copy().items()
        ]

    def _note(self, note: _Note) -> None:
        self._unsent.append(note)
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
                    notes = [self._unsent.popleft() for _ in range(len(self._unsent))]
                    self._totals.update(label for _, _, label, began in notes if not began)
                    _send(sending, notes[:1])
                    if sending.producer.channel.heard_by:
                        _send(sending, notes[1:])
                    events = sending
            if is_last:
                return
            if self._closed.is_set():
                self._news.set()

    def _dispatcher(self) -> Any:
        connection = self._app.connection_for_write()
        buffering = {"buffer_group": {"task"}, "buffer_limit": 1000, "buffer_while_offline": False}
        return self._app.events.Dispatcher(connection, self._hostname, **buffering)


def _send(events: Any, notes: list[_Note]) -> None:
    for attempt, at, text, began in notes:
        send = partial(events.send, uuid=attempt, timestamp=at)
        if not began:
            about = {"name": text, "args": repr([attempt]), "root_id": attempt.partition(":")[0]}
            send("task-received", kwargs="{}", retries=0, **about)
            send("task-started")
        elif text:
            send("task-failed", exception=repr(StepFailed(text)), traceback="")
        else:
            send("task-succeeded", result="'succeeded'", runtime=at - began)
    events.flush()
