"""What a workflow remembers on a fleet."""

from collections.abc import Sequence

from wfq.ledger.store import Store
from wfq.model.plan import Plan
from wfq.model.times import DAY
from wfq.steps import key_values
from wfq.steps.action_errors import CapabilityError
from wfq.steps.key_values import KeyValues, Place, Write, capacity, lack_of_room

_FULL = "Redis is near its maxmemory, so kv takes nothing more. Raise maxmemory"


class FleetKeyValues(KeyValues):
    def __init__(self, store: Store, workflow: str, keep_for_retry_ms: int = 0) -> None:
        self._store = store
        self._workflow = workflow
        self.receipt_ms = 2 * max(keep_for_retry_ms, DAY)  # The script allows for [retention].

    def read(self, places: Sequence[Place]) -> tuple[int, list[bytes | None]]:
        names = (name for place in places for name in place)
        now, *found = self._store.run("read_key_values", self._workflow, *names)
        return now, found

    def write(self, writes: Sequence[Write], *, sparing: bool = False) -> bool:
        terms = (term for write in writes for term in _terms(write))
        verdict, *facts = self._store.run(
            "write_key_values", self._workflow, int(sparing), key_values.MAX_TABLES, *terms
        )
        if verdict == b"full":
            raise CapabilityError(_FULL)
        if verdict == b"too_many" and (refusal := lack_of_room(facts[0].decode(), *facts[1:])):
            raise refusal
        return bool(verdict == b"written")

    def add(self, key: str, by: int, receipt: str) -> int | None:
        total = self._store.run(
            "add_to_key_value", self._workflow, key, by, receipt, self.receipt_ms
        )
        return None if total is None else int(total)

    def entries(self, table: str, most: int, before: int | None = None) -> list[tuple[str, bytes]]:
        terms = (self._workflow, table, most, "" if before is None else before)
        while (found := self._store.run("list_key_values", *terms)) is None:
            pass
        return [(key.decode(), data) for key, data in found]

    def sizes(self) -> dict[str, int]:
        found = self._store.run("count_key_values", self._workflow)
        return {table.decode(): size for table, size in found}


def _terms(write: Write) -> tuple[str | bytes | int, ...]:
    expected = "*" if write.expected is ... else write.expected or ""
    room = capacity(write.place.table)
    return *write.place, write.data or "", expected, write.ttl_ms, write.seen or "", room


def fleet_key_values(store: Store, plan: Plan) -> KeyValues:
    return FleetKeyValues(store, plan.name, plan.keep_for_retry_ms or 0)
