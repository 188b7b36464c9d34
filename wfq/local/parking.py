"""A Runner's side of the runs in its store: finding them, and taking up those that are due."""

import logging
import threading
import time
from contextlib import suppress
from weakref import WeakValueDictionary

from wfq.ledger.local_stores import ParkingStore
from wfq.local import kept_events, parked_records
from wfq.local.carrier import Carrier
from wfq.local.family import Family
from wfq.local.keeping import Parked
from wfq.local.questions import Approval, approvals_of
from wfq.model.effects import Alert
from wfq.model.errors import UnknownRun, WfqError
from wfq.model.times import local_now

log = logging.getLogger(__name__)

_PERIOD_SECONDS = 1.0
_SHUN_SECONDS = 60.0


class Parking:
    def __init__(self, store: ParkingStore, carrier: Carrier) -> None:
        self._store, self._carrier = store, carrier
        self._known: WeakValueDictionary[str, Parked] = WeakValueDictionary()
        self._shunned: dict[str, float] = {}  # runs that cannot go on here, and until when
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def open(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def keeping_of(self, run_id: str) -> Parked:
        with self._lock:
            return self._known.setdefault(run_id, Parked(run_id, self._store))

    def approvals(self) -> list[Approval]:
        found, now = [], local_now()
        for record in self._store.list_parked():
            try:
                found += approvals_of(parked_records.family_of(record), now)
            except WfqError as error:  # One bad record must not hide the others.
                log.error("%s", error)
        return sorted(found, key=lambda each: each["since"])

    def tick(self, now: int) -> None:
        """One pass: what has expired, what a dead process left, and what is due to be deleted."""
        records = list(self._store.due_parked(now))
        due = [name for name in records if not name.startswith(kept_events.PREFIX)]
        self._shunned = {name: self._shunned[name] for name in due if name in self._shunned}
        for run_id in due:
            if not self._closed.is_set() and self._shunned.get(run_id, 0) <= time.monotonic():
                with suppress(UnknownRun):  # Another process has just deleted it.
                    self._take_up(self.keeping_of(run_id), now)
        if len(due) < len(records) and self._carrier.events:
            self._carrier.events.sweep()

    def _take_up(self, keeping: Parked, now: int) -> None:
        try:
            kept_until, trouble = keeping.read(lambda each: (each.kept_until, self._trouble(each)))
        except UnknownRun:
            raise
        except WfqError as error:
            return self._shun(keeping.id, str(error))
        if trouble:
            self._shun(keeping.id, trouble)
        if kept_until is None:
            if thread := self._carrier.wake(keeping):
                thread.join(0.05)  # So that a thousand expiries are not a thousand threads.
        elif kept_until <= now:
            keeping.remove()
        return None

    def _trouble(self, family: Family) -> str | None:
        has_work = family.at_stage("ready") or family.at_stage("running")
        unstarted = family.runs[family.root].progress.started_at is None and not family.line
        return self._carrier.obstacle(family) if has_work or unstarted else None

    def _shun(self, run_id: str, message: str) -> None:
        if run_id not in self._shunned:
            self._carrier.hooks.sound(Alert("no_worker", message, "high", run_id=run_id))
        self._shunned[run_id] = time.monotonic() + _SHUN_SECONDS

    def _serve(self) -> None:
        failing = False
        while not self._closed.is_set():
            try:
                self.tick(local_now())
                failing = False
            except Exception:
                if not failing:
                    log.exception("The store's parked runs cannot be read. Trying on.")
                failing = True
            self._closed.wait(_PERIOD_SECONDS)
