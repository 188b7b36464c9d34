"""The longest time between two runs of a schedule, by the wall clock."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from wfq.model.cron import parse_cron
from wfq.model.times import DAY

_DAYS_SEEN, _MOST_DAYS_SEEN = 2 * 366, 30 * 366
_ANY_DAY = date(2001, 1, 1)  # A cron names no year.

_FiresOn = Callable[[date], bool]
_Firing = tuple[int, ...]  # which of the schedules fire on a day


class Days(NamedTuple):
    """The days on which a schedule fires, and its times on each."""

    fires_on: _FiresOn
    times: Sequence[int]  # milliseconds after midnight, ascending


def longest_gap(schedules: Sequence[Days], start: date) -> int | None:
    """Over two years, or as long as it takes to fire on three days."""
    kinds, nights = _pattern(tuple(each.fires_on for each in schedules), start)
    times = {kind: sorted({time for n in kind for time in schedules[n].times}) for kind in kinds}
    within = (later - earlier for each in times.values() for earlier, later in pairwise(each))
    between = (days * DAY + times[after][0] - times[before][-1] for days, before, after in nights)
    return max([*within, *between], default=None)


@lru_cache(maxsize=8192)
def gap_of_crons(texts: tuple[str, ...]) -> int | None:
    crons = map(parse_cron, texts)
    return longest_gap([Days(_fires_on(c.days, c.either_day), c.times) for c in crons], _ANY_DAY)


@lru_cache(maxsize=1024)
def _pattern(
    schedules: tuple[_FiresOn, ...], start: date
) -> tuple[set[_Firing], set[tuple[int, _Firing, _Firing]]]:
    """The kinds of day that fire, and the days from each to the next. Most crons share a few."""
    fired: dict[int, _Firing] = {}
    for number in range(_MOST_DAYS_SEEN):
        if number >= _DAYS_SEEN and len(fired) >= 3:
            break
        day = start + timedelta(number)
        if firing := tuple(n for n, fires_on in enumerate(schedules) if fires_on(day)):
            fired[number] = firing
    return set(fired.values()), {(b - a, fired[a], fired[b]) for a, b in pairwise(fired)}


@lru_cache(maxsize=1024)
def _fires_on(fields: str, either_day: bool) -> _FiresOn:
    from croniter import croniter  # Most commands never read a cron.

    days, months, weekdays = (
        set(range(32)) if "*" in values else set(map(int, values))
        for values in croniter.expand(f"0 0 {fields}")[0][2:5]
    )

    def fires_on(day: date) -> bool:
        matches = day.day in days, day.isoweekday() % 7 in weekdays
        return day.month in months and (any(matches) if either_day else all(matches))

    return fires_on
