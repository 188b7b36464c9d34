"""`wfq next`: when a workflow's time triggers fire."""

from argparse import Namespace
from collections.abc import Iterable

from wfq.cli.connection import find_store
from wfq.cli.output import Reply, elapsed, table
from wfq.cli.validate import verdict_of, verdict_reply
from wfq.client.timezone import HOW_TO_SET
from wfq.ledger import timezones
from wfq.model.cron import find_zone
from wfq.model.settings import Settings
from wfq.model.times import format_instant, local_now, to_datetime
from wfq.model.triggers import PRINCIPAL_ZONE, TimeTrigger
from wfq.scheduler.principal import Zones, zone_at
from wfq.scheduler.timetable import Timetable, upcoming
from wfq.scheduler.wording import times_in_words


def next_times(args: Namespace) -> Reply:
    verdict = verdict_of(args)
    if not verdict.valid:
        return verdict_reply(verdict)
    at = local_now() if args.at is None else args.at
    zones = _zones(args, verdict.time_triggers)
    timetables = [Timetable(verdict.name, trigger, zones) for trigger in verdict.time_triggers]
    nexts = [(each, next(each.starts(at), None)) for each in timetables]
    times = list(map(format_instant, upcoming(timetables, at, args.count)))
    enabled = verdict.draft is None or verdict.draft.top.enabled

    rows = [(_in_words(each), *_when(each, start, zones)) for each, start in nexts]
    text = table(rows, ("TRIGGER", "NEXT", "")) if rows else f"{verdict.name} has no time trigger."
    if args.count > 1 and times:
        text += "\n\nUPCOMING\n" + "\n".join(times)
    notes = [str(issue) for issue in verdict.unrunnable]
    if any(each.lacks_zone for each in timetables):
        notes.append(f"timezone: principal fires only on a fleet that has a zone. {HOW_TO_SET}")
    if not enabled:
        notes.append(f"{verdict.name} has `enabled: false`, so these times will be skipped.")
    data = {
        "name": verdict.name,
        "enabled": enabled,
        "at": format_instant(at),
        "next": times[0] if times else None,
        "triggers": [_row(each, start, zones) for each, start in nexts],
        "upcoming": times,
    }
    return Reply(data, text, aside="\n".join(notes))


def _zones(args: Namespace, triggers: Iterable[TimeTrigger]) -> Zones:
    """Only the principal's zone needs a fleet."""
    if any(trigger.timezone == PRINCIPAL_ZONE for trigger in triggers):
        store = find_store(Settings.read(args.dir))
        return timezones.changes(store) if store else ()
    return ()


def _row(timetable: Timetable, start: int | None, zones: Zones) -> dict[str, object]:
    trigger = timetable.trigger
    row = {name: value for name, value in vars(trigger).items() if value}
    if trigger.timezone == PRINCIPAL_ZONE:
        row["principal_timezone"] = zones[-1].zone if zones else None
    return row | {
        "words": _in_words(timetable),
        "next": None if start is None else format_instant(start),
        "scheduled_for": None if start is None else format_instant(start - timetable.offset),
    }


def _in_words(timetable: Timetable) -> str:
    words = times_in_words(timetable.trigger)
    if timetable.trigger.stagger_ms:
        words += f", staggered by {elapsed(timetable.offset)}"
    return words


def _when(timetable: Timetable, start: int | None, zones: Zones) -> tuple[str, str]:
    if start is None:
        return "no zone is set" if timetable.lacks_zone else "never again", ""
    if not (name := timetable.trigger.timezone):
        return format_instant(start), ""
    zone = zone_at(zones, start) if name == PRINCIPAL_ZONE else find_zone(name)
    local = f"{to_datetime(start).astimezone(zone):%a %Y-%m-%d %H:%M %Z}"
    return format_instant(start), local if zone.key == name else f"{local} ({zone.key})"
