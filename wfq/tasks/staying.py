"""A slot that has run one step stays for more, for as long as they keep coming.

A Celery message costs a worker more than the rest of a short step does. So Celery wakes a slot,
which then takes from the queues itself, each in its turn. While it stays, it is busy to Celery.
"""

import contextlib
import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from wfq.ledger import seats
from wfq.ledger.members import Member
from wfq.ledger.outages import persist
from wfq.ledger.seats import Seat, Taken
from wfq.ledger.store import Store
from wfq.model.errors import FleetUnavailable
from wfq.model.outcome import Outcome
from wfq.tasks.hints import ATTEMPT
from wfq.tasks.listing import Listing
from wfq.tasks.slot import Slots

log = logging.getLogger(__name__)


class Staying:
    """Shared by all of a worker's slot threads."""

    def __init__(
        self, store: Store, worker: Member, slots: Slots, listing: Listing, queues: Sequence[str]
    ) -> None:
        self._store = store
        self._worker = worker
        self._slots = slots
        self._listing = listing
        self._queues = deque(queues)
        self._turning = threading.Lock()
        self._seats: set[Seat] = set()
        self._ended = False

    def take_from(self, queues: Sequence[str]) -> None:
        """These too, and for good: a worker's own queue is listed only while a step waits in it."""
        with self._turning:
            self._queues.extend(set(queues).difference(self._queues))

    def stay(self) -> None:
        """Until no step comes for a moment, or the worker ends."""
        seat = Seat(self._store, self._worker, threading.current_thread().name)
        self._seats.add(seat)
        try:
            with contextlib.suppress(FleetUnavailable):
                self._stay(seat)
        except Exception:
            log.exception("A slot met a fault in wfq itself, and takes only Celery's messages.")
        finally:
            self._seats.discard(seat)

    def end(self) -> None:
        """Take nothing more. What a slot has claimed by now, it still runs."""
        self._ended = True
        with contextlib.suppress(FleetUnavailable):
            if staying := self._seats.copy():
                seats.clear(self._store, staying, self._in_turn())

    @property
    def _over(self) -> bool:
        """A step that a shutdown has killed is reported as soon as `draining` is set."""
        return self._ended or self._slots.draining.is_set()

    def _stay(self, seat: Seat) -> None:
        if not self._over:
            self._persist(seat, partial(seat.take, self._in_turn()))
        while seat.taken or seat.sitting:
            if taken := seat.taken:
                seat.taken = None
                self._run(seat, taken)
            elif self._over:
                return seats.clear(self._store, [seat], self._in_turn())
            else:
                self._persist(seat, seat.sit)
        return None

    def _run(self, seat: Seat, taken: Taken) -> None:
        def report(attempt: str, token: str, outcome: Outcome) -> str:
            return seat.take([] if self._over else self._in_turn(), (attempt, token, outcome))

        if ATTEMPT.fullmatch(taken.attempt):
            began = partial(self._listing.began, taken.attempt)
            self._listing.ended(taken.attempt, self._slots.run(taken, report, began))

    def _in_turn(self) -> list[str]:
        with self._turning:
            self._queues.rotate(-1)
            return list(self._queues)

    def _persist(self, seat: Seat, call: Callable[[], object]) -> None:
        """A slot with no step does not keep a draining worker waiting for Redis."""
        try:
            persist(call, self._slots.draining, quiet=True)
        except FleetUnavailable:
            if not seat.has_claimed:
                raise
            persist(call, self._slots.leases.dropping, quiet=True)
