"""Carries runs in this process, from the claim to the record, with a thread for each that moves."""

import logging
import shutil
import threading
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from wfq.ledger.local_stores import ParkingStore, Store
from wfq.local.driver import Driver
from wfq.local.family import Family
from wfq.local.hooks import Hooks
from wfq.local.keeping import Keeping, Parked
from wfq.local.kept_events import KeptEvents
from wfq.local.limiter import Limiter
from wfq.local.local_run import LocalRun
from wfq.local.loose_ends import opening_of
from wfq.local.pinning import ROOT
from wfq.local.slots import Slots
from wfq.local.work import Perform
from wfq.model.config import Config
from wfq.model.effects import Alert
from wfq.model.errors import Refused
from wfq.model.plan import Plan
from wfq.model.reports import ended_report
from wfq.model.requests import caller_input, origin_of
from wfq.model.runs import RunState
from wfq.model.slot_keys import key_of
from wfq.model.times import local_now

log = logging.getLogger(__name__)


def new_run(plan: Plan, given: object, key: str | None, trigger: str) -> RunState:
    """Nothing is written yet. Raises Refused."""
    origin = origin_of(plan.name, ROOT, key, trigger, local_now())
    return RunState(str(uuid.uuid4()), origin, caller_input(plan, given, origin)[1])


def _duplicate(run: RunState, first: str | None) -> Refused:
    used = f"The key {run.origin.occurrence_key} has already started run {first}"
    message = f"{used} of {run.origin.workflow}. Use another key."
    return Refused("duplicate-occurrence", message, first)


@dataclass
class Carrier:
    store: Store
    slots: Slots
    limiter: Limiter
    config: Config
    performer: Callable[[], AbstractContextManager[Perform]]
    hooks: Hooks = field(default_factory=Hooks)
    obstacle: Callable[[Family], str | None] = lambda _: None  # to one that was stored
    kept_scratch: Path | None = None  # has a folder for each root whose steps share files

    def __post_init__(self) -> None:
        self._moving: dict[str, tuple[Driver, threading.Thread]] = {}
        self._lock = threading.RLock()
        self._closed = False
        store = self.store
        self.events = KeptEvents(store, self.config) if isinstance(store, ParkingStore) else None

    def start(self, family: Family, parked: Parked | None = None) -> LocalRun:
        """Raises Refused, with nothing started."""
        run, plan = family.runs[family.root], family.plan_of(family.root)
        if (first := self.store.claim(opening_of(plan, run, local_now()))) not in (None, run.id):
            raise _duplicate(run, first)
        keeping = parked or Keeping(run.id, family)
        driver = self._driver(keeping)
        if parked:
            driver.take_hold(family)
            if not parked.begin(family):  # The store took it before, and its reply was lost.
                raise _duplicate(run, run.id)
        with self._lock:
            self._launch(driver, plan, key_of(plan, run.input))
        return LocalRun(keeping, self)

    def wake(self, keeping: Keeping) -> threading.Thread | None:
        """See that a driver hears of a change. Gives its thread, if that is new."""
        plan, key, able, free = keeping.read(self._prospects)
        with self._lock:
            if moving := self._moving.get(keeping.id):
                moving[0].wake()
            elif keeping.is_stored and free and not self._closed:
                driver = self._driver(keeping)
                if not able:  # It can still expire, stop and be recorded.
                    driver.leave()
                return self._launch(driver, plan, key)
        return None

    def close(self) -> None:
        """Runs in the store stay there, once their running steps have ended. Others stop."""
        with self._lock:
            self._closed = True
            moving = list(self._moving.values())
        for driver, _ in reversed(moving):  # Those that wait go first, or a freed slot starts them.
            if driver.keeping.is_stored:
                driver.leave()
            else:
                LocalRun(driver.keeping, self).stop()
        for _, thread in moving:
            thread.join()

    def _prospects(self, family: Family) -> tuple[Plan, str, bool, bool]:
        free = not (family.kept_until or (family.holder and family.held_until > local_now()))
        plan = family.plan_of(family.root)
        return plan, key_of(plan, family.runs[family.root].input), not self.obstacle(family), free

    def _driver(self, keeping: Keeping) -> Driver:
        lease_ms = self.config.periods.attempt_lease * keeping.is_stored
        return Driver(keeping, lease_ms=lease_ms, limiter=self.limiter)

    def _launch(self, driver: Driver, plan: Plan, key: str) -> threading.Thread:
        leave = self.slots.join(plan, key, driver.admit)
        name = f"wfq-run-{driver.keeping.id}"
        thread = threading.Thread(target=self._carry, args=(driver, leave), name=name, daemon=True)
        self._moving[driver.keeping.id] = driver, thread
        thread.start()
        return thread

    def _carry(self, driver: Driver, leave: Callable[[], None]) -> None:
        keeping, ending, tell = driver.keeping, None, partial(self._tell, driver.keeping)
        try:
            try:
                with self.performer() as perform:
                    ending = driver.drive(perform, tell)
            finally:
                leave()
            if ending == "ended":
                if self.kept_scratch:
                    shutil.rmtree(self.kept_scratch / keeping.id, ignore_errors=True)
                driver.conclude(tell, partial(self._close, keeping))
                keeping.ended.set()
        except Exception as error:
            if keeping.is_stored:
                log.exception("Run %s is left as its store has it.", keeping.id)
            else:
                keeping.fault = error
                keeping.ended.set()
        keeping.forget()
        with self._lock:
            del self._moving[keeping.id]
        if ending == "parked" and driver.is_awaited:
            self.wake(keeping)

    def _tell(self, keeping: Keeping, kind: str, body: Any) -> None:
        match kind:
            case "claim":  # A child's key is made of its parent's, which has been claimed.
                self.store.claim(body)
            case "question":
                self.hooks.ask(body)
            case "topics" if self.events:
                self.events.offer(keeping, body)
            case "alert":
                self.hooks.sound(Alert(**body))
            case "line":
                self.store.record(body)

    def _close(self, keeping: Keeping, family: Family) -> None:
        assert family.line
        run = family.runs[family.root]
        keeping.report = keeping.report or ended_report(family.line, run)
        family.runs, family.notices, family.holder = {run.id: run}, [], None
        family.kept_until = local_now() + self.config.retention.values
        if family.plan_of(run.id).confidential:
            run.input, run.progress = None, replace(run.progress, output=None)
            for name, state in run.steps.items():
                run.steps[name] = replace(state, output=None, refused_output=None, stderr=None)
