"""Readers for flags' values. Each refuses a bad one with the mend."""

import os
import re
from argparse import ArgumentTypeError
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

_Number = TypeVar("_Number", int, float)
_DATE = r"\d{4}-\d\d-\d\d"


class UsageError(Exception):
    """The command line is wrong. It exits with 2."""


def count(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,12}", text) or not least <= int(text) <= most:
            raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")
        return int(text)

    return read


def duration(text: str) -> int:
    from wfq.model.times import parse_duration

    return _read(parse_duration, text)


def instant(text: str) -> int:
    from wfq.model.times import parse_instant

    return _read(parse_instant, text)


def since(text: str) -> int:
    """An instant, a day that starts at midnight UTC, or a duration before now."""
    from wfq.model.times import local_now

    if re.fullmatch(_DATE, text):
        return instant(f"{text}T00:00:00Z")
    if re.match(r"\d{4}-", text):
        return instant(text)
    try:
        return max(0, local_now() - duration(text))
    except ArgumentTypeError:
        raise ArgumentTypeError(
            f"{text!r} is not a time: write a date like 2026-10-01, an ISO time like "
            "2026-10-01T16:00:00Z, or how long ago with its unit, like 90m or 1d"
        ) from None


def through(text: str) -> int:
    """Like `since`, but a day stands for its last instant."""
    return instant(f"{text}T23:59:59.999Z") if re.fullmatch(_DATE, text) else since(text)


def existing(text: str) -> Path:
    """Absolute, since it may be handed on to a process that starts elsewhere."""
    if not os.path.lexists(text):
        raise ArgumentTypeError(f"there is no file or folder {text!r}")
    return Path(text).absolute()


def offers(text: str) -> list[str]:
    from wfq.model.needs import FORMS, is_worker_need

    named = [offer.strip() for offer in text.split(",") if offer.strip()]
    for offer in named or [text]:
        if not is_worker_need(offer):
            raise ArgumentTypeError(f"{offer!r} is not an offer. An offer is {FORMS}")
    return named


def rate(text: str) -> float:
    """The seconds between one thing and the next."""
    from wfq.model.times import parse_rate

    return _read(parse_rate, text)


def share(text: str) -> float:
    found = re.fullmatch(r"([0-9]{0,3}\.?[0-9]{1,9})(%?)", text)
    number = float(Fraction(found[1]) / (100 if found[2] else 1)) if found else 2
    if number > 1:
        raise ArgumentTypeError(f"{text!r} is not a share. Write it like 0.95 or 95%")
    return number


def network(text: str) -> str:
    from ipaddress import ip_network

    try:
        return str(ip_network(text.strip(), strict=False))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not an address like 10.0.0.5 or 10.0.0.0/8") from None


def root_path(text: str) -> str:
    if not re.fullmatch(r"(/[A-Za-z0-9._~-]+)*/?", text):
        raise ArgumentTypeError(f"{text!r} is not a path like /wfq")
    return text.rstrip("/")


def reason(text: str) -> str:
    if not text.strip():
        raise ArgumentTypeError("it needs a reason, which is recorded with the deployment")
    return text


def status(text: str) -> str:
    from wfq.model.runs import END_STATUSES

    if text in ("queued", "running", "waiting"):
        raise ArgumentTypeError(f"a run that is {text} has not ended; --active lists those")
    return _one_of(text, END_STATUSES)


def trigger(text: str) -> str:
    from wfq.model.runs import TRIGGER_TYPES

    return _one_of(text, TRIGGER_TYPES)


def _one_of(text: str, choices: Sequence[str]) -> str:
    if text not in choices:
        raise ArgumentTypeError(f"{text!r} is not one of {', '.join(choices)}")
    return text


def _read(parse: Callable[[str], _Number], text: str) -> _Number:
    try:
        return parse(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
