"""`parked.sqlite`: the runs that a FileStore keeps while they wait, and early events.

It holds values, so only its owner can read it, and what is deleted is overwritten.
"""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from wfq.model.errors import WfqError

_PAGE = 200
_SCHEMA = """
CREATE TABLE IF NOT EXISTS parked (
    run_id TEXT PRIMARY KEY, revision TEXT NOT NULL, live INTEGER NOT NULL, wake_at INTEGER,
    state TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS due ON parked (wake_at);
"""
_INSERT = """INSERT INTO parked VALUES (:run_id, :revision, :live, :wake_at, :state)
    ON CONFLICT DO NOTHING"""
_UPDATE = """UPDATE parked
    SET revision = :revision, live = :live, wake_at = :wake_at, state = :state
    WHERE run_id = :run_id AND revision = :old"""
_DELETE = "DELETE FROM parked WHERE run_id = :run_id AND revision = :old"


class ParkedFile:
    """There is no file until a run is put in it."""

    def __init__(self, ledger: Path) -> None:
        self._path = ledger.with_name("parked.sqlite")

    def load(self, run_id: str) -> dict[str, Any] | None:
        return next(iter(self._rows("SELECT * FROM parked WHERE run_id = ?", run_id)), None)

    def swap(self, run_id: str, revision: str | None, record: Mapping[str, Any] | None) -> bool:
        change = _DELETE if record is None else _INSERT if revision is None else _UPDATE
        with self._opened() as database:
            given = {**(record or {}), "run_id": run_id, "old": revision}
            return database.execute(change, given).rowcount == 1

    def due(self, now: int) -> list[str]:
        rows = self._rows("SELECT run_id FROM parked WHERE wake_at <= ? ORDER BY wake_at", now)
        return [row["run_id"] for row in rows]

    def live(self) -> Iterator[dict[str, Any]]:
        """In pages, so that a slow reader keeps no writer waiting."""
        query, last = "SELECT * FROM parked WHERE run_id > ? AND live ORDER BY run_id LIMIT ?", ""
        while page := self._rows(query, last, _PAGE):
            yield from page
            last = page[-1]["run_id"]

    def _rows(self, query: str, *given: object) -> list[dict[str, Any]]:
        if not self._path.exists():
            return []
        with self._opened() as database:
            return list(map(dict, database.execute(query, given)))

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self._path.exists():
                self._path.touch(0o600)
            with closing(sqlite3.connect(self._path, 30, isolation_level=None)) as database:
                database.row_factory = sqlite3.Row
                database.executescript(f"PRAGMA secure_delete = ON; {_SCHEMA}")
                yield database
        except (OSError, sqlite3.Error) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise WfqError(f"Cannot keep parked runs in {self._path}: {cause}.") from None
