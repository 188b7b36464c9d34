"""Questions about what has been deployed."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from itertools import chain
from typing import Any

from wfq.definition.phrases import suggest
from wfq.ledger import signatures, versions
from wfq.ledger.store import Store
from wfq.ledger.versions import Record
from wfq.model.errors import WfqError
from wfq.model.times import format_instant


def history_of(store: Store, name: str, reaches: Callable[[str], bool]) -> list[Record]:
    """Newest first, and never empty."""
    if history := versions.histories(store, [name]).get(name):
        return history
    known = filter(reaches, versions.histories(store))
    mend = suggest(name, known, "`wfq deployments` lists those that it has.")
    raise WfqError(f"The fleet at {store.address} has no deployment of {name}. {mend}")


def listing(
    store: Store,
    name: str | None,
    since: int,
    limit: int,
    reaches: Callable[[str], bool],
    after: tuple[int, str] | None = None,
) -> list[dict[str, Any]]:
    """The records of one workflow or of all, newest first. `after` is a number and a name."""
    histories = {name: history_of(store, name, reaches)} if name else versions.histories(store)
    renamed = versions.successors(store, list(histories))
    records = [
        record
        for record in chain.from_iterable(histories.values())
        if record.at >= since and reaches(record.name)
        if after is None or (-record.number, record.name) > (-after[0], after[1])
    ]
    signers = cache(lambda name, digest: signatures.signers(store, versions.kind_of(name), digest))
    return [
        {
            "number": record.number,
            "at": format_instant(record.at),
            "name": record.name,
            "action": record.action,
            "bundle": record.digest,
            "in_force": record is histories[record.name][0]
            and record.digest is not None
            and record.name not in renamed,
            **asdict(record.provenance),
            "signers": signers(record.name, record.digest) if record.digest else [],
        }
        for record in sorted(records, key=lambda record: (-record.number, record.name))[:limit]
    ]
