"""Waiting occurrences, and the lease by which a coordinator turns one into a run.

The lease is a write of its own, made before the bundle is loaded. It comes back when it lapses or
its holder loses the partition, and the fifth one fails the occurrence.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from wfq.ledger.admission import request
from wfq.ledger.deployments import PARTITIONS
from wfq.ledger.members import Member
from wfq.ledger.store import Argument, Store
from wfq.model.runs import Origin
from wfq.model.values import Json


@dataclass(frozen=True)
class Lease:
    place: str
    origin: Origin
    input: Json
    slot_key: str = ""


@dataclass(frozen=True)
class Waiting:
    workflow: str
    occurrence_key: str
    since: int


def lease(store: Store, coordinator: Member, partitions: Iterable[int]) -> list[Lease]:
    """Some of those that can start. If there are more, an event in an inbox says so."""
    leases = []
    for *texts, at, waited in store.run("lease_occurrences", coordinator.incarnation, *partitions):
        place, workflow, bundle, trigger, key, value = (text.decode() for text in texts)
        origin = Origin(workflow, bundle, key, trigger, int(at), waited)
        leases.append(Lease(place, origin, json.loads(value)))
    return leases


def start(store: Store, coordinator: Member, leases: Sequence[Lease]) -> None:
    """Close the leases and create the runs. One that is refused goes back to waiting."""
    arguments: list[Argument] = []
    for leased in leases:
        arguments += (leased.place, *request(leased.origin, leased.input, {}, leased.slot_key))
    store.run("start_occurrences", coordinator.incarnation, *arguments)


def shelve(store: Store, coordinator: Member, leased: Lease) -> None:
    """Leave an occurrence that could not be started alone until its lease lapses."""
    store.run("shelve_occurrence", coordinator.incarnation, leased.place)


def waiting(store: Store, workflow: str | None = None, limit: int = 10_000) -> list[Waiting]:
    """Of one workflow or of all: each place's oldest, up to the limit, in order."""
    schedules = (store.key("occurrences", number) for number in range(PARTITIONS))
    names = [workflow] if workflow else _texts(store.call("ZUNION", PARTITIONS, *schedules))
    lines = store.call_each(("ZRANGE", store.key("places", name), 0, -1) for name in names)
    places = sorted(place for line in lines for place in _texts(line))
    firsts = store.call_each(
        ("HMGET", store.key("occurrence", place), "workflow", "key", "since") for place in places
    )
    rests = store.call_each(("LRANGE", store.key("behind", p), 0, limit - 1) for p in places)
    found = []
    for (name, key, since), rest in zip(firsts, rests, strict=True):
        if name:
            found.append(Waiting(name.decode(), key.decode(), int(since)))
        for each in map(json.loads, rest[: limit - 1]):
            found.append(Waiting(each["workflow"], each["key"], int(each["turn"]) // 1000))
    return found


def paused_fires(store: Store) -> int:
    """How many fires came under `pause --all`, and are not yet occurrences or skip rows."""
    return int(store.call("HGET", store.key("meta"), "paused_fires") or 0)


def _texts(reply: list[bytes]) -> list[str]:
    return [each.decode() for each in reply]
