"""The values of `wfq.toml`. Each reader takes a setting's dotted name and what was written, and
raises ValueError with the cause and the mend."""

import re
from collections.abc import Collection
from typing import Any, get_args

from wfq.definition.destinations import read_destinations, read_heartbeat
from wfq.definition.phrases import choose, listed, quoted
from wfq.model.config import GATED_EFFECTS
from wfq.model.schedules import Missed
from wfq.model.severities import SEVERITIES
from wfq.model.times import DAY, SECOND, format_duration, parse_duration

_LONGEST = 36_500 * DAY
_SHORTEST = {
    "periods.attempt_lease": 500,
    "periods.service_lease": 500,
    "periods.occurrence_lease": 500,
    "periods.resend_after": 100,
    "periods.max_wait": 100,
    "periods.redeliver_after": 1,
    "periods.silent_after": 500,
    "alerts.heartbeat_every": 100,
    "alerts.longest_retry": 100,
}
_HIGHEST_CEILING = 1_000_000_000
_MOST_WAITING = 10_000
_LINK = re.compile(r"https?://([\w.-]+|\[[0-9a-f:.]+\])(:[0-9]{1,5})?(/[\w.~%/-]*)?", re.A | re.I)
_MODES = ("shadow", "live")


def read_duration(place: str, written: Any) -> int:
    try:
        duration = parse_duration(written)
    except ValueError as error:
        raise ValueError(f"{error}, in quotes.") from None
    shortest = _SHORTEST.get(place, SECOND)
    if not shortest <= duration <= _LONGEST:
        bounds = f"{format_duration(shortest)} to {format_duration(_LONGEST)}"
        raise ValueError(f"{written} is out of range. Use a duration from {bounds}.")
    return duration


def read_alerting(place: str, written: Any) -> object:
    key = place.removeprefix("alerts.")
    if key in SEVERITIES:
        return read_destinations(written)
    return read_heartbeat(written) if key == "heartbeat" else read_duration(place, written)


def read_principal(place: str, written: Any) -> object:
    return read_destinations(written, senders="worker")


def read_link(place: str, written: Any) -> str:
    """What was written is not quoted, since it may hold a password."""
    if not (isinstance(written, str) and len(written) <= 500 and _LINK.fullmatch(written)):
        raise ValueError(
            "It must be an http:// or https:// URL with no login, query or fragment. Write it "
            f'like "https://{place.removeprefix("links.")}.example.com".'
        )
    return written.rstrip("/")


def read_schedules(place: str, written: Any) -> object:
    if not place.endswith(".missed"):
        return read_ceiling(place, written, _MOST_WAITING)
    if written not in get_args(Missed):
        mend = choose(str(written), get_args(Missed))
        raise ValueError(f"{quoted(written)} is not a rule for missed fires. {mend}")
    return written


def read_ceiling(place: str, written: Any, highest: int = _HIGHEST_CEILING) -> int:
    if type(written) is not int or not 1 <= written <= highest:
        raise ValueError(
            f"{quoted(written)} is not a whole number from 1 to {highest:,}. "
            "Write one with no quotes."
        )
    return written


def _text(place: str, written: Any) -> str:
    if not isinstance(written, str) or not written.strip():
        raise ValueError(f"{quoted(written)} is not a name. Write one in quotes.")
    return written


def read_caller(lanes: Collection[str], place: str, written: Any) -> str | float:
    if place.endswith(".threshold"):
        if type(written) not in (int, float) or not 0 <= written <= 1:
            raise ValueError(f"{quoted(written)} is not a probability. Write a number from 0 to 1.")
        return float(written)
    noun, known = ("mode", _MODES) if place.endswith(".mode") else ("lane", lanes)
    if (name := _text(place, written)) not in known:
        raise ValueError(f"{quoted(name)} is not a {noun}. {choose(name, known)}")
    return name


def read_authority(place: str, written: Any) -> tuple[str, ...]:
    of_effects = place.endswith(".effects")
    if not (written and isinstance(written, list) and all(type(each) is str for each in written)):
        example = "outbound" if of_effects else "billing/send-invoice"
        raise ValueError(f'{quoted(written)} is not a list of names. Write it like ["{example}"].')
    for name in written:
        if of_effects and name not in GATED_EFFECTS:
            raise ValueError(
                f"{quoted(name)} is not among the effects that need an approval, "
                f"{listed(GATED_EFFECTS)}. {choose(name, GATED_EFFECTS)}"
            )
        if not of_effects and not re.fullmatch(r"[a-z0-9/-]+", name):
            raise ValueError(
                f"{quoted(name)} is not a workflow's name. Write each name out, with no wildcards."
            )
    return tuple(written)
