"""Questions about the whole fleet: who is in it, and what is running or waiting."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from wfq.ledger import attempts, deployments, holds, members, occurrences, runs, schedules
from wfq.ledger.claims import claims_beside, live_claims
from wfq.ledger.members import Sighting
from wfq.ledger.runs import LiveRun
from wfq.ledger.store import Store
from wfq.model.needs import GENERAL
from wfq.model.runs import Origin
from wfq.model.times import format_instant

Row = dict[str, Any]  # as the commands print it; docs/cli.md has the fields


@dataclass(frozen=True)
class Status:
    workers: list[Row]
    queues: list[Row]
    clocks: list[Row]
    coordinators: list[Row]
    workflows: list[str]


def status(store: Store) -> Status:
    clock, partitions = members.lease_holders(store)
    workers = members.sightings(store, "worker")
    return Status(
        workers=[
            _service(
                seen,
                offers=list(seen.member.offers),
                general=seen.member.general,
                concurrency=seen.member.concurrency,
            )
            for seen in workers
        ],
        queues=[
            {
                "name": queue,
                "needs": [] if queue == GENERAL else queue.split(","),
                "depth": depth,
                "workers": sum(seen.alive and seen.member.takes(queue) for seen in workers),
            }
            for queue, depth in attempts.queue_depths(store).items()
        ],
        clocks=[
            _service(seen, active=seen.alive and seen.member.incarnation == clock)
            for seen in members.sightings(store, "clock")
        ],
        coordinators=[
            _service(seen, partitions=partitions.count(seen.member.incarnation) * seen.alive)
            for seen in members.sightings(store, "coordinator")
        ],
        workflows=list(deployments.deployed(store)),
    )


def concerns(store: Store, found: Status) -> list[str]:
    """What keeps the whole fleet from working."""
    roles = {"coordinator": found.coordinators, "clock": found.clocks, "worker": found.workers}
    said = [
        f"No {role} is alive. Start one with `wfq {role}`."
        for role, rows in roles.items()
        if not any(row["alive"] for row in rows)
    ]
    if schedules.is_fleet_paused(store):
        said.append("The whole fleet is paused. `wfq resume --all` lets runs start.")
    return said


def live_runs(store: Store, workflow: str | None, limit: int) -> tuple[list[Row], list[Row]]:
    """The runs that hold a slot, and the oldest runs and occurrences that wait for one."""
    names = [workflow] if workflow else deployments.known_workflows(store)
    active, queued = runs.live(store, names, limit)
    waiting: list[Row] = [
        _live(run) | {"start_at": run.start_at and format_instant(run.start_at)} for run in queued
    ] + [
        {
            "run_id": None,
            "workflow": occurrence.workflow,
            "occurrence_key": occurrence.occurrence_key,
            "trigger": occurrence.occurrence_key.partition(":")[0],
            "since": format_instant(occurrence.since),
            "start_at": None,
        }
        for occurrence in occurrences.waiting(store, workflow, limit)
    ]
    waiting = sorted(waiting, key=lambda row: row["start_at"] or row["since"])[:limit]
    return _oldest_first(list(map(_live, active))), with_holds(store, waiting)


def with_holds(store: Store, waiting: list[Row]) -> list[Row]:
    standings = holds.standings(store, list({row["workflow"] for row in waiting}))
    for row in waiting:
        holding = () if row["start_at"] else standings[row["workflow"]].holds
        row["held_by"] = list(map(asdict, holding))
    return waiting


def in_process_runs(ledger: Path, workflow: str | None) -> list[Row]:
    """The runs that processes on this machine are making with no fleet."""
    live = (
        LiveRun(c.run_id, Origin(c.workflow, "", c.occurrence_key, c.trigger), c.at)
        for c in live_claims(claims_beside(ledger))
        if workflow in (None, c.workflow)
    )
    return _oldest_first(list(map(_live, live)))


def _service(seen: Sighting, **more: object) -> Row:
    member = seen.member
    where = {"host": member.host, "pid": member.pid, "seen_at": format_instant(seen.seen_at)}
    return {"name": member.name, "alive": seen.alive, **more, **where}


def row_of(run: LiveRun) -> Row:
    """What every list says of a live run."""
    return {
        "run_id": run.id,
        "workflow": run.origin.workflow,
        "occurrence_key": run.origin.occurrence_key,
        "trigger": run.origin.trigger,
        "since": format_instant(run.accepted_at),
        **({"undo": "running"} if run.undoing else {}),
    }


def _live(run: LiveRun) -> Row:
    parent = {"parent_run_id": run.origin.parent_run, "parent_step": run.origin.parent_step}
    return row_of(run) | (parent if run.origin.parent_run else {})


def _oldest_first(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row["since"])
