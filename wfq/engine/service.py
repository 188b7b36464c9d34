"""The coordinator as a process: its passes, its leases, its copy of the ledger, and its chores."""

import contextlib
import logging
import threading
import time
from functools import partial
from pathlib import Path

from wfq.engine.coordinator import Coordinator
from wfq.engine.queues.feeder import Feeder
from wfq.engine.queues.intake import Intake
from wfq.ledger import copies, limits
from wfq.ledger.copier import Copier
from wfq.ledger.outages import keep_up, repeat
from wfq.ledger.pruning import Pruner
from wfq.ledger.store import Store
from wfq.model.errors import FleetUnavailable

log = logging.getLogger(__name__)

_CHORES_SECONDS = 0.3
_GATHER_SECONDS = 0.1
_LAST_PASSES = 10
_PRUNE_SECONDS = 3.0
_RETRY_SECONDS = 1.0


class Copying:
    """The copier's passes. A file that cannot be written is reported once, and tried again."""

    def __init__(self, store: Store, ledger: Path, coordinator: str) -> None:
        self._store = store
        self._ledger = ledger
        self._copier = Copier(store, ledger, coordinator)
        self._failing: bool | None = None  # The process before this one may have been.

    def work(self, block_ms: int = 4000) -> float:
        try:
            copied = self._copier.copy(block_ms)
        except OSError as error:
            cause = error.strerror or str(error)
            if not self._failing:
                log.error("Cannot write %s: %s. Redis keeps the lines.", self._ledger, cause)
            self._failing = True
            copies.report_unwritten(self._store, self._ledger, cause)
            return _RETRY_SECONDS
        if self._failing is not False:
            copies.report_written(self._store, self._ledger)
            if self._failing:
                log.info("%s can be written again.", self._ledger)
            self._failing = False
        # Resting after a write lets lines gather, so that a busy fleet syncs the file less.
        return _GATHER_SECONDS if copied else 0


def serve(store: Store, ledger: Path, stop: threading.Event) -> None:
    coordinator = Coordinator(store)
    copying = Copying(store, ledger, coordinator.member.name)
    pruner = Pruner(store, coordinator.member.name)

    feeder, intake = (
        Feeder(store, lambda: coordinator.held),
        Intake(store, lambda: coordinator.held),
    )

    def prune() -> float:
        return 0.02 if pruner.prune() else _PRUNE_SECONDS

    jobs = [coordinator.cover_long_pass, copying.work, prune, feeder.work, intake.work]
    jobs.append(partial(limits.serve_rates, store))
    threads = [threading.Thread(target=keep_up, args=(job, stop), daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    repeat(coordinator.work, stop)
    # Most are in a long wait for news, and each is safe to cut off at any point.
    give_up = time.monotonic() + _CHORES_SECONDS
    for thread in threads:
        thread.join(max(0, give_up - time.monotonic()))
    with contextlib.suppress(FleetUnavailable):
        # When a whole fleet stops, this records the workers' last reports.
        for _ in range(_LAST_PASSES):
            if not coordinator.drain():
                break
        coordinator.leave()
        for _ in range(_LAST_PASSES):
            if not copying.work(1):
                break
