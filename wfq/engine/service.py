"""The coordinator as a process: its passes, its leases, and its copy of the ledger."""

import contextlib
import logging
import threading
from pathlib import Path

from wfq.engine.coordinator import Coordinator
from wfq.ledger.jsonl import LedgerFile
from wfq.ledger.outages import repeat
from wfq.ledger.store import Store
from wfq.model.errors import FleetUnavailable

log = logging.getLogger(__name__)

_LAST_DRAINS = 10


def serve(store: Store, ledger: Path, stop: threading.Event) -> None:
    coordinator = Coordinator(store)
    copy = LedgerFile(store, ledger)

    def copy_lines(block_ms: int = 1000) -> float:
        try:
            # Resting after a write lets lines gather, so that a busy fleet syncs the file less.
            return 0.02 if copy.copy(block_ms) else 0
        except OSError as error:
            log.error("Cannot write %s: %s. Redis keeps the lines.", ledger, error.strerror)
            return 10

    threads = [
        threading.Thread(target=repeat, args=(job, stop), kwargs={"quiet": True}, daemon=True)
        for job in (coordinator.cover_long_pass, copy_lines)
    ]
    for thread in threads:
        thread.start()
    repeat(coordinator.work, stop)
    for thread in threads:
        thread.join()
    with contextlib.suppress(FleetUnavailable):
        # When a whole fleet stops, this records the workers' last reports.
        for _ in range(_LAST_DRAINS):
            if not coordinator.drain():
                break
        coordinator.leave()
        copy_lines(1)
