"""A time trigger's times, in words."""

from functools import lru_cache

from cron_descriptor import ExpressionDescriptor, Options

from wfq.model.cron import parse_cron
from wfq.model.triggers import PRINCIPAL_ZONE, TimeTrigger


def times_in_words(trigger: TimeTrigger) -> str:
    if trigger.type == "schedule":
        zone = "the principal's zone" if trigger.timezone == PRINCIPAL_ZONE else trigger.timezone
        return f"{cron_in_words(trigger.cron)}, in {zone}"
    if trigger.at:
        return f"once at {trigger.at}"
    return every(f"{trigger.minutes} minute{'s' * (trigger.minutes != 1)}")


def every(span: str) -> str:
    return f"every {span.removeprefix('1 ')}"


@lru_cache(maxsize=4096)
def cron_in_words(cron: str) -> str:
    """The library reads two day fields as both at once, so either-day is said as two crons."""
    minute, hour, day, month, weekday = cron.split()
    if parse_cron(cron).either_day:
        halves = f"{minute} {hour} {day} {month} *", f"{minute} {hour} * {month} {weekday}"
        return "; and ".join(map(cron_in_words, halves))
    options = Options(locale_code="en_US", use_24hour_time_format=True)
    words = str(ExpressionDescriptor(cron.upper(), options).get_description())
    return words[0].lower() + words[1:]
