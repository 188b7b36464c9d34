"""The coordinator: reads events in batches, calls the engine, and commits what it says.

Its memory is only a cache of its own commits. It is trusted while every partition's last commit
is the one that this coordinator made, and is dropped at any doubt.
"""

import logging
import time
from dataclasses import replace
from functools import partial

from wfq.engine import rules
from wfq.engine.cache import RunCache
from wfq.engine.child_grants import hold_to_grant
from wfq.engine.faults import explain
from wfq.engine.following import follow
from wfq.engine.offspring import child_of
from wfq.engine.resuming import Records
from wfq.ledger import attempts, copies, members, occurrences, partitions, slot_keys, windows
from wfq.ledger.bundles import Bundles
from wfq.ledger.commits import Commit
from wfq.ledger.members import Member
from wfq.ledger.occurrences import Lease
from wfq.ledger.partitions import Batch, Position
from wfq.ledger.runs import read
from wfq.ledger.store import Store, time_of
from wfq.model.effects import Change, Dispatch, SetTimer, StartRun
from wfq.model.errors import FleetUnavailable
from wfq.model.events import Event
from wfq.model.runs import RunState
from wfq.model.slot_keys import key_of
from wfq.tasks.hints import make_hint

log = logging.getLogger(__name__)

_LONGEST_PASS_SECONDS = 300


