"""Where a family is kept: in this process, or in the host's store, where any process may move it.

A stored family changes only by compare-and-swap of its whole record. So of two decisions, or of a
decision and an expiry or a stop, one lands, and the other is then judged against the result.
"""

import threading
from collections.abc import Callable
from typing import TypeVar

from wfq.ledger.local_stores import ParkingStore
from wfq.local import parked_records
from wfq.local.family import Family
from wfq.local.family_text import FamilyText
from wfq.model.errors import UnknownRun
from wfq.model.reports import Report

T = TypeVar("T")


class Keeping:
    """In memory. Within a process, a run's driver and all its handles share one."""

    is_stored = False

    def __init__(self, run_id: str, family: Family | None) -> None:
        self.id = run_id
        self.ended = threading.Event()  # this process has seen to its record, or failed to
        self.report: Report | None = None
        self.fault: BaseException | None = None
        self._family = family
        self._lock = threading.Lock()

    def read(self, look: Callable[[Family], T]) -> T:
        with self._lock:
            return look(self._current())

    def change(self, move: Callable[[Family], T]) -> T:
        """`move` may be called again, on a newer family."""
        return self.read(move)

    def forget(self) -> None:
        """Let go of the memory, if a store has it all."""

    def _current(self) -> Family:
        assert self._family
        return self._family


class Parked(Keeping):
    is_stored = True

    def __init__(self, run_id: str, store: ParkingStore) -> None:
        super().__init__(run_id, None)
        self._store = store
        self._revision = self._state = ""
        self._text = FamilyText()

    def begin(self, family: Family) -> bool:
        record = parked_records.record_of(family, FamilyText())
        return self._store.swap_parked(self.id, None, record)

    def change(self, move: Callable[[Family], T]) -> T:
        with self._lock:
            while True:
                family = self._current()
                self._family = None  # Until the store agrees, it is a guess.
                result = move(family)
                record = parked_records.record_of(family, self._text)
                if record["state"] != self._state:
                    if not self._store.swap_parked(self.id, self._revision, record):
                        continue
                    self._revision, self._state = record["revision"], record["state"]
                self._family = family
                return result

    def forget(self) -> None:
        with self._lock:
            self._family, self._state, self._text = None, "", FamilyText()

    def remove(self) -> None:
        with self._lock:
            self._current()
            self._store.swap_parked(self.id, self._revision, None)

    def _current(self) -> Family:
        if (record := self._store.load_parked(self.id)) is None:
            raise UnknownRun(
                f"The store has no run {self.id}. It keeps those of workflows that have a human "
                "or wait step, by their whole id, until their values expire."
            )
        if self._family is None or record["revision"] != self._revision:
            self._family = parked_records.family_of(record)
            self._revision, self._state = record["revision"], record["state"]
        return self._family
