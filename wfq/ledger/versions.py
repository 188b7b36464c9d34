"""The history of each workflow's deployments, and of the configuration's.

Each change to the fleet gets the next number, and adds a record to the history of all that it
changed. A record names the one that a rollback would return to. A rollback copies that one's links,
so a second goes further back, and the deploy that is newest among those in force is the last.
"""

import getpass
import json
import os
import socket
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Literal

from wfq.ledger.store import Store, text_fields, time_of
from wfq.model.signing import Kind

CONFIG = "wfq.toml"  # the name of the configuration's history; no workflow's name has a dot
FOLLOWER = "wfq up"  # the author of what follows from an edit
KEPT = 20

Action = Literal["deploy", "edit", "undeploy", "rollback"]


@dataclass(frozen=True)
class Provenance:
    by: str = ""
    host: str = ""
    commit: str | None = None
    waivers: dict[str, str] = field(default_factory=dict)
    definition_hash: str | None = None

    def encode(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def decode(text: str) -> "Provenance":
        said = json.loads(text)
        return Provenance(**{f.name: said[f.name] for f in fields(Provenance) if f.name in said})


@dataclass(frozen=True)
class Record:
    name: str
    number: int
    at: int
    action: Action
    digest: str | None  # of the bundle or the configuration; None where it was taken away
    origin: int  # the deploy or undeploy that first brought this about; 0 if none did
    previous: int  # the record that a rollback returns to; 0 if nothing came before
    provenance: Provenance
    config: str | None = None  # as it was signed


def this_author() -> Provenance:
    """As they say themselves. Only a signature proves anything."""
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        user = f"uid {os.getuid()}"
    return Provenance(user, socket.gethostname())


def kind_of(name: str) -> Kind:
    return "configuration" if name == CONFIG else "bundle"


def has_had_config(store: Store) -> bool:
    """Until it has, the grants that a workflow was deployed with are all that the fleet knows."""
    return bool(store.call("EXISTS", store.key("versions", CONFIG)))


def is_followed(store: Store) -> bool:
    """Whether a `wfq up` keeps this fleet the same as its home's files."""
    newest = latest(store, [CONFIG]).get(CONFIG)
    return newest is not None and newest.provenance.by == FOLLOWER


def latest(store: Store, names: Sequence[str]) -> dict[str, Record]:
    return {name: history[0] for name, history in histories(store, names, 1).items()}


def last_change(store: Store) -> int:
    return int(store.call("HGET", store.key("meta"), "last_change") or 0)


def histories(
    store: Store, names: Sequence[str] | None = None, most: int = KEPT
) -> dict[str, list[Record]]:
    """Newest first, for the given names or for all that have one."""
    if names is None:
        names = store.names("versioned")
    streams = store.call_each(
        ("XREVRANGE", store.key("versions", n), "+", "-", "COUNT", most) for n in names
    )
    return {
        name: [_record(name, time_of(entry), text_fields(said)) for entry, said in stream]
        for name, stream in zip(names, streams, strict=True)
        if stream
    }


def successors(store: Store, names: Sequence[str]) -> dict[str, str]:
    """The new names of those that were renamed, and have not been deployed since."""
    found = store.call_each(("HGET", store.key("workflow", name), "renamed_to") for name in names)
    return {name: new.decode() for name, new in zip(names, found, strict=True) if new}


def last_name_of(store: Store, workflow: str) -> str:
    """The name that it has today."""
    while successor := successors(store, [workflow]):
        workflow = successor[workflow]
    return workflow


def _record(name: str, at: int, said: dict[str, str]) -> Record:
    return Record(
        name=name,
        number=int(said["number"]),
        at=at,
        action=said["action"],  # type: ignore[arg-type]
        digest=said["digest"] or None,
        origin=int(said["origin"]),
        previous=int(said["previous"]),
        provenance=Provenance.decode(said["provenance"]),
        config=said["config"] or None,
    )
