"""What follows from a job's times: their words, the next of them and the longest gap."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from croniter import croniter

from wfq.model.cron import find_zone, parse_cron
from wfq.model.host_jobs import Timing
from wfq.model.times import DAY, MINUTE, format_duration, to_datetime
from wfq.model.wall_clocks import END_OF_TIME, cron_batches
from wfq.scheduler.wording import cron_in_words

_LONGEST_INTERVAL = 365 * DAY
_DAYS_SEEN, _MOST_DAYS_SEEN = 2 * 366, 30 * 366


class Days(NamedTuple):
    """The days on which a schedule fires, and its times on each."""

    fires_on: Callable[[date], bool]
    times: Sequence[int]  # milliseconds after midnight, ascending


def on_crons(written: str, crons: Sequence[str], zone: str | None, now: int) -> Timing:
    """Raises CronError."""
    crons = tuple(dict.fromkeys(crons))
    gap = _gap_of_crons(crons, to_datetime(now).date())
    words = "; and ".join(map(cron_in_words, crons))
    soonest = min(_next_time(cron, zone, now) for cron in crons) if zone else None
    return Timing("schedule", written, words, crons, None, zone, gap, soonest)


def every(timing: Timing, period: int, counted_from: str) -> Timing:
    """The timing, with an interval beside whatever times it has."""
    words = f"every {format_duration(period)}"
    timing = replace(
        timing,
        started_by="schedule",
        words="; and ".join(filter(None, (timing.words, words))),
        expected_gap=min(period, timing.expected_gap or period),
        next_run=None,
    )
    if period % MINUTE or period > _LONGEST_INTERVAL:
        return refused(timing, f"it runs {words}, and an interval is whole minutes, up to a year")
    difference = (
        f"It ran {words} counted from {counted_from}. wfq counts from a fixed moment, so the "
        "runs fall at other times."
    )
    minutes = min(period // MINUTE, timing.minutes or period)
    return differing(replace(timing, minutes=None if timing.inexpressible else minutes), difference)


def also_at(timing: Timing, event: str) -> Timing:
    """The timing, with an event that starts the job as well."""
    if timing.started_by == "schedule":
        timing = differing(timing, f"It also ran {event}, and the workflow does not.")
    else:
        timing = refused(replace(timing, started_by="event"), f"it runs {event}, on no schedule")
    return replace(timing, words="; and ".join(filter(None, (timing.words, event))))


def refused(timing: Timing, reason: str) -> Timing:
    return replace(timing, crons=(), minutes=None, inexpressible=timing.inexpressible or reason)


def differing(timing: Timing, *differences: str) -> Timing:
    return replace(timing, differences=(*timing.differences, *differences))


def longest_gap(schedules: Sequence[Days], today: date) -> int | None:
    """By the wall clock, over two years, or as long as it takes to fire on three days."""
    gaps: list[int] = []
    shapes: dict[tuple[int, ...], tuple[int, int]] = {}
    last, days_fired = None, 0
    for number in range(_MOST_DAYS_SEEN):
        if number >= _DAYS_SEEN and days_fired >= 3:
            break
        day = today + timedelta(number)
        if not (firing := tuple(i for i, each in enumerate(schedules) if each.fires_on(day))):
            continue
        if firing not in shapes:
            times = sorted({time for index in firing for time in schedules[index].times})
            shapes[firing] = times[0], times[-1]
            gaps.append(max((later - earlier for earlier, later in pairwise(times)), default=0))
        if last is not None:
            gaps.append(number * DAY + shapes[firing][0] - last)
        last, days_fired = number * DAY + shapes[firing][1], days_fired + 1
    return max(gaps, default=0) or None


@lru_cache(maxsize=4096)
def _gap_of_crons(crons: tuple[str, ...], today: date) -> int | None:
    return longest_gap([_days_of(cron) for cron in crons], today)


def _days_of(text: str) -> Days:
    cron = parse_cron(text)
    days, months, weekdays = (
        set(range(32)) if "*" in values else set(map(int, values))
        for values in croniter.expand(f"0 0 {cron.days}")[0][2:5]
    )

    def fires_on(day: date) -> bool:
        matches = day.day in days, day.isoweekday() % 7 in weekdays
        return day.month in months and (any(matches) if cron.either_day else all(matches))

    return Days(fires_on, cron.times)


def next_after(timing: Timing, now: int) -> int | None:
    """A report is minutes or days old, so the next run that it names may have passed."""
    if timing.next_run is None or timing.next_run > now:
        return timing.next_run
    zone = timing.timezone
    return min((_next_time(cron, zone, now) for cron in timing.crons if zone), default=None)


def _next_time(cron: str, zone: str, now: int) -> int:
    origin, offsets = next(cron_batches(parse_cron(cron), find_zone(zone), now + 1, END_OF_TIME))
    return origin + offsets[0]
