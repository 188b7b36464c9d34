"""A systemd timer's times, and the same as crons where there are any."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from oncalendar import BaseIterator, OnCalendarError

from wfq.inventory.gaps import Days, longest_gap
from wfq.inventory.hosts import timings
from wfq.inventory.hosts.survey import Survey, Unreadable
from wfq.inventory.hosts.units import Setting, Unit
from wfq.model.cron import find_zone, parse_cron
from wfq.model.host_jobs import Timing
from wfq.model.times import DAY, HOUR, MINUTE, SECOND, format_duration, to_datetime, to_instant

_REPEATS = {"OnUnitActiveSec": "its last start", "OnUnitInactiveSec": "its last end"}
_ONCE = {"OnBootSec": "boot", "OnStartupSec": "systemd starts", "OnActiveSec": "its timer starts"}
_CHANGES = {"OnClockChange": "when the clock is set", "OnTimezoneChange": "when the zone changes"}
_UNITS = {
    r"u(s|sec)|[µμ]s": 0.001,
    r"ms(ec)?": 1,
    r"|s(ec(onds?)?)?": SECOND,
    r"m(in(utes?)?)?": MINUTE,
    r"h(r|ours?)?": HOUR,
    r"d(ays?)?": DAY,
    r"w(eeks?)?": 7 * DAY,
    r"M|months?": 2_629_800 * SECOND,
    r"y(ears?)?": 31_557_600 * SECOND,
}
_SPAN = re.compile(r"([0-9]{1,12}(?:\.[0-9]+)?)\s*([^\s0-9]*)\s*")


def timing_of(survey: Survey, timer: Unit) -> Timing:
    # An empty value for any one of these clears them all.
    settings = timer.every("Timer", "OnCalendar", *_REPEATS, *_ONCE)
    calendars, spans, read = [], [], []
    for setting in settings:
        with survey.reading(setting.path, setting.line):
            if setting.key == "OnCalendar":
                calendars.append(_calendar(survey, setting.value))
            else:
                spans.append((setting.key, _span(setting)))
            read.append(f"{setting.key}={setting.value}")
    timing = Timing("on-demand", "; ".join(read), "", timezone=survey.zone)
    if calendars:
        timing = _on_calendars(survey, timing, calendars)
    for key, span in spans:
        if key in _REPEATS and span:
            timing = timings.every(timing, span, _REPEATS[key])
    for key, span in spans:
        if key in _ONCE:
            timing = timings.also_at(timing, f"{format_duration(span)} after {_ONCE[key]}")
    for key, event in _CHANGES.items():
        if timer.is_on("Timer", key):
            timing = timings.also_at(timing, event)
    if len(read) < len(settings) or not timing.words:
        timing = replace(timing, words=timing.words or "at no time that wfq can read")
        timing = timings.refused(timing, "its timer has times that wfq cannot read, or none")
    for setting in timer.every("Timer", "RandomizedDelaySec")[-1:]:
        with survey.reading(setting.path, setting.line):
            timing = _delayed(timing, _span(setting))
    if timer.is_on("Timer", "WakeSystem"):
        timing = timings.differing(timing, "It woke the machine, and wfq does not.")
    return replace(timing, catches_up=timer.is_on("Timer", "Persistent"))


def _calendar(survey: Survey, text: str) -> tuple[BaseIterator, str | None]:
    head, _, last = text.rpartition(" ")
    zone: str | None
    try:
        text, zone = head.strip(), find_zone("UTC" if last == "utc" else last).key
    except ValueError:
        zone = survey.zone
    start = to_datetime(survey.now).astimezone(ZoneInfo(zone or "UTC"))
    try:
        return BaseIterator(re.sub(r"(:[0-9]+)\.0+$", r"\1", text), start), zone
    except OnCalendarError as error:
        mend = "Try it with `systemd-analyze calendar`."
        raise Unreadable(f"OnCalendar cannot be read: {str(error).lower()}. {mend}") from None


def _on_calendars(
    survey: Survey, timing: Timing, calendars: list[tuple[BaseIterator, str | None]]
) -> Timing:
    each_one, zone = [calendar for calendar, _ in calendars], calendars[0][1]
    reasons = list(filter(None, map(_why_no_cron, each_one)))
    reasons += ["its times are in several zones"] * any(other != zone for _, other in calendars)
    if reasons:
        coming = [to_instant(time) for each in each_one if (time := next(each, None))]
        gap = longest_gap(list(map(_days, each_one)), to_datetime(survey.now).date())
        words = "on " + ", and ".join(re.findall(r"OnCalendar=([^;]+)", timing.written))
        soonest = min(coming, default=None)
        timing = Timing("schedule", timing.written, words, (), None, zone, gap, soonest)
        return timings.refused(timing, reasons[0])
    timing = timings.on_crons(timing.written, list(map(_cron, each_one)), zone, survey.now)
    if any(each.seconds != {0} for each in each_one):
        difference = "It ran some seconds past the minute, and wfq starts on the minute."
        timing = timings.differing(timing, difference)
    if "/" in timing.written and any(map(_steps_unevenly, each_one)):
        difference = (
            "Its step does not divide the hour or day. systemd may skip a run as that ends."
        )
        timing = timings.differing(timing, difference)
    if zone and _meets_clock_changes(timing.crons, zone, to_datetime(survey.now).year):
        difference = "systemd skips a time that the clocks jump over. wfq runs it after the jump."
        timing = timings.differing(timing, difference)
    return timing


def _why_no_cron(calendar: BaseIterator) -> str | None:
    reasons = {
        "its date never comes": calendar.never,
        "it runs more than once a minute": len(calendar.seconds) > 1,
        "it runs in some years only": not calendar.years >= set(range(2000, 2100)),
        "it counts days from the end of the month": calendar.any_reverse_day,
        "it runs when both the weekday and the date match, and a cron runs on either": (
            len(calendar.weekdays) < 7 and len(calendar.days) < 31
        ),
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _cron(calendar: BaseIterator) -> str:
    fields = (
        timings.cron_field(calendar.minutes, range(60)),
        timings.cron_field(calendar.hours, range(24)),
        # A day field that starts with * does not count as restricted, so these have no steps.
        timings.cron_field(calendar.days, range(1, 32), steps=False),
        timings.cron_field(calendar.months, range(1, 13), steps=False),
        timings.cron_field({(day + 1) % 7 for day in calendar.weekdays}, range(7), steps=False),
    )
    return " ".join(fields)


def _days(calendar: BaseIterator) -> Days:
    minutes = [hour * HOUR + each * MINUTE for hour in calendar.hours for each in calendar.minutes]
    return Days(
        lambda day: (
            day.year in calendar.years
            and day.month in calendar.months
            and calendar.match_dom(day)
            and calendar.match_dow(day)
        ),
        sorted(minute + second * SECOND for minute in minutes for second in calendar.seconds),
    )


def _steps_unevenly(calendar: BaseIterator) -> bool:
    fields = (sorted(calendar.minutes), 60), (sorted(calendar.hours), 24)
    return any(size % (values[1] - values[0]) for values, size in fields if values[1:])


def _meets_clock_changes(crons: Collection[str], zone: str, year: int) -> bool:
    offsets = {datetime(year, month, 1, tzinfo=ZoneInfo(zone)).utcoffset() for month in (1, 7)}
    return len(offsets) > 1 and any(parse_cron(cron).times[0] < 4 * HOUR for cron in crons)


def _delayed(timing: Timing, delay: int) -> Timing:
    if not delay:
        return timing
    most = format_duration(delay)
    difference = (
        f"It started up to {most} late, at random. wfq starts on time, unless you add stagger."
    )
    gap = timing.expected_gap and timing.expected_gap + delay
    return timings.differing(replace(timing, expected_gap=gap), difference)


def _span(setting: Setting) -> int:
    parts = [
        float(number) * size
        for number, unit in _SPAN.findall(setting.value)
        for spelling, size in _UNITS.items()
        if re.fullmatch(spelling, unit)
    ]
    if _SPAN.sub("", setting.value) or len(parts) < len(_SPAN.findall(setting.value)):
        raise Unreadable(f"{setting.key} is not a span of time. Write one like 15min or 1h 30min.")
    return round(sum(parts))
