"""Five-field cron expressions, and the time zones that they are read in.

croniter accepts more than classic cron does and reads some of it differently, so the grammar is
decided here and croniter sees only numbers whose meaning is not in doubt.
"""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from difflib import get_close_matches
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Literal
from zoneinfo import ZoneInfo

from wfq.model.times import DAY, HOUR, MINUTE

CronCode = Literal["cron-invalid", "cron-unsupported", "cron-granularity"]


class CronError(ValueError):
    """A cron expression is refused. The message gives the cause and the mend."""

    def __init__(self, code: CronCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[1])


@dataclass(frozen=True)
class Cron:
    """The wall times that an expression names, in no particular zone."""

    times: tuple[int, ...]  # milliseconds after midnight, ascending
    days: str  # the last three fields, as croniter is given them
    either_day: bool  # both day fields are restricted, and a day that matches one of them fires
    every_hour: bool  # so it keeps firing through an hour that the clocks repeat

    def first_day_from(self, day: date) -> date:
        """The first day that fires, counting this one."""
        return _first_day_from(self.days, self.either_day, day)

    def shortest_gap(self) -> int:
        """Between two of its wall times, going by its first 30 days from a fixed date."""
        days = [self.first_day_from(date(2000, 1, 1))]
        while len(days) < 30:
            days.append(self.first_day_from(days[-1] + timedelta(days=1)))
        fewest = min((later - earlier).days for earlier, later in pairwise(days))
        times = (*self.times, self.times[0] + fewest * DAY)
        return min(later - earlier for earlier, later in pairwise(times))


@dataclass(frozen=True)
class _Field:
    title: str
    low: int
    high: int
    names: tuple[str, ...] = ()

    @property
    def allowed(self) -> str:
        names = f" or {self.names[0]} to {self.names[-1]}" if self.names else ""
        return f"{self.low} to {self.high}{names}"


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY = _Field("day of month", 1, 31)
_WEEKDAY = _Field("day of week", 0, 7, ("sun", "mon", "tue", "wed", "thu", "fri", "sat"))
_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _DAY,
    _Field("month", 1, 12, _MONTHS),
    _WEEKDAY,
)
_FORM = 'minute, hour, day of month, month and day of week, like "0 9 * * 1-5"'
NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}

_VALUE = r"[0-9]{1,4}|[a-z]+"
_ITEM = re.compile(
    rf"(?:\*|(?P<first>{_VALUE})(?:-(?P<last>{_VALUE}))?)(?:/(?P<step>[0-9]{{1,4}}))?"
)
_RELATIVE_DAY = re.compile(
    rf"(?:[0-9]+-)?l(?:w|-?[0-9]+)?|[0-9]*w|(?:[0-7]|{'|'.join(_WEEKDAY.names)})l|.*#.*"
)


@lru_cache(maxsize=4096)
def parse_cron(text: str) -> Cron:
    """Raises CronError."""
    written = _five_fields(text)
    fields = [
        ",".join(_numeric(item, field) for item in items.split(","))
        for items, field in zip(written, _FIELDS, strict=True)
    ]
    from croniter import CroniterBadDateError  # Most commands never read a cron.

    cron = Cron(
        times=_times_of_day(fields[0], fields[1]),
        days=" ".join(fields[2:]),
        # Classic cron looks at the first character alone, so `*/2` does not count as restricted.
        either_day=not written[2].startswith("*") and not written[4].startswith("*"),
        every_hour=written[1] in ("*", "*/1"),
    )
    try:
        cron.first_day_from(date(2000, 1, 1))
    except CroniterBadDateError:
        raise CronError(
            "cron-invalid",
            f"{text!r} never fires, because month {written[3]} has no day {written[2]}: "
            "change the day or the month",
        ) from None
    return cron


def _five_fields(text: str) -> list[str]:
    fields = text.lower().split()
    if fields and fields[0].startswith("@"):
        same = NICKNAMES.get(fields[0])
        mend = f'"{same}"' if same else _FORM
        raise CronError("cron-invalid", f"{text!r} is not a five-field cron: write {mend}")
    if len(fields) in (6, 7) and all(re.fullmatch(r"[\d*?,/-]+", field) for field in fields[:3]):
        raise CronError(
            "cron-granularity",
            f"{text!r} has {len(fields)} fields, but the finest schedule is one minute: "
            f"leave out seconds and years, and write {_FORM}",
        )
    if len(fields) != 5:
        count = "1 field" if len(fields) == 1 else f"{len(fields)} fields"
        raise CronError("cron-invalid", f"{text!r} has {count} and a cron has 5: write {_FORM}")
    return fields


