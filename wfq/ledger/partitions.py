"""Partitions and their inboxes.

One coordinator at a time holds a partition, by a lease. Holding it is only a hope until a commit
goes through: the commit checks the holder's token, and the id of the commit before it. Both are
random, so neither a coordinator that was frozen nor a Redis that was rolled back can pass.
"""

import json
import secrets
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from wfq.ledger import records
from wfq.ledger.deployments import PARTITIONS
from wfq.ledger.members import Member
from wfq.ledger.store import Command, Reply, Store, time_of
from wfq.model.events import Admitted, AttemptEnded, Event, StopRequested, TimerFired
from wfq.model.runs import AttemptId

BATCH = 128


@dataclass(frozen=True, slots=True)
class Position:
    """Where a partition stands after a commit."""

    partition: int
    entry: bytes
    commit: bytes
    commits: int

    def after(self, batch: "Batch") -> "Position":
        commit = secrets.token_hex(12).encode()
        return Position(self.partition, batch.last_entry, commit, self.commits + 1)


@dataclass(slots=True)
class Batch:
    partition: int
    last_entry: bytes
    events: list[Event]
    occurrence_waits: bool  # a waiting occurrence may be able to start now
    link_waits: bool  # a run that one of its workflows follows has ended
    new_runs: dict[str, dict[str, bytes]]  # the stored fields of those that came with their event

    @property
    def appended_at(self) -> int:
        return time_of(self.last_entry)


def hold(store: Store, coordinator: Member) -> tuple[int, list[Position]]:
    """Renew, shed and take partitions. Gives the beat and the partitions now held."""
    beat, held = store.run("hold_partitions", *_identity(coordinator))
    return beat, [Position(*fields) for fields in held]


def extend(store: Store, coordinator: Member) -> None:
    store.run("extend_partitions", *_identity(coordinator))


def fire_timers(store: Store, partitions: Iterable[int]) -> tuple[int, int]:
    """Turn what is due into events. Gives Redis's time, and when to call again."""
    now, next_due = store.run("fire_timers", *partitions)
    return now, next_due


def read(store: Store, positions: Collection[Position], block_ms: int) -> list[Batch]:
    """The next events of each partition that has some, waiting up to `block_ms` for any."""
    return batches_in(store.call(*reading(store, positions, block_ms)))


def reading(store: Store, positions: Collection[Position], block_ms: int) -> Command:
    return (
        *("XREAD", "COUNT", BATCH, "BLOCK", max(1, block_ms), "STREAMS"),
        *[f"{store.prefix}inbox:{position.partition}" for position in positions],
        *[position.entry for position in positions],
    )


def batches_in(streams: Reply) -> list[Batch]:
    batches = []
    for key, entries in streams or ():
        events, calls, new_runs = [], set(), {}
        for entry, fields in entries:
            named = dict(zip(fields[::2], fields[1::2], strict=True))
            if event := _decode(entry, named):
                events.append(event)
                if b"origin" in named:
                    new_runs[event.run] = {"origin": named[b"origin"], "input": named[b"input"]}
            else:
                calls.add(named[b"kind"])
        partition = int(key.rpartition(b":")[2])
        waits = (b"occurrence" in calls, b"link" in calls)
        batches.append(Batch(partition, entries[-1][0], events, *waits, new_runs))
    return batches


def load_runs(store: Store, run_ids: Collection[str]) -> dict[str, dict[str, bytes]]:
    """The stored fields of each of these runs that still has any."""
    replies = store.call_each(("HGETALL", store.key("run", run_id)) for run_id in run_ids)
    stored = zip(run_ids, map(records.stored_run, replies), strict=True)
    return {run_id: fields for run_id, fields in stored if fields}


def _identity(coordinator: Member) -> tuple[str, str, str, int]:
    return coordinator.name, coordinator.details, coordinator.incarnation, PARTITIONS


def _decode(entry: bytes, fields: dict[bytes, bytes]) -> Event | None:
    match fields[b"kind"]:
        case b"attempt":
            details = fields.get(b"details", b"{}")
            return AttemptEnded(
                *AttemptId.parse(fields[b"attempt"].decode()),
                fate=fields[b"fate"].decode(),  # type: ignore[arg-type]
                worker=fields[b"worker"].decode() or None,
                claimed_at=int(fields[b"claimed_at"] or 0) or None,
                ended_at=time_of(entry),
                output=fields.get(b"output", b""),
                error=fields.get(b"error", b"").decode(),
                stderr=fields.get(b"stderr", b"").decode(),
                **({} if details == b"{}" else json.loads(details)),
            )
        case b"admitted":
            return Admitted(fields[b"run"].decode())
        case b"stop":
            return StopRequested(fields[b"run"].decode(), fields.get(b"successor", b"").decode())
        case b"timer":
            return TimerFired(fields[b"run"].decode(), fields[b"timer"].decode())
    return None
