"""The fleet's services, as they describe themselves when they check in."""

import json
import os
import secrets
import socket
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Literal

from wfq.ledger.deployments import PARTITIONS
from wfq.ledger.store import Store, text_fields
from wfq.model.needs import takes

Role = Literal["worker", "coordinator", "clock"]


def _own_version() -> str:
    from importlib.metadata import version  # Slow to import, and only services need it.

    return version("wfq")


@dataclass(frozen=True)
class Member:
    """One process. `incarnation` is its token for every lease but an attempt's."""

    role: Role
    name: str = field(default_factory=lambda: f"{socket.gethostname()}:{secrets.token_hex(3)}")
    offers: tuple[str, ...] = ()
    general: bool = False
    concurrency: int = 0
    silent_after: int | None = None
    trusts: tuple[str, ...] = ()  # public keys; with none, a worker runs whatever is deployed
    host: str = field(default_factory=socket.gethostname)
    pid: int = field(default_factory=os.getpid)
    incarnation: str = field(default_factory=lambda: secrets.token_hex(16))
    version: str = field(default_factory=_own_version)  # wfq's

    @staticmethod
    def read(details: str) -> "Member":
        """Another release may say more or less, since a fleet is upgraded a process at a time."""
        said = {"version": ""} | json.loads(details)
        said |= {name: tuple(said.get(name, ())) for name in ("offers", "trusts")}
        return Member(**{f.name: said[f.name] for f in fields(Member) if f.name in said})

    @cached_property
    def details(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @cached_property
    def as_claimant(self) -> str:
        """As much of `details` as a claim needs, since Redis decodes it for every step."""
        names = ("name", "incarnation", "general", "offers")
        return json.dumps({name: getattr(self, name) for name in names}, ensure_ascii=False)

    def takes(self, queue: str) -> bool:
        return takes(queue, self.name, self.offers, self.general)


@dataclass(frozen=True)
class Sighting:
    member: Member
    seen_at: int
    alive: bool


def sightings(store: Store, role: Role) -> list[Sighting]:
    now = store.now()
    details, seen, alive = store.call_each(
        [
            ("HGETALL", store.key("members", role)),
            ("ZRANGE", store.key("seen", role), 0, -1, "WITHSCORES"),
            ("ZRANGEBYSCORE", store.key("alive", role), now, "+inf"),
        ],
        atomic=True,
    )
    times, living = text_fields(seen), {name.decode() for name in alive}
    return [
        Sighting(Member.read(text), int(float(times[name])), name in living)
        for name, text in sorted(text_fields(details).items())
    ]


def living(store: Store, role: Role) -> list[Member]:
    return [sighting.member for sighting in sightings(store, role) if sighting.alive]


def lease_holders(store: Store) -> tuple[str, list[str]]:
    """The incarnations that hold the clock and each partition; empty where nobody does."""
    keys = [store.key("clock"), *(store.key("partition", n) for n in range(PARTITIONS))]
    clock, *partitions = store.call_each(("HGET", key, "holder") for key in keys)
    return (clock or b"").decode(), [(holder or b"").decode() for holder in partitions]


def leave(store: Store, member: Member) -> None:
    store.run("leave_fleet", member.role, member.name, member.incarnation, PARTITIONS)


def watch_workers(store: Store) -> None:
    store.run("watch_workers")