def _numeric(item: str, field: _Field) -> str:
    """One item of a field's list, checked, with numbers for its names."""
    if field in (_DAY, _WEEKDAY) and _RELATIVE_DAY.fullmatch(item):
        raise CronError(
            "cron-unsupported",
            f"{field.title} {item.upper()!r} uses L, W or #, which are not supported: "
            "schedule every day that it could be, and let the first step check the date",
        )
    match = _ITEM.fullmatch(item)
    if match is None:
        raise CronError(
            "cron-invalid",
            f"{field.title} {item!r} cannot be read: write *, a value from {field.allowed}, "
            "a range like 1-5, a step like */2, or a list of these with commas and no spaces",
        )
    step = int(match["step"] or 1)
    if step == 0:
        raise CronError("cron-invalid", f"{field.title} {item!r} has a step of 0: write 1 or more")
    if match["first"] is None:
        return f"*/{step}"
    first = _number(match["first"], field)
    if match["last"]:
        last = _number(match["last"], field)
    elif match["step"]:
        last = max(first, 6) if field is _WEEKDAY else field.high
    else:
        last = first
    if field is _WEEKDAY and last == 0 and 0 < first < 7:
        last = 7
    if last < first:
        raise CronError(
            "cron-invalid",
            f"{field.title} {item!r} runs backwards: "
            f"write it in two parts, {first}-{field.high},{field.low}-{last}",
        )
    # croniter reads a range with equal ends as the whole field.
    return str(first) if first == last else f"{first}-{last}/{step}"


def _number(value: str, field: _Field) -> int:
    if value in field.names:
        return field.low + field.names.index(value)
    if value.isdigit() and field.low <= int(value) <= field.high:
        return int(value)
    raise CronError("cron-invalid", f"there is no {field.title} {value!r}: write {field.allowed}")


@lru_cache(maxsize=4096)
def _times_of_day(minute_field: str, hour_field: str) -> tuple[int, ...]:
    from croniter import croniter

    expanded = croniter.expand(f"{minute_field} {hour_field} * * *")[0]
    minutes, hours = (
        range(size) if "*" in values else sorted(map(int, values))
        for values, size in ((expanded[0], 60), (expanded[1], 24))
    )
    return tuple(hour * HOUR + minute * MINUTE for hour in hours for minute in minutes)


@lru_cache(maxsize=4096)
def _first_day_from(days: str, either_day: bool, day: date) -> date:
    from croniter import croniter

    # Asking for noon from midnight makes the day itself a candidate.
    noons = croniter(f"0 12 {days}", datetime.combine(day, time.min), day_or=either_day)
    return noons.get_next(datetime).date()


def find_zone(name: str) -> ZoneInfo:
    """The IANA zone with exactly this name. Raises ValueError."""
    if name in _zone_names():
        return ZoneInfo(name)
    meant = _nearest_zone(name)
    mend = f"did you mean {meant}?" if meant else "write one like UTC or Australia/Melbourne"
    raise ValueError(f"{name!r} is not an IANA time zone name: {mend}")


@cache
def _zone_names() -> frozenset[str]:
    # ZoneInfo opens whichever file has the name: `utc` on macOS, `localtime` on Linux. A name
    # must mean the same on every machine of a fleet, so tzdata's list decides.
    return frozenset(files("tzdata").joinpath("zones").read_text(encoding="utf-8").split())


def _nearest_zone(name: str) -> str | None:
    zones = sorted(_zone_names(), reverse=True)
    spellings = {zone.rpartition("/")[2].lower(): zone for zone in zones if "Etc/" not in zone}
    spellings |= {zone.lower(): zone for zone in zones}
    wanted = "_".join(name.lower().split())
    # The Etc/GMT+N zones lie west of Greenwich, the opposite of what someone who writes an offset
    # expects, so a near miss must not lead there.
    if re.search(r"[+-][0-9]", wanted):
        return None
    nearest = get_close_matches(wanted, spellings, n=1, cutoff=0.8)
    return spellings[nearest[0]] if nearest else None
