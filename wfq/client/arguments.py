"""A client's arguments, checked before they take either way to the fleet."""

import math
import uuid
from collections.abc import Iterable
from datetime import datetime

from wfq.client.channel import Start, When
from wfq.model.errors import Refused
from wfq.model.messages import checked_id
from wfq.model.requests import (
    Duration,
    checked_key,
    checked_seconds,
    checked_start,
    own_key,
    sendable,
)
from wfq.model.times import DAY, SECOND, local_now, to_instant
from wfq.model.values import Json

_LONGEST_DELAY = 10_000 * DAY  # The fleet has a limit of its own, and names it.


def checked_when(start_at: datetime | None, delay: Duration | None) -> When:
    if start_at is not None and delay is not None:
        raise Refused("invalid", "Give start_at or delay, and not both.")
    if delay is not None:
        milliseconds = round(checked_seconds(delay, "delay") * SECOND, 3)
        return When(delay=math.ceil(min(milliseconds, _LONGEST_DELAY)))
    if start_at is None:
        return When()
    if not isinstance(start_at, datetime) or start_at.utcoffset() is None:
        raise Refused(
            "invalid", "start_at is a datetime with a time zone, such as datetime.now(UTC)."
        )
    return When(at=checked_start(max(0, to_instant(start_at))))


def starts_of(inputs: Iterable[object], keys: Iterable[str | None] | None) -> list[Start | Refused]:
    """Each with a key, since one that has none cannot be sent again."""
    return [_start(*pair) for pair in _paired(inputs, "inputs", keys, "keys")]


def messages_of(
    queue: str, bodies: Iterable[object], ids: Iterable[str | None] | None
) -> list[tuple[Json, str]]:
    """Each with an id, for the same reason."""
    return [
        (sendable(body, queue, "body"), str(uuid.uuid4()) if id is None else checked_id(id))
        for body, id in _paired(bodies, "bodies", ids, "ids")
    ]


def _paired(
    things: Iterable[object], plural: str, names: Iterable[object] | None, called: str
) -> Iterable[tuple[object, object]]:
    given = _listed(things, plural)
    named = [None] * len(given) if names is None else _listed(names, called)
    if len(named) != len(given):
        counts = f"There are {len(given):,} {plural} and {len(named):,} {called}."
        raise Refused("invalid", f"{counts} Give as many of each, with None where wfq may choose.")
    return zip(given, named, strict=True)


def _listed(things: Iterable[object], name: str) -> list[object]:
    if isinstance(things, str | bytes | dict) or not isinstance(things, Iterable):
        raise Refused("invalid", f"{name} is a list, and not a {type(things).__name__}.")
    return list(things)


def _start(value: object, key: object) -> Start | Refused:
    try:
        return Start({} if value is None else value, checked_key(key) or own_key(local_now()))
    except Refused as refusal:
        return refusal
