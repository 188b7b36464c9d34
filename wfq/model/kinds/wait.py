"""A step that waits for a duration, until a time, or for an event."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import Literal, cast

from wfq.model.errors import Refused
from wfq.model.times import format_instant
from wfq.model.values import Json

LONGEST_KEY = 512
KEY_SCHEMA: Json = {"type": ["string", "integer"], "minLength": 1, "maxLength": LONGEST_KEY}

MOST_KEPT_BYTES = 256 * 1024  # of an event's payload
MOST_KEPT_PER_KEY = 100
MOST_COPIED_BYTES = 64 * 1024 * 1024  # Each wait that an event wakes gets a copy of its payload.


@dataclass(frozen=True)
class Wait:
    """Its input is `{"key": …}` for an event, `{"until": …}` for a time, and otherwise `{}`."""

    duration_ms: int | None = None
    event: str | None = None
    kind: Literal["wait"] = "wait"


def event_of(work: object) -> str | None:
    return work.event if isinstance(work, Wait) else None


def key_text(key: object) -> str:
    """A shell cannot tell 7 from "7", so neither does a key. Raises Refused."""
    is_whole = type(key) is int or (isinstance(key, float) and key.is_integer())
    if is_whole and abs(number := cast(int, key)) < 10**LONGEST_KEY:
        return str(int(number))
    if isinstance(key, str) and re.fullmatch(rf"[^\ud800-\udfff]{{1,{LONGEST_KEY}}}", key):
        return key
    raise Refused(
        "invalid", f"An event's key is an integer, or a string of 1 to {LONGEST_KEY} characters."
    )


def key_in(step_input: bytes | str) -> str:
    """Of an input that fits its schema."""
    key = json.loads(step_input)["key"]
    return key if isinstance(key, str) else str(int(key))


def topic_of(*names: str) -> str:
    """What stands for an event's name and key wherever they are looked up, as a key is a value."""
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()[:30]


def awaited_in_words(event: str, key: str | None, expires_at: int | None) -> str:
    """A confidential run gives no key."""
    which = "" if key is None else f" with the key {json.dumps(key, ensure_ascii=False)}"
    until = f", until {format_instant(expires_at)}" if expires_at else ""
    return f"the event {event}{which}{until}"