class Coordinator:
    def __init__(self, store: Store) -> None:
        self.member = Member("coordinator")
        self.held: dict[int, Position] = {}
        self._store = store
        self._bundles = Bundles(store)
        self._records = Records(self._bundles.manifest, partial(read, store))
        self._runs = RunCache(store)
        self._last_known: dict[int, Position] = {}
        self._unread: list[Batch] | None = None  # what came back with the last commit
        self._beat = 1000
        self._skew = 0  # Redis's clock less this process's monotonic one
        self._next_tick = 0.0  # monotonic
        self._next_timer = 0  # by Redis's clock

    def work(self) -> float:
        """Make one pass, waiting for events until something else is due. Gives seconds to rest."""
        try:
            if time.monotonic() >= self._next_tick:
                self.tick()
            elif self._now() >= self._next_timer:
                self._fire_timers()
            if not self.held:
                return max(0, self._next_tick - time.monotonic())
            self.drain(wait=True)
        except FleetUnavailable:
            self._let_go()
            raise
        return 0

    def tick(self) -> None:
        """Renew the partitions, and do what time alone brings about."""
        self._beat, positions = partitions.hold(self._store, self.member)
        self._next_tick = time.monotonic() + self._beat / 1000
        self._adopt(positions)
        self._fire_timers()
        windows.renew(self._store, self._now())
        follow(self._store, self._bundles, self.held)
        attempts.resend_hints(self._store)
        slot_keys.rekey(self._store, self.held)
        self._start_occurrences()

    def drain(self, *, wait: bool = False) -> int:
        """Commit one batch for each partition that has events. Gives how many events there were.

        With `wait`, it waits for some until something else is due, and the next such read goes
        out together with the last commit.
        """
        batches, self._unread = self._unread, None
        if batches is None:
            block_ms = self._spare_ms() if wait else 0
            batches = (
                partitions.read(self._store, self.held.values(), block_ms) if self.held else []
            )
        link_waits = any(batch.link_waits for batch in batches)
        occurrence_waits = any(batch.occurrence_waits for batch in batches)
        for batch in batches:
            if batch.partition in self.held:
                is_last = batch is batches[-1] and not (link_waits or occurrence_waits)
                self._commit(batch, then_read=wait and is_last)
        if link_waits:
            follow(self._store, self._bundles, self.held)
        if occurrence_waits:
            self._next_timer = 0  # The same event tells of a timer due before the next tick.
            self._start_occurrences()
        return sum(len(b.events) + b.occurrence_waits + b.link_waits for b in batches)

    def cover_long_pass(self) -> float:
        """From another thread: keep the leases through a slow pass, though not a hung one.

        Otherwise two coordinators could take a slow batch from each other for ever.
        """
        overdue = time.monotonic() - self._next_tick
        if self.held and self._beat / 1000 < overdue < _LONGEST_PASS_SECONDS:
            partitions.extend(self._store, self.member)
        return self._beat / 2000

    def leave(self) -> None:
        members.leave(self._store, self.member)
        self._let_go()

    def _spare_ms(self) -> int:
        until_tick = int((self._next_tick - time.monotonic()) * 1000)
        return min(until_tick, self._next_timer - self._now())

    def _commit(self, batch: Batch, *, then_read: bool) -> None:
        now = max(self._now(), batch.appended_at)
        runs = self._runs.fetch(batch)
        commit = Commit(make_hint, self._make_child)
        for event in batch.events:
            run = runs.get(event.run)
            if run and run.progress.finished_at is None:
                self._advance(run, event, now, commit)
        start = self.held[batch.partition]
        moved = {batch.partition: (position := start.after(batch))}
        ahead = (self.held | moved).values()
        reading = partitions.reading(self._store, ahead, self._spare_ms()) if then_read else ()
        read_ahead = commit.send(self._store, self.member, start, position, reading)
        if read_ahead is None:
            log.warning("Partition %d moved on without this coordinator.", batch.partition)
            self._let_go()
            return
        self.held[batch.partition] = self._last_known[batch.partition] = position
        self._unread = partitions.batches_in(*read_ahead) if read_ahead else None
        for run in runs.values():
            if run.progress.finished_at is not None:
                self._runs.forget(run.id)

    def _advance(self, run: RunState, event: Event, now: int, commit: Commit) -> None:
        plan = None
        try:
            plan = self._bundles.manifest(run.origin.bundle).plan
            change = rules.advance(plan, run, event, now)
            self._take(change, run, event, now, commit)
        except FleetUnavailable:
            raise
        except Exception as error:
            change = rules.break_off(plan, run, explain(error, f"Run {run.id}"), now)
            self._take(change, run, event, now, commit)

    def _take(self, change: Change, run: RunState, event: Event, now: int, commit: Commit) -> None:
        self._runs.grow(run.id, commit.add(run, event, change, now))
        change.apply_to(run)
        for effect in change.effects:
            if isinstance(effect, SetTimer):
                self._next_timer = min(self._next_timer, effect.at)
            elif isinstance(effect, Dispatch) and effect.max_wait_ms is not None:
                self._next_timer = min(self._next_timer, now + effect.max_wait_ms)

    def _make_child(
        self, parent: RunState, change: Change, effect: Dispatch | StartRun
    ) -> RunState:
        child = child_of(self._records, parent, change, effect)
        if isinstance(effect, Dispatch):
            plan = self._bundles.manifest(parent.origin.bundle).plan
            hold_to_grant(self._store, plan, effect.step, child)
        return child

    def _start_occurrences(self) -> None:
        """One batch, so that the first runs are under way while the rest are leased."""
        leases = occurrences.lease(self._store, self.member, self.held)
        self._bundles.fetch_ahead(lease.origin.bundle for lease in leases)
        if sound := list(filter(None, map(self._with_key, leases))):
            occurrences.start(self._store, self.member, sound)

    def _with_key(self, lease: Lease) -> Lease | None:
        """None if its bundle does not load."""
        try:
            plan = self._bundles.manifest(lease.origin.bundle).plan
        except FleetUnavailable:
            raise
        except Exception as error:
            explain(error, f"{lease.origin.workflow} at {lease.origin.occurrence_key}")
            occurrences.shelve(self._store, self.member, lease)
            return None
        return replace(lease, slot_key=key_of(plan, lease.input))

    def _fire_timers(self) -> None:
        now, self._next_timer = partitions.fire_timers(self._store, self.held)
        self._skew = now - time.monotonic_ns() // 1_000_000

    def _adopt(self, positions: list[Position]) -> None:
        known = [(new, self._last_known.get(new.partition, new)) for new in positions]
        moved = [(new, old) for new, old in known if new.commit != old.commit]
        if moved:
            self._runs.clear()
        if lost := [old for new, old in moved if new.commits <= old.commits]:
            copies.report_loss(self._store, max(time_of(old.entry) for old in lost))
        if len(positions) != len(self.held):
            log.info("Holding %d partitions.", len(positions))
        self.held = {position.partition: position for position in positions}
        self._unread = None
        self._last_known.update(self.held)

    def _let_go(self) -> None:
        self.held, self._unread = {}, None
        self._runs.clear()
        self._next_tick = 0

    def _now(self) -> int:
        return time.monotonic_ns() // 1_000_000 + self._skew
