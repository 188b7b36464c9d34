"""Waiting occurrences, and the lease by which a coordinator turns one into a run.

The lease is a write of its own, made before the bundle is loaded. It comes back when it lapses or
its holder loses the partition, and the fifth one fails the occurrence.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from wfq.ledger.admission import request
from wfq.ledger.deployments import PARTITIONS
from wfq.ledger.members import Member
from wfq.ledger.store import Store
from wfq.model.runs import Origin


@dataclass(frozen=True)
class Lease:
    place: str
    origin: Origin


@dataclass(frozen=True)
class Waiting:
    workflow: str
    occurrence_key: str
    since: int


def lease(store: Store, coordinator: Member, partitions: Iterable[int]) -> list[Lease]:
    leases = []
    for *texts, at, waited in store.run("lease_occurrences", coordinator.incarnation, *partitions):
        place, workflow, bundle, trigger, key = (text.decode() for text in texts)
        leases.append(Lease(place, Origin(workflow, bundle, key, trigger, int(at), waited)))
    return leases


def start(store: Store, coordinator: Member, leased: Lease) -> bool:
    """Close the lease and create the run. False if no run was created."""
    run = request(leased.origin, {}, {})
    verdict = store.run("start_occurrence", coordinator.incarnation, leased.place, *run)
    return bool(verdict == b"accepted")


def shelve(store: Store, coordinator: Member, leased: Lease) -> None:
    """Leave an occurrence that could not be started alone until its lease lapses."""
    store.run("shelve_occurrence", coordinator.incarnation, leased.place)


def waiting(store: Store) -> list[Waiting]:
    places = store.call("SUNION", *(store.key("occurrences", n) for n in range(PARTITIONS)))
    replies = store.call_each(
        ("HMGET", store.key("occurrence", place.decode()), "workflow", "key", "since")
        for place in sorted(places)
    )
    return [Waiting(name.decode(), key.decode(), int(at)) for name, key, at in replies if name]
