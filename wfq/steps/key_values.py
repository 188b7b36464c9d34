"""What a workflow remembers, behind the `kv` capability and the `store` and `sync` actions.

A store only reads entries, and writes them if they are as they were read. All that gives them a
meaning is above it, so that every store behaves alike, and none decodes a value.
"""

import json
import math
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import NamedTuple

from wfq.model.times import DAY, local_now
from wfq.model.values import Json, dump
from wfq.steps.action_errors import CapabilityError

# A workflow's tables. Each scope of `sync` is one too, named by its JSON text, quotes and all.
KEYS, WATERMARKS, RECEIPTS = "", "watermarks", "receipts"

MAX_KEYS = 100_000
MAX_RECORDS = 1_000_000  # in a scope
MAX_TABLES = 10_000
MAX_KEY_BYTES = 1024
MAX_VALUE_BYTES = 256 * 1024
FOR_EVER, AS_IT_WAS = 0, -1  # in place of a ttl
_FEWEST_WRITES = 1000  # from one pruning to the next


class Place(NamedTuple):
    table: str
    key: str


@dataclass(frozen=True, slots=True)
class Write:
    place: Place
    data: bytes | None  # None deletes
    expected: bytes | EllipsisType | None = ...  # None for no entry, and ... for any
    ttl_ms: int = FOR_EVER
    seen: int | None = None  # an instant by which `entries` finds it


class _Entry(NamedTuple):
    data: bytes
    expiry: float
    seen: int | None


class KeyValues:
    """This one lasts as long as the object. Every method is thread-safe."""

    receipt_ms = 28 * DAY

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tables: defaultdict[str, dict[str, _Entry]] = defaultdict(dict)
        self._writes_to_pruning = _FEWEST_WRITES

    def read(self, places: Sequence[Place]) -> tuple[int, list[bytes | None]]:
        """The store's time, and what each place holds."""
        with self._lock:
            return local_now(), [(held := self._live(place)) and held.data for place in places]

    def write(self, writes: Sequence[Write], *, sparing: bool = False) -> bool:
        """Make all, if each finds what it expects, or else none. Raises CapabilityError if full.

        `sparing` is that it must not take the last of Redis's memory.
        """
        with self._lock:
            found = [self._live(each.place) for each in writes]
            for each, held in zip(writes, found, strict=True):
                if each.expected not in (..., held and held.data):
                    return False
                if each.data and not held and each.place.table != RECEIPTS:
                    self._make_room(each.place.table)
            for each, held in zip(writes, found, strict=True):
                table, key = each.place
                if each.data is None:
                    self._tables[table].pop(key, None)
                else:
                    expiry = expiry_of(each, held and held.expiry)
                    self._tables[table][key] = _Entry(each.data, expiry, each.seen)
            self._writes_to_pruning -= 1
            if not self._writes_to_pruning:
                self._prune()
            return True

    def add(self, key: str, by: int, receipt: str) -> int | None:
        """A short cut for a counter that many workers race for: its sum, or None to do without."""
        return None

    def entries(self, table: str, most: int, before: int | None = None) -> list[tuple[str, bytes]]:
        """Some of a table's keys with their data: any, or those seen longest before an instant."""
        with self._lock:
            self._prune()
            rows = [(e.seen or 0, key, e.data) for key, e in self._tables.get(table, {}).items()]
        wanted = sorted(row for row in rows if before is None or row[0] < before)
        return [(key, data) for _, key, data in wanted[:most]]

    def sizes(self) -> dict[str, int]:
        """How many entries each table has, but for the receipts."""
        with self._lock:
            self._prune()
            return {name: len(table) for name, table in self._tables.items() if name != RECEIPTS}

    def _live(self, place: Place) -> _Entry | None:
        held = self._tables.get(place.table, {}).get(place.key)
        return held if held and held.expiry > local_now() else None

    def _make_room(self, table: str) -> None:
        def lack() -> CapabilityError | None:
            tables = len(self._tables) - (RECEIPTS in self._tables)
            return lack_of_room(table, len(self._tables.get(table, ())), tables)

        if lack():
            self._prune()
            if refusal := lack():
                raise refusal

    def _prune(self) -> None:
        now = local_now()
        for name, table in list(self._tables.items()):
            self._tables[name] = {key: held for key, held in table.items() if held.expiry > now}
            if not self._tables[name]:
                del self._tables[name]
        self._writes_to_pruning = _FEWEST_WRITES + sum(map(len, self._tables.values()))


def expiry_of(write: Write, before: float | None) -> float:
    if write.ttl_ms == AS_IT_WAS:
        return before or math.inf
    return local_now() + write.ttl_ms if write.ttl_ms else math.inf


def is_scope(table: str) -> bool:
    return table.startswith('"')


def capacity(table: str) -> int:
    return MAX_RECORDS if is_scope(table) else MAX_KEYS


def lack_of_room(table: str, size: int, tables: int) -> CapabilityError | None:
    """Why a table of this size, among so many, takes no new key."""
    if size >= capacity(table):
        whose, what = ("scope", "records") if is_scope(table) else ("workflow", "keys")
        cause = f"the {whose} has its limit of {capacity(table):,} {what}"
    elif not size and is_scope(table) and tables >= MAX_TABLES:
        cause = f"the workflow has its limit of {MAX_TABLES:,} scopes"
    else:
        return None
    return CapabilityError(f"{cause}. Delete some, or use a ttl")


def checked_key(key: str, noun: str = "a key") -> str:
    if not 0 < len(key.encode()) <= MAX_KEY_BYTES:
        raise CapabilityError(f"{noun} has 1 to {MAX_KEY_BYTES:,} bytes. Hash a longer one")
    return key


def packed(value: Json) -> bytes:
    """The random tag lets a write whose reply was lost know its own data."""
    if len(text := dump(value)) > MAX_VALUE_BYTES:
        limit = MAX_VALUE_BYTES // 1024
        raise CapabilityError(f"a value has at most {limit} KB. Split it, or use a file")
    return b"%s %s" % (os.urandom(6).hex().encode(), text)


def unpacked(data: bytes | None, default: Json = None) -> Json:
    return json.loads(data.partition(b" ")[2]) if data else default


def prepare(
    store: KeyValues, verb: str, key: str, value: Json, ttl: float | None
) -> Callable[[], Json]:
    """One call of the `kv` capability, checked, and as a function that is safe to repeat."""
    place = Place(KEYS, checked_key(key, "a key of kv"))
    if verb == "get":
        return lambda: unpacked(store.read([place])[1][0])
    data = None if verb == "delete" else packed(value)
    write = Write(place, data, None if verb == "add" else ..., math.ceil((ttl or 0) * 1000))
    return lambda: store.write([write], sparing=True) or store.read([place])[1] == [data]
