"""The links that ended runs owe to their followers. `lua/shared/links.lua` has the protocol."""

from dataclasses import dataclass
from typing import Literal, TypedDict

from wfq.ledger import records
from wfq.ledger.store import Argument, Store, fields_of
from wfq.model.runs import Origin, Progress

Fate = Literal["start", "drop", "removed"]


@dataclass(frozen=True)
class Link:
    owed_to: str  # the follower's name when the upstream run ended
    workflow: str  # and its name today
    bundle: str  # "" if it is not deployed
    upstream_run: str
    handover: dict[str, bytes]

    @property
    def upstream(self) -> Origin:
        return records.decode_origin(self.handover["origin"])

    @property
    def upstream_names(self) -> list[str]:
        """All that a trigger may call it, which after a rename is more than one."""
        return self.handover["names"].decode().split()

    @property
    def confidential(self) -> bool:
        return self.handover["confidential"] == b"1"

    def end(self) -> Progress:
        return records.decode_progress(self.handover["progress"])


class Owed(TypedDict):
    workflow: str
    links: int
    waited_ms: int  # by the oldest


def owed(store: Store) -> list[Owed]:
    """The links that are not yet runs."""
    found = sorted(store.run("read_owed_links"))
    return [{"workflow": name.decode(), "links": n, "waited_ms": age} for name, n, age in found]


def followers(store: Store) -> list[str]:
    """The workflows that are owed a link."""
    return store.names("followers")


def oldest(store: Store, follower: str) -> Link | None:
    if not (found := store.run("read_link", follower)):
        return None
    run, workflow, bundle = (each.decode() for each in found[:3])
    return Link(follower, workflow, bundle, run, fields_of(found[3]))


def settle(store: Store, link: Link, fate: Fate, request: list[Argument]) -> bool:
    """False if the link has to wait. Whoever settles it first decides, and a repeat is harmless."""
    return bool(store.run("settle_link", link.owed_to, link.upstream_run, fate, *request))
