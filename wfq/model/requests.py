"""What a caller asks a run with: an input, a key and times, checked alike by both drivers."""

import math
import uuid
from datetime import timedelta
from typing import TypeAlias

from wfq.model import values
from wfq.model.errors import Refused
from wfq.model.into import mapped, trigger_fields
from wfq.model.plan import Plan
from wfq.model.references import MissingPath
from wfq.model.runs import Origin
from wfq.model.slot_keys import lack_of_key
from wfq.model.times import SECOND, format_instant, parse_duration, parse_instant
from wfq.model.values import Json

Duration: TypeAlias = float | str | timedelta

MAX_KEY_LENGTH = 512
_LONGEST_NAME = 400
_LAST_INSTANT = parse_instant("9000-01-01T00:00:00Z")
ALL_PAUSED = "Every workflow is paused. `wfq resume --all` lifts that."


def checked_input(plan: Plan, given: object) -> Json:
    """The input as the run will have it. Raises Refused."""
    return _fitting(plan, sendable(given, plan.name))


def caller_input(plan: Plan, given: object, origin: Origin) -> tuple[Json, Json]:
    """What a caller sent, and the input that a manual trigger's `into` makes of it."""
    payload = sendable(given, plan.name)
    if origin.trigger != "manual" or not plan.manual or plan.manual.into is None:
        return payload, _fitting(plan, payload)
    try:
        return payload, checked_input(
            plan, mapped(plan.manual.into, payload, trigger_fields(origin))
        )
    except MissingPath as error:
        raise Refused(
            "input", f"The input lacks what the manual trigger of {plan.name} reads: {error}."
        ) from None


def sendable(given: object, to: str, name: str = "input") -> Json:
    """The value as it will be read back. Raises Refused."""
    try:
        return values.as_json(given)
    except values.NotJson as error:
        place = ".".join(filter(None, (name, error.place)))
        raise Refused("input", f"{place} cannot be sent to {to}: {error}.") from None


def _fitting(plan: Plan, value: Json) -> Json:
    if misfit := plan.input.misfit(value, "input"):
        raise Refused(
            "input",
            f"The input does not fit the schema of {plan.name}: {misfit.detail.rstrip('.')}.",
        )
    if lack := lack_of_key(plan, value):
        raise Refused("input", f"The input {lack}. Send it, or give that reference a default.")
    return value


def checked_name(name: object, kind: str) -> str:
    if isinstance(name, str) and 0 < len(name) <= _LONGEST_NAME and name.isprintable():
        return name
    raise Refused("invalid", f"{name!r:.100} is not {kind}'s name.")


def checked_key(key: object) -> str | None:
    if key is None or (
        isinstance(key, str) and 0 < len(key) <= MAX_KEY_LENGTH and key.isprintable()
    ):
        return key
    raise Refused(
        "invalid", f"An occurrence key is a string of 1 to {MAX_KEY_LENGTH} printable characters."
    )


def checked_start(start_at: object) -> int | None:
    if start_at is None or (type(start_at) is int and abs(start_at) < _LAST_INSTANT):
        return start_at
    raise Refused("invalid", "The start is out of range: its year must be before 9000.")


def checked_seconds(duration: object, name: str) -> float:
    if isinstance(duration, str):
        try:
            return parse_duration(duration) / SECOND
        except ValueError as error:
            raise Refused("invalid", f"{name}: {error!s:.200}.") from None
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if isinstance(seconds, int | float) and not math.isnan(seconds):
        return max(seconds, 0)  # One that was worked out from a time may have just passed.
    kinds = 'a number of seconds, a timedelta or a text like "10m"'
    raise Refused("invalid", f"{name} is {kinds}, and not {duration!r:.100}.")


def own_key(now: int) -> str:
    return f"manual:{format_instant(now)}:{uuid.uuid4()}"


def origin_of(workflow: str, bundle: str, key: str | None, trigger: str, now: int) -> Origin:
    """With no key, the run gets one of its own. Raises Refused."""
    key = checked_key(key) or own_key(now)
    stands_in = trigger == "after" and key.startswith("after:")
    upstream = key.rpartition(":")[2] if stands_in else None
    at = _scheduled_for(key, trigger, now)
    return Origin(workflow, bundle, key, trigger, at, upstream_run=upstream)


def _scheduled_for(key: str, trigger: str, now: int) -> int:
    """A run that stands in for a time trigger is for the time in its key, and any other for now."""
    try:
        return parse_instant(key.removeprefix(f"{trigger}:"))
    except ValueError:
        return now
