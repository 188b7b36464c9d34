"""Backfills: the past occurrences of a workflow's time triggers that no run has the key of.

A backfill stores nothing of its own. The keys are its record, so it can be stopped and repeated,
and it races safely with the clock and with another backfill.
"""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from wfq.client.starting import Started, Starter, refusal_of
from wfq.client.timezone import HOW_TO_SET
from wfq.ledger import admission, backfills, deployments, lines, timezones
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model.cron import parse_cron
from wfq.model.errors import Refused
from wfq.model.references import MissingPath
from wfq.model.requests import checked_input
from wfq.model.runs import Origin
from wfq.model.slot_keys import key_of
from wfq.model.times import HOUR, format_duration, format_instant
from wfq.model.triggers import PRINCIPAL_ZONE, ZoneChange
from wfq.scheduler.timetable import Occurrence, Timetable, time_in_key

MOST_OCCURRENCES = 100_000
MOST_QUEUED = 10  # The workflow's live work waits behind no more than this.
_POLL_SECONDS = 0.05


class Gap(NamedTuple):
    occurrence: Occurrence
    timetable: Timetable


class Backfill:
    """Of the deployed triggers, from `since` to `until` inclusive. Raises Refused."""

    def __init__(self, store: Store, workflow: str, since: int, until: int | None) -> None:
        self._store, self._bundles = store, Bundles(store)
        self._plan = Starter(store, self._bundles).deployed_plan(workflow)
        self._bundle = ""  # Admission finds this stale, and then the deployed one is looked up.
        if not self._plan.triggers:
            cause = (
                f"The deployed {workflow} has no enabled time trigger, so it has no occurrences."
            )
            raise Refused("invalid", cause)
        now = store.now()
        self.since, self.until = since, now if until is None else min(until, now)
        self._changes = timezones.changes(store)
        # The first zone may have been a slip, so the present one stands for the time before it.
        self._zones = [ZoneChange(0, last.zone) for last in self._changes[-1:]] + self._changes
        self._found = found = self._occurrences(now)
        unused = backfills.unused_keys(store, workflow, list(found))
        self.used = len(found) - len(unused)
        self.gaps = sorted((found[key] for key in unused), key=lambda gap: gap.occurrence)

        self._horizon, self._keys_last = backfills.key_horizon(store)
        self.doubtful = sum(  # The key of a `once` is kept for ever.
            gap.occurrence.at <= self._horizon and gap.timetable.trigger.type != "once"
            for gap in self.gaps
        )

    def doubt(self) -> str:
        safe = format_instant((self._horizon // HOUR + 2) * HOUR)
        return (
            f"Keys used then were kept for {format_duration(self._keys_last)} (retention.keys), so "
            f"wfq cannot tell whether the oldest {self.doubtful:,} of these occurrences ran. "
            f"Give --from {safe}, or add --force to run them though they may have run before."
        )

    def principal_zones(self) -> list[str]:
        """Those that the gaps' times are in, oldest first."""
        used = (timetable.principal_zone_at(occurrence.at) for occurrence, timetable in self.gaps)
        return list(dict.fromkeys(filter(None, used)))

    def repetition(self) -> str:
        """A warning, if the range has had a run from a time trigger that is not one of today's."""
        name = self._plan.name
        for line in lines.newest_first(self._store, name, self.since) if self.gaps else ():
            key = line["occurrence_key"]
            timed = line["trigger"] in ("schedule", "interval", "once") and "retry_of" not in line
            at = time_in_key(key, self._zones) if timed and key not in self._found else None
            if at is not None and self.since <= at <= self.until:
                return (
                    f"{name} has run in this range under other triggers, as {key} in run "
                    f"{line['run_id'][:8]}, so this may do the same work again. "
                    "Narrow the range, or add --force."
                )
        return ""

    def carry_out(self, spacing: float, waiting: Callable[[], None]) -> Iterator[Started]:
        """Starts them `spacing` seconds apart at least. Calls `waiting` while there is no room."""
        turn = 0.0
        for gap in self.gaps:
            time.sleep(max(0, turn - time.monotonic()))
            while not (started := self._start(gap)):
                waiting()
                time.sleep(_POLL_SECONDS)
            turn = time.monotonic() + spacing
            yield started

    def _occurrences(self, now: int) -> dict[str, Gap]:
        name, since, until = self._plan.name, self.since, self.until
        found: dict[str, Gap] = {}
        spans = []
        for trigger in self._plan.triggers:
            # An hourly cron's keys have the zone's offset, so another zone would double its runs.
            hourly = trigger.timezone == PRINCIPAL_ZONE and parse_cron(trigger.cron).every_hour
            zones = self._changes if hourly else self._zones
            if (timetable := Timetable(name, trigger, zones)).lacks_zone:
                cause = f"{name} has timezone: principal, and that zone is not set."
                raise Refused("invalid", f"{cause} {HOW_TO_SET}")
            last = min(until, now - timetable.offset)
            spans.append((timetable, timetable.mark_at(since - 1), timetable.mark_at(last)))
        count = sum(len(batch.offsets) for each, *span in spans for batch in each.batches(*span))
        if count > MOST_OCCURRENCES:
            cause = f"{name} has {count:,} occurrences in that range."
            raise Refused("invalid", f"{cause} Backfill up to {MOST_OCCURRENCES:,} at a time.")
        for timetable, *span in spans:
            for occurrence in map(timetable.occurrence, timetable.marks(*span)):
                found.setdefault(occurrence.key, Gap(occurrence, timetable))
        return found

    def _has_room(self, slot_key: str) -> bool:
        """Half of a small queue is left to others, since an event that finds none is dropped."""
        active, queued = backfills.crowd(self._store, self._plan.name, slot_key)
        size = self._plan.queue_size
        share = MOST_QUEUED if size is None else min(MOST_QUEUED, size // 2)
        return queued < share or (not queued and active < self._plan.max_concurrent_runs)

    def _start(self, gap: Gap) -> Started | None:
        """None if there is no room."""
        occurrence, timetable = gap
        plan, key = self._plan, occurrence.key
        try:
            value = checked_input(plan, timetable.input_of(occurrence))
        except MissingPath as error:
            raise Refused("input", f"The `into` of {plan.name} fails: {error}.") from None
        origin = Origin(plan.name, self._bundle, key, timetable.trigger.type, occurrence.at)
        if not self._has_room(slot_key := key_of(plan, value)):
            return None
        answer = admission.admit(self._store, origin, value, slot_key=slot_key)
        if answer.verdict == "stale":
            self._follow_deployment()
            return self._start(gap)
        if answer.verdict == "busy":
            return None
        if not answer.run_id:
            raise refusal_of(answer.verdict, plan, self._store)
        return Started(answer.run_id, key, answer.verdict != "accepted")

    def _follow_deployment(self) -> None:
        bundle = deployments.deployed_bundle(self._store, self._plan.name)
        plan = self._bundles.manifest(bundle).plan if bundle else None
        if not bundle or not plan or plan.triggers != self._plan.triggers:
            cause = f"{self._plan.name} has been removed, renamed or given other triggers."
            raise Refused("invalid", cause)
        self._bundle, self._plan = bundle, plan
