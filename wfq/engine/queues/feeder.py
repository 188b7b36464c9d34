"""The loop that hands queues' messages to runs.

All the empty queues share one blocking read. One with a backlog is looked at when a batch of it
ends, and once a second for whatever else may have changed, such as a pause. Every queue is
looked at once a minute, since a Redis that has lost its last writes brings back work with no news.
"""

import time
from collections.abc import Callable, Collection

from wfq.engine.faults import explain
from wfq.engine.queues.delivery import Delivery
from wfq.ledger import queues
from wfq.ledger.bundles import Bundles
from wfq.ledger.deployments import PARTITIONS, partition_of
from wfq.ledger.store import Store
from wfq.model.errors import FleetUnavailable

_BACKLOG_SECONDS = 1.0
_ROUND_SECONDS = 60.0
_FAULT_SECONDS = 30.0
_UNTIL_PARTITIONS_SECONDS = 0.1


class Feeder:
    def __init__(self, store: Store, held: Callable[[], Collection[int]]) -> None:
        """Queues are shared out by the partitions `held`. That saves work, and guards nothing."""
        self._store = store
        self._bundles = Bundles(store)
        self._held = held
        self._partitions: set[int] = set()
        self._news: bytes | None = None  # None when every queue needs a look
        self._last_round = 0.0
        self._empty: set[str] = set()
        self._due: dict[str, float] = {}  # when to look at a queue, by the monotonic clock

    def work(self) -> float:
        # With partitions yet to come, it must look often to see whether they have.
        self.feed(4000 if len(self._partitions) == PARTITIONS else 1000)
        return 0 if self._partitions else _UNTIL_PARTITIONS_SECONDS

    def feed(self, block_ms: int = 0) -> bool:
        """Make one pass, which moves each queue by a batch at most. Gives whether any moved."""
        try:
            self._listen(block_ms)
            now = time.monotonic()
            return sum(self._serve(name) for name, at in list(self._due.items()) if at <= now) > 0
        except FleetUnavailable:
            self._news = None
            raise

    def _listen(self, block_ms: int) -> None:
        if (held := set(self._held())) != self._partitions:
            self._partitions, self._news = held, None
        if not held:
            self._due = {}
            return
        if self._news is None or time.monotonic() - self._last_round > _ROUND_SECONDS:
            self._last_round = time.monotonic()
            self._news, self._empty, self._due = queues.latest_news(self._store), set(), {}
            woken = set(queues.known(self._store))
        else:
            if self._due:
                soonest = min(self._due.values()) - time.monotonic()
                block_ms = min(block_ms, int(soonest * 1000) + (soonest > 0))
            self._news, woken = queues.await_news(self._store, self._news, self._empty, block_ms)
        self._due |= {name: 0 for name in woken if partition_of(name) in held}

    def _serve(self, queue: str) -> bool:
        self._empty.discard(queue)
        try:
            look = queues.look(self._store, queue)
            moved = Delivery(self._store, self._bundles, queue, look).advance()
        except FleetUnavailable:
            raise
        except Exception as error:
            explain(error, f"The queue {queue}")
            self._due[queue] = time.monotonic() + _FAULT_SECONDS
            return False
        if not look.waiting:
            self._empty.add(queue)
        if moved:
            self._due[queue] = 0
        elif look.waiting or look.due_in_ms is not None:
            rest = min(_BACKLOG_SECONDS, (look.due_in_ms or 1000) / 1000)
            self._due[queue] = time.monotonic() + rest
        else:
            del self._due[queue]
        return moved
