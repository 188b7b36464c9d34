"""When a workflow's runs are expected, and when it is late.

It is late once two of its occurrences have passed with no run. For an even schedule that is twice
its gap, and a weekday or monthly one is not blamed for the days on which it does not fire.
"""

import json
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from wfq.inventory.gaps import gap_of_crons
from wfq.ledger.standings import Standing
from wfq.model.needs import GENERAL
from wfq.model.times import DAY, HOUR, MINUTE, SECOND
from wfq.model.triggers import TimeTrigger, ZoneChange
from wfq.scheduler.timetable import Timetable, upcoming

_CACHED = 8192


class Overdue(NamedTuple):
    """The instants from which one occurrence, and then two, are past their time."""

    once: int
    twice: int


def overdue(
    name: str, triggers: Sequence[TimeTrigger], since: int, zones: Sequence[ZoneChange] = ()
) -> Overdue | None:
    """None unless it recurs."""
    timetables = [Timetable(name, each, zones) for each in triggers if each.type != "once"]
    starts = upcoming(timetables, since, 3)
    if len(starts) < 3:
        return None
    gap = min(later - earlier for earlier, later in pairwise(starts))
    return Overdue(starts[0], max(starts[1], since + 2 * gap))


def overdue_on_fleet(
    standing: Standing, ended: int, on_time: int, zones: tuple[ZoneChange, ...]
) -> Overdue | None:
    """None also while it has a reason not to start a run."""
    if standing.paused or standing.all_paused or standing.held or standing.live:
        return None
    since = max(ended, standing.expected_from, *(change.at for change in zones[-1:]))
    found = _overdue(standing.name, standing.schedules, since, zones)
    slack = on_time + _patience(standing.first_steps)
    return Overdue(found.once + slack, found.twice + slack) if found else None


def next_run(standing: Standing, now: int, zones: tuple[ZoneChange, ...]) -> int | None:
    if standing.due is None or standing.due > now:
        return standing.due
    # No clock has said. What followed the last hour or minute is most likely still to come.
    froms = (now - now % unit for unit in (HOUR, MINUTE, 1))
    starts = (_next(standing.name, standing.schedules, each, zones) for each in froms)
    return next(start for start in starts if start is None or start > now)


@lru_cache(maxsize=_CACHED)
def triggers_in(schedules: str) -> tuple[TimeTrigger, ...]:
    return tuple(TimeTrigger(**each) for each in json.loads(schedules))


def expected_gap(triggers: Sequence[TimeTrigger]) -> int | None:
    """The longest between two runs, by the wall clock."""
    gaps = [each.minutes * MINUTE for each in triggers if each.minutes]
    crons: dict[str, list[str]] = {}
    for each in triggers:
        if each.cron:
            crons.setdefault(each.timezone, []).append(each.cron)
    gaps += filter(None, (gap_of_crons(tuple(each)) for each in crons.values()))
    return min(gaps, default=None)


def span(duration: int, *, exact: bool = False) -> str:
    """In words, and unless `exact`, roughly."""
    units = (("day", DAY), ("hour", HOUR), ("minute", MINUTE), ("second", SECOND))
    rough = () if exact else [unit for unit in units if duration >= 2 * unit[1]]
    fitting = (unit for unit in units if unit in rough or (duration and not duration % unit[1]))
    name, size = next(fitting, units[-1])
    count = max(0, duration // size)
    return f"{count} {name}{'s' * (count != 1)}"


def late_sentence(name: str, ended: int, now: int) -> str:
    last = f"last ran {span(now - ended)} ago" if ended else "has never run"
    return f"{name} {last}, and has missed at least two of its times."


@lru_cache(maxsize=_CACHED)
def _overdue(
    name: str, schedules: str, since: int, zones: tuple[ZoneChange, ...]
) -> Overdue | None:
    return overdue(name, triggers_in(schedules), since, zones)


@lru_cache(maxsize=_CACHED)
def _next(name: str, schedules: str, after: int, zones: tuple[ZoneChange, ...]) -> int | None:
    timetables = (Timetable(name, each, zones) for each in triggers_in(schedules))
    return min(upcoming(timetables, after, 1), default=None)


@lru_cache(maxsize=256)
def _patience(first_steps: str) -> int:
    """A run that begins on a laptop may wait for it, and `max_wait` is what judges that."""
    steps = json.loads(first_steps)
    return max((s.get("max_wait", 0) for s in steps if s["queue"] != GENERAL), default=0)
