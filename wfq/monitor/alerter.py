"""Watches the fleet and delivers its alerts. Every coordinator and clock runs it on a thread.

A pass only talks to Redis. Whatever talks to a destination is an errand on a thread of its own,
so one that hangs holds up neither the others nor the check-in that keeps this alerter's holds.
"""

import atexit
import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from wfq.client import links
from wfq.ledger import alert_tests, alerters, deliveries
from wfq.ledger.alerters import Briefing, Presence
from wfq.ledger.outages import guarded, keep_up
from wfq.ledger.store import Store
from wfq.model.errors import FleetUnavailable, WfqError
from wfq.model.settings import Settings
from wfq.monitor import courier, last_known, sending, wording
from wfq.monitor.outage import Outage

log = logging.getLogger(__name__)

_OUTAGE_PAUSE_SECONDS = 0.25
_PARTING_SECONDS = 3
_BEATS_WITH_NOWHERE_TO_SEND = 2  # between passes; a lease is at least five


class Alerter:
    def __init__(
        self,
        store: Store,
        cache: Path,
        stop: threading.Event,
        environment: Mapping[str, str] = os.environ,
        send: sending.Send = sending.send,
    ) -> None:
        self.me = Presence()
        self._errands: dict[str, threading.Thread] = {}
        self._store, self._stop, self._environment, self._send = store, stop, environment, send
        self._copy = last_known.path_for(store, cache)
        self._settings = last_known.read(self._copy)
        self._urls: dict[str, str] = {}
        self._checked: dict[str, bool] = {}
        self._others: list[Presence] = []
        self._outage: Outage | None = None

    def work(self) -> float:
        """Make one pass. Gives the seconds to rest."""
        started = time.monotonic()
        try:
            briefing = self._check_in()
            if self._outage:
                self._outage.record(self._store)
                self._outage = None
            alerters.watch_services(self._store, self._settings)
            self._hand_out(briefing)
        except FleetUnavailable as error:
            self._sit_out(str(error), started)
            return _OUTAGE_PAUSE_SECONDS
        return briefing.beat / 1000 * (1 if self.me.has else _BEATS_WITH_NOWHERE_TO_SEND)

    def finish(self, seconds: float = _PARTING_SECONDS) -> None:
        """Let messages under way arrive and be recorded, or the next alerter would repeat them."""
        give_up = time.monotonic() + seconds
        for thread in list(self._errands.values()):
            thread.join(give_up - time.monotonic())

    def _check_in(self) -> Briefing:
        briefing = alerters.check_in(self._store, self.me, self._settings)
        if briefing.settings != self._settings:
            last_known.write(self._copy, briefing.settings)
        settings = self._settings = briefing.settings
        self._others = briefing.alerters
        names = filter(None, (*settings.destinations(), settings.heartbeat))
        urls = {name: sending.url_of(name, self._environment) for name in names}
        self._urls = {name: url for name, url in urls.items() if url and self._usable(name, url)}
        if (has := {name: name in self._urls for name in urls}) == self.me.has:
            return briefing
        for name in sorted(urls.keys() - self.me.has.keys()):
            if not urls[name]:
                log.warning("[alerts] names %s, which is not set for this service.", name)
        self.me = replace(self.me, has=has)
        return self._check_in()

    def _usable(self, name: str, url: str) -> bool:
        """Found out now, since this service may later be the only one left to send."""
        if name not in self._checked and name != self._settings.heartbeat:
            self._checked[name] = self._send(url, sending.ONLY_CHECK) != sending.UNUSABLE
            if not self._checked[name]:
                log.warning("[alerts] names %s. %s", self._settings.name_of(name), sending.UNUSABLE)
        return self._checked.get(name, True)

    def _hand_out(self, briefing: Briefing) -> None:
        store, settings = self._store, self._settings
        for name in self._urls.keys() & briefing.work:
            turn = partial(courier.deliver, store, name, self.me.token, settings)
            self._start(name, partial(turn, self._find_pages, self._to(name), self._stop))
        for request in alert_tests.untaken(briefing.tests):
            if url := self._urls.get(request.destination):
                self._start(f"test {request.destination}", partial(self._test, request, url))
        if url := self._urls.get(settings.heartbeat or ""):
            self._start("heartbeat", partial(self._beat, url))

    def _find_pages(self) -> str | None:
        try:
            return links.pages_url(self._store, Settings.read())
        except (WfqError, OSError):  # An alert with no link is better than none.
            return None

    def _sit_out(self, cause: str, since: float) -> None:
        self._outage = self._outage or Outage(self.me, self._others, self._settings, cause, since)
        for name in self._urls.keys() & self._settings.destinations():
            if self._outage.is_due(name):
                self._start(f"outage {name}", partial(self._outage.tell, name, self._to(name)))

    def _test(self, request: alert_tests.Request, url: str) -> None:
        if alert_tests.take(self._store, request, self.me.token):
            if not (failure := self._send(url, wording.trial(request.severity))):
                deliveries.end_backoff(self._store, request.destination)
            alert_tests.answer(self._store, request, alert_tests.Answer(self.me.host, failure))

    def _beat(self, url: str) -> None:
        if alerters.take_heartbeat(self._store, self.me, self._settings):
            alerters.note_heartbeat(self._store, self.me, self._send(url, ()))

    def _to(self, destination: str) -> Callable[[wording.Message], str | None]:
        return partial(self._send, self._urls[destination])

    def _start(self, name: str, errand: Callable[[], object]) -> None:
        if name not in self._errands or not self._errands[name].is_alive():
            thread = threading.Thread(target=guarded, args=(errand, self._stop), daemon=True)
            thread.start()
            self._errands[name] = thread


def serve(store: Store, stop: threading.Event) -> None:
    alerter = Alerter(store, Settings.read().cache_dir, stop)
    atexit.register(alerter.finish)
    keep_up(alerter.work, stop)
