"""The `[limits.<name>]` tables of `wfq.toml`."""

import re
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from wfq.definition.config_values import read_ceiling
from wfq.definition.phrases import quoted
from wfq.model.config import Ceilings
from wfq.model.times import parse_rate

LIMIT_NAME = r"[A-Za-z0-9_-]{1,64}"

_KEYS = 'concurrency = 4, rate = "5/s" or both'


def limit_mistakes(name: str, written: Any) -> Iterator[str]:
    place = f"limits.{name}"
    if isinstance(written, dict):
        if not re.fullmatch(LIMIT_NAME, name):
            yield f"{place}: Name a limit with up to 64 letters, digits, - and _."
        if not written:
            yield f"{place} limits nothing. Give it {_KEYS}."
    elif name in ("concurrency", "rate"):
        yield f"{place} belongs to no limit. Write a name above it, as in [limits.api]."
    elif name in (field.name for field in fields(Ceilings)):
        yield f"{place} is not a named limit. Move it under [ceilings]."
    else:
        yield f"{place} must be a table. Write [{place}], and under it {_KEYS}."


def read_limit_setting(place: str, written: Any) -> int | str:
    if place.endswith(".concurrency"):
        return read_ceiling(place, written)
    rate = "".join(written.split()) if isinstance(written, str) else ""
    try:
        parse_rate(rate)
    except ValueError:
        mend = 'Write it like "5/s", "30/m" or "100/h".'
        raise ValueError(f"{quoted(written)} is not a rate. {mend}") from None
    return rate
