"""A run in this process, from its claim to its record."""

import logging
import threading
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeAlias

from wfq.ledger.local_stores import Store
from wfq.local.driver import Driver, Perform
from wfq.local.slots import Slots
from wfq.model.effects import Alert, LedgerLine
from wfq.model.errors import Refused, WfqError
from wfq.model.events import Admitted, StopRequested
from wfq.model.plan import Plan
from wfq.model.reports import Report, ended_report, output_of
from wfq.model.requests import checked_input, origin_of
from wfq.model.runs import RunState
from wfq.model.times import format_instant, local_now
from wfq.model.values import Json

log = logging.getLogger(__name__)

AlertHook: TypeAlias = Callable[[Alert], object]


def new_run(plan: Plan, given: object, key: str | None, trigger: str) -> RunState:
    """Nothing is written yet. Raises Refused."""
    origin = origin_of(plan.name, "", key, trigger, local_now())
    return RunState(str(uuid.uuid4()), origin, checked_input(plan, given))


def claim(store: Store, plan: Plan, run: RunState) -> None:
    """Raises Refused."""
    key = run.origin.occurrence_key
    opening = {
        "run_id": run.id,
        "workflow": plan.name,
        "definition_path": plan.definition_path,
        "definition_hash": plan.definition_hash,
        "trigger": run.origin.trigger,
        "occurrence_key": key,
        "data_class": plan.data_class,
        "runs_on": plan.runs_on,
        "started_at": format_instant(local_now()),
    }
    if (first := store.claim(opening)) is not None:
        message = f"The key {key} has already started run {first} of {plan.name}. Use another key."
        raise Refused("duplicate-occurrence", message, first)


def sound(hook: AlertHook, alert: Alert) -> None:
    """A hook that fails must not cost the run its record."""
    try:
        hook(alert)
    except Exception:
        log.exception("The alert hook failed on run %s: %s", alert.run_id, alert.message)


class LocalRun:
    """It goes on in the background, for as long as the process does."""

    def __init__(
        self,
        plan: Plan,
        run: RunState,
        performer: AbstractContextManager[Perform],
        store: Store,
        slots: Slots,
        alert: AlertHook | None = None,
    ) -> None:
        self.id = run.id
        self._driver = Driver(plan, run)
        self._ended = threading.Event()
        self._line: LedgerLine | None = None
        self._fault: BaseException | None = None
        place = slots.join(plan, lambda: self._driver.send(Admitted(run.id)))
        work = performer, store, place, alert
        threading.Thread(target=self._live, args=work, daemon=True).start()

    def __repr__(self) -> str:
        return f"LocalRun(id={self.id!r})"

    def result(self, timeout: float | None = None) -> Json:
        """The run's output. Raises RunFailed, or TimeoutError after `timeout` seconds."""
        return output_of(self.wait(timeout))

    def wait(self, timeout: float | None = None) -> Report:
        """The report of the run once it has ended, however it did. Raises TimeoutError."""
        if not self.has_ended(timeout):
            raise TimeoutError(f"Run {self.id} has not ended after {timeout:g}s. It goes on.")
        if self._line is None:
            raise WfqError(f"Run {self.id} was not recorded: {self._fault}") from self._fault
        return ended_report(self._line, self._driver.run)

    def inspect(self) -> Report:
        """The run as it stands: its steps, and what each waits for."""
        plan = self._driver.plan
        if self.has_ended():
            return ended_report(self._line) if self._line and plan.confidential else self.wait()
        report = self._driver.report()
        if report["status"] == "queued":
            limit = plan.max_concurrent_runs
            report["waiting_for"] = f"a free slot: max_concurrent_runs is {limit}"
        elif self._driver.run.progress.finished_at is not None:
            report["status"] = "running"  # Only its record is left to write.
        return report

    def stop(self) -> bool:
        """Ask for the run to stop. False if it has already ended."""
        live = self._driver.run.progress.finished_at is None
        self._driver.send(StopRequested(self.id))
        return live

    def has_ended(self, timeout: float | None = 0) -> bool:
        """Whether the run has ended, waiting up to `timeout` seconds for it to."""
        return self._ended.wait(timeout and min(timeout, threading.TIMEOUT_MAX))

    def _live(
        self,
        performer: AbstractContextManager[Perform],
        store: Store,
        leave: Callable[[], None],
        hook: AlertHook | None,
    ) -> None:
        try:
            try:
                with performer as perform:
                    line = self._driver.drive(perform)
            finally:
                leave()
            for alert in self._driver.alerts:
                if hook:
                    sound(hook, alert)
            store.record(line)
            self._line = line
        except Exception as error:
            self._fault = error
        finally:
            self._ended.set()
