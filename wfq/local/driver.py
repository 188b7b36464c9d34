"""Drives one family in this process: starts its attempts, cuts them off, and gives its notices."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias, TypeVar

from wfq.local.attempt_threads import AttemptThreads
from wfq.local.family import Family
from wfq.local.gate import Gate
from wfq.local.keeping import Keeping
from wfq.local.limiter import Limiter
from wfq.local.loose_ends import Notice
from wfq.local.turns import Ending, Sight, Turns
from wfq.local.work import Perform
from wfq.model.errors import UnknownRun
from wfq.model.times import SECOND, local_now

log = logging.getLogger(__name__)

T = TypeVar("T")
Tell: TypeAlias = Callable[[str, Any], None]  # a notice's kind and body


class Driver:
    def __init__(
        self,
        keeping: Keeping,
        *,
        lease_ms: int = 0,
        skip_waits: bool = False,
        limiter: Limiter | None = None,
    ) -> None:
        """A lease is for a stored family, which is parked whenever it only waits.

        With `skip_waits`, the clock jumps to the next timer whenever no attempt is running.
        """
        self.keeping = keeping
        self._turns = Turns(lease_ms, Gate(limiter or Limiter({}), self.wake))
        self._threads = AttemptThreads(self._now)
        self._skip_waits = skip_waits
        self._skipped = 0

    def wake(self) -> None:
        """The family has changed. Any thread may call this, and the next two."""
        self._threads.wake()

    def admit(self) -> None:
        """The run has a slot. Until then no attempt starts."""
        self._turns.admitted = True
        self.wake()

    def leave(self) -> None:
        """Start nothing more, and park the family once its running attempts have ended."""
        self._turns.leaving = True
        self.wake()

    @property
    def is_awaited(self) -> bool:
        return self._threads.has_news

    def take_hold(self, family: Family) -> None:
        self._turns.take_hold(family, self._now())

    def drive(self, perform: Perform, tell: Tell) -> Ending:
        """Block until the root has `ended`, when its last notices are left for `conclude`.

        However this ends, its attempts have been cut off and waited for, so it leaves no process.
        """
        threads = self._threads

        def turn() -> Sight | Ending:
            # It answers every wake so far. One left unread would start a parked run's driver anew.
            threads.wait(0)
            return self.keeping.change(self._turn)

        try:
            while isinstance(sight := self._persist(turn), Sight):
                self._turns.has_held = True
                threads.forget_ended()
                threads.cut_all_but(sight.wanted)
                for work in sight.starting:
                    threads.start(perform, work)
                self._give(sight.notices, tell)
                if not sight.notices:
                    self._rest(sight.next_at)
            return sight
        finally:
            threads.end_all()
            self._turns.gate.give_back_all_but(())

    def conclude(self, tell: Tell, close: Callable[[Family], object]) -> None:
        self._give(self._persist(lambda: self.keeping.read(self._turns.untold)), tell)
        self._persist(lambda: self.keeping.change(close))

    def _now(self) -> int:
        return local_now() + self._skipped

    def _turn(self, family: Family) -> Sight | Ending:
        return self._turns.take(family, self._threads.ended, self._threads.running, self._now())

    def _give(self, notices: list[Notice], tell: Tell) -> None:
        for notice in notices:
            if notice.body:  # A question may have been withdrawn before it was put.
                self._persist(partial(tell, notice.kind, notice.body))
            self._turns.told = notice.number

    def _persist(self, call: Callable[[], T]) -> T:
        """A store that is down must not cost a stored run the outcome of a step."""
        failures = 0
        while True:
            try:
                return call()
            except Exception as error:
                failures += 1
                if not self._turns.lease_ms or isinstance(error, UnknownRun):
                    raise
                if self._turns.leaving and failures > 3:
                    raise
                if failures == 1:
                    log.exception("The store failed on run %s, which waits.", self.keeping.id)
                self._threads.wait(min(0.05 * 2 ** min(failures, 10), 5))

    def _rest(self, next_at: int | None) -> None:
        # Woken each second, since a timeout does not count the time that a Mac sleeps.
        wait = min(SECOND, self._turns.lease_ms // 4 or SECOND)
        if next_at is not None:
            if self._skip_waits and not (self._threads.running or self._threads.has_news):
                self._skipped += max(0, next_at - self._now())
            wait = min(wait, next_at - self._now())
        self._threads.wait(max(wait, 0) / 1000)
