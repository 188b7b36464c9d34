"""A service's side job: alerts for late workflows, and the day's snapshot.

Coordinators and clocks both look, since either may be what has died. One of them does in a period.
"""

import logging
import os
import subprocess
import sys
import threading
import time
from functools import cached_property
from typing import TYPE_CHECKING

from wfq.ledger import deployments, snapshots
from wfq.ledger.outages import keep_up
from wfq.ledger.store import Store
from wfq.model.settings import Settings
from wfq.model.times import SECOND, format_instant

if TYPE_CHECKING:
    from wfq.inventory.late_alerts import Lookout

log = logging.getLogger(__name__)

_SNAPSHOT_SECONDS = 600
_RETRY_SECONDS = 3600


class Watch:
    """With settings it records snapshots too."""

    def __init__(self, store: Store, settings: Settings | None) -> None:
        self._store, self._settings = store, settings
        self._started = False
        self._retry_at = 0.0

    def work(self) -> float:
        """Make one pass, and give the seconds to rest. The first lets the fleet catch up."""
        period = deployments.setting(self._store, "periods.inventory")
        if self._started:
            self._lookout.look(period)
            if self._settings and time.monotonic() >= self._retry_at:
                self._record(self._settings)
        self._started = True
        return period / SECOND

    @cached_property
    def _lookout(self) -> "Lookout":
        from wfq.inventory.late_alerts import Lookout  # No service needs it to start.

        return Lookout(self._store)

    def _record(self, settings: Settings) -> None:
        """In a process of its own, which takes neither this one's time nor its memory."""
        store = self._store
        if snapshots.has(store, format_instant(store.now())[:10]):
            return
        place = {"WFQ_REDIS_URL": store.url, "WFQ_PREFIX": store.prefix}
        self._retry_at = time.monotonic() + _RETRY_SECONDS
        done = subprocess.run(
            [sys.executable, "-P", "-m", "wfq.inventory.snapshots"],
            env=os.environ | place | {"WFQ_DIR": str(settings.home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_SNAPSHOT_SECONDS,
        )
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            log.warning("The inventory's snapshot will be tried again in an hour. %s", cause)
        else:
            self._retry_at = 0


def serve(store: Store, settings: Settings | None, stop: threading.Event) -> None:
    keep_up(Watch(store, settings).work, stop)
