"""A change to a workflow's memory that happens once, however often its step is attempted.

It is worked out from what was read, and written only if that still stands. The same write leaves
a receipt under the step's idempotency key, and a later attempt that finds one answers from it.
A receipt outlives a confidential run's values, so it holds none of them but a count or a time.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from wfq.model.times import parse_duration
from wfq.model.values import Json, dump
from wfq.steps.action_errors import CapabilityError
from wfq.steps.key_values import FOR_EVER, RECEIPTS, KeyValues, Place, Write, checked_key

Fields = dict[str, Any]
Decide = Callable[..., tuple[Json, list[Write]]]

_LONGEST_TTL = 10**13


@dataclass(frozen=True)
class Memory:
    store: KeyValues
    idempotency_key: str

    def change(self, places: Sequence[Place], decide: Decide, *, once: bool = True) -> Json:
        """`decide` takes the time and each place's data, and gives an answer and the writes."""
        receipts = [Place(RECEIPTS, self.idempotency_key)] if once else []
        life = self.store.receipt_ms
        while True:
            now, found = self.store.read([*places, *receipts])
            if once and (earlier := found.pop()):
                # Its run goes on, and so may be retried for longer.
                self.store.write([Write(receipts[0], earlier, ..., life)])
                return json.loads(earlier)
            answer, writes = decide(now, *found)
            receipt = [Write(place, dump(answer), None, life) for place in receipts]
            if not writes or self.store.write(writes + receipt):
                return answer


def name_of(written: Json, noun: str) -> str:
    """A key, a scope or an id as text. 7 and "7" are one name, alone or as part of a list."""

    def text(part: Json) -> str:
        return part if isinstance(part, str) else str(int(part))

    name = dump([*map(text, written)]).decode() if isinstance(written, list) else text(written)
    return checked_key(name, noun)


def ttl_of(fields: Fields) -> int:
    if "ttl" not in fields:
        return FOR_EVER
    try:
        ttl = parse_duration(fields["ttl"])
    except ValueError:
        ttl = 0
    if not 0 < ttl <= _LONGEST_TTL:
        raise CapabilityError("ttl is not a duration above zero. Write one like 10m, 12h or 90d")
    return ttl
