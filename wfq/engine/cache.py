"""The runs that a coordinator has in memory. Redis has all of it, so any may be forgotten."""

from collections import OrderedDict

from wfq.ledger import partitions, records
from wfq.ledger.partitions import Batch
from wfq.ledger.store import Store
from wfq.model.runs import RunState

MAX_BYTES = 64 * 1024 * 1024  # as stored; Python's objects take several times that


class RunCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._runs: OrderedDict[str, RunState] = OrderedDict()
        self._sizes: dict[str, int] = {}
        self._total = 0

    def fetch(self, batch: Batch) -> dict[str, RunState]:
        """Those of its runs that Redis still has, loading the missing in one round trip."""
        wanted = dict.fromkeys([event.run for event in batch.events])
        while self._total > MAX_BYTES and next(iter(self._runs)) not in wanted:
            self.forget(next(iter(self._runs)))
        if missing := [run_id for run_id in wanted if run_id not in self._runs]:
            given = {run: batch.new_runs[run] for run in missing if run in batch.new_runs}
            loaded = partitions.load_runs(self._store, [run for run in missing if run not in given])
            for run_id, stored in (given | loaded).items():
                self._runs[run_id] = records.decode_run(run_id, stored)
                self.grow(run_id, sum(map(len, stored.values())))
        found = {run_id: self._runs[run_id] for run_id in wanted if run_id in self._runs}
        for run_id in found:
            self._runs.move_to_end(run_id)
        return found

    def grow(self, run_id: str, size: int) -> None:
        self._sizes[run_id] = self._sizes.get(run_id, 0) + size
        self._total += size

    def forget(self, run_id: str) -> None:
        del self._runs[run_id]
        self._total -= self._sizes.pop(run_id)

    def clear(self) -> None:
        self._runs.clear()
        self._sizes.clear()
        self._total = 0
