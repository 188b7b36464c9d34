"""Of all that Celery would do for a message, a worker does two things: claim, and describe itself.

Otherwise whoever can write to Redis would have more of a worker than the steps that it trusts.
"""

import logging
from typing import Any

from celery import Celery
from celery.exceptions import InvalidTaskError
from celery.worker.consumer import Consumer
from celery.worker.control import Panel
from celery.worker.request import Request

from wfq.tasks.hints import ATTEMPT, TASK

log = logging.getLogger(__name__)

_HEADERS = ("lang", "task", "id", "shadow", "root_id", "argsrepr", "kwargsrepr")
_QUESTIONS = (  # Flower's
    *("ping", "stats", "conf", "registered", "active_queues"),
    *("active", "reserved", "scheduled", "revoked"),
)


class HintRequest(Request):  # type: ignore[misc]
    """Made from a hint's id alone. Its body, which could name tasks to follow it, is not read."""

    def __init__(self, message: Any, **options: Any) -> None:
        said = message.headers
        attempt = said.get("id")
        if not isinstance(attempt, str) or not ATTEMPT.fullmatch(attempt):
            raise InvalidTaskError("its id is not an attempt's")
        headers = {name: said[name] for name in _HEADERS if name in said} | {"task": TASK}
        options |= {"headers": headers, "body": ([attempt], {}, {}), "decoded": True}
        super().__init__(message, **options)

    def acknowledge(self) -> None:
        """Hints are consumed unacknowledged, which saves two round trips for each."""


class _HintConsumer(Consumer):  # type: ignore[misc]
    def on_decode_error(self, message: Any, exc: Exception) -> None:
        """Celery's own would quote the message's body and headers."""
        found = ATTEMPT.fullmatch(str((message.headers or {}).get("id")))
        about = f" for attempt {found[0]}" if found else ""
        log.critical("Dropped a message%s, which could not be decoded.", about, exc_info=exc)
        message.ack()


def confine(app: Celery) -> None:
    """Before the worker is made. Remote control is one table for the whole process."""
    app.conf.accept_content = ["json"]
    app.conf.worker_consumer = _HintConsumer
    for name in set(app.tasks) - {TASK}:
        app.tasks.unregister(name)
    for name in set(Panel.data) - set(_QUESTIONS):
        del Panel.data[name]
