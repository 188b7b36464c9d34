"""What a check gives, and the words for its figures."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from wfq.definition.phrases import listed, plural
from wfq.model.times import DAY, HOUR, MINUTE, SECOND


@dataclass(frozen=True)
class Finding:
    """A problem stops or loses work, or is about to. A warning may be meant, or may pass."""

    status: Literal["ok", "warning", "problem", "not_checked"]
    message: str
    mend: str | None = None
    figures: Mapping[str, object] = field(default_factory=dict)


def ok(message: str) -> Finding:
    return Finding("ok", message)


def warning(message: str, mend: str) -> Finding:
    return Finding("warning", message, mend)


def problem(message: str, mend: str) -> Finding:
    return Finding("problem", message, mend)


def not_checked(message: str, mend: str | None = None) -> Finding:
    return Finding("not_checked", message, mend)


def some(names: list[str]) -> str:
    return listed(names if len(names) <= 4 else [*names[:3], f"{len(names) - 3:,} more"])


def size(amount: float) -> str:
    """In powers of 1024, as Redis reads `512mb`."""
    for unit, power in (("GB", 30), ("MB", 20), ("kB", 10)):
        if amount >= 2**power:
            return f"{amount / 2**power:.1f} {unit}"
    return plural(round(amount), "byte")


def span(milliseconds: float) -> str:
    for unit, length in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
        if milliseconds >= 2 * length or milliseconds == length:
            return plural(round(milliseconds / length), unit)
    return plural(round(milliseconds / SECOND), "second")
