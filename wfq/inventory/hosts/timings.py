"""What follows from a job's times: their words, the next of them and the longest gap."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby

from wfq.inventory.gaps import gap_of_crons
from wfq.inventory.lateness import span
from wfq.model.cron import find_zone, parse_cron
from wfq.model.host_jobs import Timing
from wfq.model.times import DAY, MINUTE
from wfq.model.wall_clocks import END_OF_TIME, cron_batches
from wfq.scheduler import wording

_LONGEST_INTERVAL = 365 * DAY


def on_crons(written: str, crons: Sequence[str], zone: str | None, now: int) -> Timing:
    """Raises CronError."""
    crons = tuple(dict.fromkeys(crons))
    words = "; and ".join(map(wording.cron_in_words, crons))
    soonest = min(_next_time(cron, zone, now) for cron in crons) if zone else None
    return Timing("schedule", written, words, crons, None, zone, gap_of_crons(crons), soonest)


def every(timing: Timing, period: int, counted_from: str) -> Timing:
    """The timing, with an interval beside whatever times it has."""
    words = wording.every(span(period, exact=True))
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


def cron_field(values: Collection[int], whole: range, steps: bool = True) -> str:
    ordered = sorted(values)
    if ordered == list(whole):
        return "*"
    if steps and len(ordered) > 2 and ordered == list(whole[:: ordered[1] - ordered[0]]):
        return f"*/{ordered[1]}"
    runs = groupby(enumerate(ordered), lambda each: each[1] - each[0])
    ranges = ([value for _, value in run] for _, run in runs)
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in ranges)


def next_after(timing: Timing, now: int) -> int | None:
    """A report is minutes or days old, so the next run that it names may have passed."""
    if timing.next_run is None or timing.next_run > now:
        return timing.next_run
    zone = timing.timezone
    return min((_next_time(cron, zone, now) for cron in timing.crons if zone), default=None)


def _next_time(cron: str, zone: str, now: int) -> int:
    origin, offsets = next(cron_batches(parse_cron(cron), find_zone(zone), now + 1, END_OF_TIME))
    return origin + offsets[0]
