"""One turn at one destination: read what is new, send it if it is due, and record both."""

import json
import logging
import threading
import time
from collections.abc import Callable
from dataclasses import asdict

from wfq.ledger import deliveries
from wfq.ledger.outages import persist
from wfq.ledger.store import Store
from wfq.model.config import Alerts
from wfq.model.times import SECOND
from wfq.monitor.digest import Digest
from wfq.monitor.storm import Storm
from wfq.monitor.wording import Message, message_for

log = logging.getLogger(__name__)

_FAILURES_TO_COMPLAIN = 10  # about nine minutes of trying


def backoff(failures: int, settings: Alerts) -> int:
    return min(SECOND << min(failures - 1, 40), settings.longest_retry)


def deliver(
    store: Store,
    destination: str,
    token: str,
    settings: Alerts,
    find_pages: Callable[[], str | None],
    send: Callable[[Message], str | None],
    stop: threading.Event,
) -> None:
    if not (hold := deliveries.take(store, destination, token)):
        return
    started = time.monotonic()
    digest, storm = Digest.load(hold.digest), Storm(**json.loads(hold.storm or "{}"))
    least, cursor, passed = settings.destinations()[destination], hold.cursor, hold.passed
    for entry, at, alert in deliveries.after(store, cursor):
        cursor, passed = entry, passed + 1
        if deliveries.is_for(alert, least):
            digest.add(at, alert)
    digest.trimmed += hold.trimmed

    state: dict[str, str | int] = {"cursor": cursor, "passed": passed}
    name, complaint = settings.name_of(destination), ""
    due_at = storm.due_at(digest, settings.group_for)
    if digest.count and hold.now >= max(due_at, hold.retry_at):
        failure = send(message_for(digest, find_pages()))
        now = hold.now + round((time.monotonic() - started) * SECOND)
        if failure:
            failures = hold.failures + 1
            state |= {"failure": failure, "failures": failures, "failed_by": token}
            state |= {"failed_at": now, "retry_at": now + backoff(failures, settings)}
            if failures == 1:
                log.warning("Alerts wait for %s, and will be tried again. %s", name, failure)
            if failures == _FAILURES_TO_COMPLAIN:
                complaint = f"Alerts wait for {name}, which has failed {failures} times. {failure}"
        else:
            state |= dict.fromkeys(("failure", "failures", "failed_by", "retry_at"), "")
            storm = storm.after(digest, now, settings.group_for)
            state |= {
                "delivered_at": now,
                "delivered_to": cursor,
                "storm": json.dumps(asdict(storm)),
            }
            digest = Digest()
            if hold.failures:
                log.info("%s takes alerts again.", name)
    if digest.count:
        state |= {"digest": digest.dump(), "waiting": digest.count, "due_at": due_at}
    else:
        state |= dict.fromkeys(("digest", "waiting", "due_at"), "")
    persist(
        lambda: deliveries.settle(store, destination, token, state, complaint), stop, quiet=True
    )
