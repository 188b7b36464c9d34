"""`store`: single values by key. They are the same keys as the `kv` capability's."""

import threading

from wfq.model.schema_types import type_of
from wfq.model.values import Json, equal
from wfq.steps.action_errors import CapabilityError
from wfq.steps.key_values import AS_IT_WAS, KEYS, Place, Write, packed, unpacked
from wfq.steps.memory.changes import Fields, Memory, name_of, ttl_of

_COUNTING = threading.Lock()  # Threads that raced would each try again for every one that won.


def get(memory: Memory, fields: Fields) -> Fields:
    _, [held] = memory.store.read([_place(fields)])
    return {"found": held is not None, "value": unpacked(held, fields.get("default"))}


def put(memory: Memory, fields: Fields) -> Fields:
    write = Write(_place(fields), packed(fields["value"]), ..., ttl_of(fields))
    memory.change([write.place], lambda now, held: (None, [write]))
    return {"value": fields["value"]}


def cas(memory: Memory, fields: Fields) -> Fields:
    place, data, ttl = _place(fields), packed(fields["value"]), ttl_of(fields)

    def decide(now: int, held: bytes | None) -> tuple[Json, list[Write]]:
        value = unpacked(held, fields.get("default"))
        if not equal(value, fields.get("expected")):
            return {"swapped": False, "value": value}, []
        return None, [Write(place, data, held, ttl)]

    return memory.change([place], decide) or {"swapped": True, "value": fields["value"]}


def increment(memory: Memory, fields: Fields) -> Fields:
    place, by, ttl = _place(fields), int(fields.get("by", 1)), ttl_of(fields)
    if (total := memory.store.add(place.key, by, memory.idempotency_key)) is not None:
        return {"value": total}

    def decide(now: int, held: bytes | None) -> tuple[Json, list[Write]]:
        if (count := unpacked(held)) is None:
            count = 0
        elif type(count) is not int and not (isinstance(count, float) and count.is_integer()):
            mend = "Use another key, or mend it with `wfq memory set`"
            raise CapabilityError(f"the key holds {type_of(count)}, and not an integer. {mend}")
        count = int(count) + by
        return count, [Write(place, packed(count), held, AS_IT_WAS if held else ttl)]

    with _COUNTING:
        return {"value": memory.change([place], decide)}


def _place(fields: Fields) -> Place:
    return Place(KEYS, name_of(fields["key"], "a key"))
