"""A reader's copy of a live run. Bringing it up to date costs what has changed, and no more."""

from wfq.ledger import records
from wfq.ledger.store import Store, fields_of
from wfq.model.runs import RunState


class Mirror:
    def __init__(self, store: Store, run_id: str) -> None:
        self._store, self._run_id = store, run_id
        self._run: RunState | None = None
        self._place: tuple[int, bytes] = (0, b"")

    def read(self) -> RunState | None:
        """None once the run's values have been deleted. The next call changes what this gave."""
        seen, mark, is_all, reply = self._store.run("read_run_changes", self._run_id, *self._place)
        if is_all or self._run is None:
            stored = records.stored_run(reply)
            self._run = records.decode_run(self._run_id, stored) if stored else None
        else:
            fields = fields_of(reply)
            self._run.progress = records.decode_progress(fields.pop("progress", None))
            for name, value in fields.items():
                self._run.steps[name.removeprefix(records.STEP)] = records.decode_step(value)
        self._place = (seen if self._run else 0, mark)
        return self._run
