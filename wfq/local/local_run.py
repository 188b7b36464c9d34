"""A run with no fleet, as whoever started it holds it."""

import math
import threading
import time
from collections.abc import Callable
from typing import Protocol

from wfq.local import hearing, moves, questions
from wfq.local.family import Family
from wfq.local.family_report import report_on
from wfq.local.keeping import Keeping
from wfq.local.kept_events import KeptEvents
from wfq.local.questions import Approval
from wfq.model.decisions import Answer, this_user
from wfq.model.errors import Refused, WfqError
from wfq.model.events import StopRequested
from wfq.model.kinds.human import Decision
from wfq.model.reports import Report, output_of
from wfq.model.requests import Duration, checked_seconds
from wfq.model.times import local_now
from wfq.model.values import Json

_POLL_SECONDS = 0.25


class _Carrier(Protocol):
    events: KeptEvents | None

    @property
    def obstacle(self) -> Callable[[Family], str | None]: ...

    def wake(self, keeping: Keeping) -> object: ...


class LocalRun:
    """It goes on in the background: for as long as the process does, or in a Runner's store."""

    def __init__(self, keeping: Keeping, carrier: _Carrier) -> None:
        self.id = keeping.id
        self._keeping = keeping
        self._carrier = carrier

    def __repr__(self) -> str:
        return f"LocalRun(id={self.id!r})"

    def result(self, timeout: Duration | None = None) -> Json:
        """The run's output. Raises RunFailed, or TimeoutError after `timeout` seconds."""
        return output_of(self.wait(timeout))

    def wait(self, timeout: Duration | None = None) -> Report:
        """The report of the run once it has ended, however it did. Raises TimeoutError."""
        if not self.has_ended(timeout):
            seconds = checked_seconds(timeout, "timeout")
            raise TimeoutError(f"Run {self.id} has not ended after {seconds:g}s. It goes on.")
        if fault := self._keeping.fault:
            raise WfqError(f"Run {self.id} was not recorded: {fault}") from fault
        return self._keeping.report or self._keeping.read(report_on)

    def inspect(self, *, items: bool = False) -> Report:
        """The run's steps, and what each waits for. With `items`, every item of its fan-outs."""
        if self._keeping.fault:
            return self.wait()
        return self._keeping.read(lambda family: report_on(family, items))

    def approvals(self) -> list[Approval]:
        """The human steps that wait now, in the run and its children."""
        return self._keeping.read(lambda family: questions.approvals_of(family, local_now()))

    def approve(
        self, step: str, *, note: str | None = None, output: object = None, by: str | None = None
    ) -> Decision:
        """Raises Refused if the step does not wait, or the output does not fit."""
        return self._decide(step, Answer(True, this_user() if by is None else by, note, output))

    def decline(
        self, step: str, *, note: str | None = None, output: object = None, by: str | None = None
    ) -> Decision:
        """As `approve`. It needs no output, whatever the step's schema."""
        return self._decide(step, Answer(False, this_user() if by is None else by, note, output))

    def stop(self) -> bool:
        """Ask for the run to stop. False if it has already ended."""
        return self._stop(self.id)

    def has_ended(self, timeout: Duration | None = 0) -> bool:
        """Whether the run has ended, waiting up to `timeout` seconds for it to."""
        keeping = self._keeping
        seconds = math.inf if timeout is None else checked_seconds(timeout, "timeout")
        if not keeping.is_stored:
            return keeping.ended.wait(min(seconds, threading.TIMEOUT_MAX))
        give_up = time.monotonic() + seconds
        # Another process may be the one to end it.
        while not (keeping.ended.is_set() or keeping.read(lambda family: family.kept_until)):
            if (left := give_up - time.monotonic()) <= 0:
                return False
            keeping.ended.wait(min(left, _POLL_SECONDS))
        return True

    def _stop(self, run_id: str) -> bool:
        def halt(family: Family) -> bool:
            moves.catch_up(family, now := local_now())
            live = family.line is None
            moves.take(family, StopRequested(run_id), now)
            return live

        live = self._keeping.change(halt)
        self._carrier.wake(self._keeping)
        return live

    def _decide(self, step: str, answer: Answer) -> Decision:
        def settle(family: Family) -> Decision:
            if cause := self._carrier.obstacle(family):
                raise Refused("not-runnable", cause)
            return questions.decide(family, step, answer, local_now())

        decision = self._keeping.change(settle)
        self._carrier.wake(self._keeping)
        return decision


def stop_those(run: LocalRun, is_asked: Callable[[str], bool]) -> None:
    """Stop those that `is_asked` names, of the run and its live children."""
    for run_id in filter(is_asked, run._keeping.read(lambda family: list(family.runs))):
        run._stop(run_id)


def look_for_events(run: LocalRun) -> None:
    """For a run that is not in the store, where no sender can find it."""
    keeping, events = run._keeping, run._carrier.events
    if events and events.offer(keeping, keeping.read(hearing.topics_of)):
        run._carrier.wake(keeping)
