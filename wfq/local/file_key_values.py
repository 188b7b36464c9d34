"""What workflows remember in runs that have no fleet: one SQLite file in the state folder."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from wfq.model.times import local_now
from wfq.steps.action_errors import CapabilityError
from wfq.steps.key_values import RECEIPTS, KeyValues, Place, Write, expiry_of, lack_of_room

if TYPE_CHECKING:
    from sqlite3 import Connection

_FORMAT = 1
_LAYOUT = (
    """CREATE TABLE kv (workflow TEXT, name TEXT, key BLOB, data BLOB, expiry REAL, seen INTEGER,
        UNIQUE (workflow, name, key))""",
    "CREATE INDEX by_expiry ON kv (expiry)",
    "CREATE INDEX by_sighting ON kv (workflow, name, seen, key) WHERE seen IS NOT NULL",
    # Counting a table for each new key would take time by the square of its size.
    "CREATE TABLE sizes (workflow TEXT, name TEXT, size INTEGER, UNIQUE (workflow, name))",
    """CREATE TRIGGER grow AFTER INSERT ON kv BEGIN
        INSERT INTO sizes VALUES (new.workflow, new.name, 1)
            ON CONFLICT (workflow, name) DO UPDATE SET size = size + 1;
    END""",
    """CREATE TRIGGER shrink AFTER DELETE ON kv BEGIN
        UPDATE sizes SET size = size - 1 WHERE workflow = old.workflow AND name = old.name;
        DELETE FROM sizes WHERE workflow = old.workflow AND name = old.name AND size = 0;
    END""",
    f"PRAGMA user_version = {_FORMAT}",
)
_AT = "WHERE workflow = ? AND name = ? AND key = ?"
_OVER = """ON CONFLICT (workflow, name, key)
    DO UPDATE SET data = excluded.data, expiry = excluded.expiry, seen = excluded.seen"""
_TURN = threading.Lock()  # SQLite's own waiters sleep and poll, which starves some of them.


class FileKeyValues(KeyValues):
    """It touches no file until it is used. Threads and processes may share the folder."""

    def __init__(self, state_dir: Path, workflow: str) -> None:
        self._path = state_dir / "kv.sqlite3"
        self._workflow = workflow

    def read(self, places: Sequence[Place]) -> tuple[int, list[bytes | None]]:
        with self._transaction() as db:
            return local_now(), [self._held(db, place)[0] for place in places]

    def write(self, writes: Sequence[Write], *, sparing: bool = False) -> bool:
        with self._transaction() as db:
            found = [self._held(db, each.place) for each in writes]
            for each, (data, _) in zip(writes, found, strict=True):
                if each.expected not in (..., data):
                    return False
                if each.data and not data and each.place.table != RECEIPTS:
                    self._check_room(db, each.place.table)
            for each, (_, expiry) in zip(writes, found, strict=True):
                if each.data is None:
                    db.execute(f"DELETE FROM kv {_AT}", self._at(each.place))
                else:
                    row = (*self._at(each.place), each.data, expiry_of(each, expiry), each.seen)
                    db.execute(f"INSERT INTO kv VALUES (?, ?, ?, ?, ?, ?) {_OVER}", row)
        return True

    def entries(self, table: str, most: int, before: int | None = None) -> list[tuple[str, bytes]]:
        which = "" if before is None else "AND seen < ?4 ORDER BY seen, key"
        query = f"SELECT key, data FROM kv WHERE workflow = ?1 AND name = ?2 {which} LIMIT ?3"
        terms = (self._workflow, table, most, *(() if before is None else (before,)))
        with self._transaction() as db:
            return [(key.decode(), data) for key, data in db.execute(query, terms)]

    def sizes(self) -> dict[str, int]:
        query = "SELECT name, size FROM sizes WHERE workflow = ? AND name != ?"
        with self._transaction() as db:
            return dict(db.execute(query, (self._workflow, RECEIPTS)))

    def hand_over(self, successor: str) -> None:
        """Give all to the workflow's new name."""
        if not self._path.exists():
            return
        copying = "INSERT INTO kv SELECT ?, name, key, data, expiry, seen FROM kv"
        with self._transaction() as db:
            db.execute(f"{copying} WHERE workflow = ? {_OVER}", (successor, self._workflow))
            db.execute("DELETE FROM kv WHERE workflow = ?", (self._workflow,))

    def _at(self, place: Place) -> tuple[str, str, bytes]:
        return self._workflow, place.table, place.key.encode()

    def _held(self, db: "Connection", place: Place) -> tuple[bytes | None, float | None]:
        row = db.execute(f"SELECT data, expiry FROM kv {_AT}", self._at(place)).fetchone()
        return row or (None, None)

    def _check_room(self, db: "Connection", table: str) -> None:
        sizing = "SELECT total(size) FROM sizes WHERE workflow = ? AND name = ?"
        counting = "SELECT count(*) FROM sizes WHERE workflow = ? AND name != ?"
        size = db.execute(sizing, (self._workflow, table)).fetchone()[0]
        tables = 0 if size else db.execute(counting, (self._workflow, RECEIPTS)).fetchone()[0]
        if refusal := lack_of_room(table, size, tables):
            raise refusal

    @contextmanager
    def _transaction(self) -> Iterator["Connection"]:
        """In which nothing has expired."""
        import sqlite3

        if not self._path.parent.is_dir():
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self._path.parent / ".gitignore").write_text("*\n")
        try:
            with _TURN, closing(sqlite3.connect(self._path, timeout=30)) as db, db:
                db.execute("BEGIN IMMEDIATE")
                stored = db.execute("PRAGMA user_version").fetchone()[0]
                if stored > _FORMAT:
                    raise CapabilityError(f"a later wfq wrote {self._path}. Upgrade wfq")
                for statement in () if stored else _LAYOUT:
                    db.execute(statement)
                db.execute("DELETE FROM kv WHERE expiry <= ?", (local_now(),))
                yield db
        except sqlite3.DatabaseError as error:
            raise CapabilityError(f"cannot use {self._path}: {error}") from None
