"""From a due trigger to what the clock writes: offers, skip rows and the new cursor."""

import logging

from wfq.ledger.triggers import Advance, DueTrigger, Offer, SkipRange
from wfq.model import values
from wfq.model.references import MissingPath
from wfq.model.slot_keys import key_by
from wfq.model.times import HOUR, MINUTE
from wfq.scheduler.occurrences import reckon
from wfq.scheduler.principal import Zones
from wfq.scheduler.timetable import Timetable

log = logging.getLogger(__name__)


def advance_of(due: DueTrigger, now: int, on_time: int, zones: Zones = ()) -> Advance:
    try:
        timetable = Timetable(due.workflow, due.trigger, zones)
        if not timetable.lacks_zone:
            return _account(due, timetable, now, on_time)
    except (ValueError, MissingPath) as error:
        # Such as a zone that this machine's database lacks.
        log.error("Trigger %s cannot be read here, and waits an hour: %s", due.id, error)
    else:
        log.warning("Trigger %s waits for the principal's zone: `wfq timezone ZONE`.", due.id)
    # The cursor stays, so what comes meanwhile is missed and not lost.
    later = None if due.removed_at else now + HOUR
    return Advance(due.id, due.cursor, due.due, due.cursor, later, [], [])


def _account(due: DueTrigger, timetable: Timetable, now: int, on_time: int) -> Advance:
    if now - due.changed_at <= on_time:
        # A narrower stagger puts starts in the past, though no clock has missed them.
        on_time = max(on_time, now - due.cursor)
    reckoning = reckon(timetable, due.cursor, due.removed_at or now, on_time)
    skips = [
        SkipRange(row.reason, timetable.key_of(row.first), timetable.key_of(row.last), row.count)
        for row in reckoning.skips
    ]
    if due.removed_at:
        if marks := reckoning.offers:
            first, last = timetable.key_of(marks[0]), timetable.key_of(marks[-1])
            skips.append(SkipRange("removed", first, last, len(marks)))
        return Advance(due.id, due.cursor, due.due, due.cursor, None, [], skips)
    offers = [_offer(due, timetable, mark, reckoning.in_turn) for mark in reckoning.offers]
    cursor = due.cursor if due.trigger.type == "once" else max(due.cursor, now - timetable.offset)
    return Advance(due.id, due.cursor, due.due, cursor, reckoning.next, offers, skips)


def _offer(due: DueTrigger, timetable: Timetable, mark: int, in_turn: bool) -> Offer:
    trigger, occurrence = due.trigger, timetable.occurrence(mark)
    grace, value = trigger.grace_minutes, timetable.input_of(occurrence)
    return Offer(
        place=due.id if trigger.type == "once" or trigger.into is not None else due.workflow,
        type=trigger.type,
        key=occurrence.key,
        at=occurrence.at,
        expires=None if grace is None else occurrence.start + grace * MINUTE,
        overlap="queue" if in_turn else trigger.overlap,
        input=values.dump(value).decode(),
        into_digest="" if trigger.into is None else values.fingerprint(trigger.into),
        extra_room=trigger.max_missed_runs if trigger.missed_run == "all" else 0,
        slot_key=key_by(due.key_rule, value),
    )
