"""What Redis knows about the files of runs. It holds no list of them: the store's names do.

A file's owner is the first run of its family, so a child's file lasts as long as its parent's
values do, and a file that a continuation reuses as long as the continuation's.
"""

import hashlib
import re
from collections.abc import Collection
from pathlib import Path

from wfq.ledger import continuations, lines, runs
from wfq.ledger.store import Store, time_of

_PAGE = 500


def offer_folder(store: Store, folder: Path) -> None:
    """For a fleet that is all on one machine, and so needs no `[artifacts]`."""
    store.call("SET", store.key("artifact-folder"), str(folder))


def offered_folder(store: Store) -> Path | None:
    folder = store.call("GET", store.key("artifact-folder"))
    return Path(folder.decode()) if folder else None


def section_of(store: Store, folder: Path | None) -> str:
    """The fleet's part of a store that others may use too. `folder` is the one on offer."""
    if folder:
        return f"up-{hashlib.sha256(bytes(folder)).hexdigest()[:12]}"
    return "fleet-" + re.sub(r"[^A-Za-z0-9_]+", "-", store.prefix).strip("-")


def owner_of(store: Store, run_id: str) -> str:
    if (origin := runs.origin_of(store, run_id)) is None:
        return run_id
    if origin.root_run and (root := runs.origin_of(store, origin.root_run)):
        return root.first_run or origin.root_run
    return origin.first_run or run_id


def needs(store: Store, owners: Collection[str], ended_since: int) -> dict[str, bool]:
    """Whether each known run, or a continuation of it, has values or ended lately."""
    found: dict[str, bool] = {}
    waiting = [(owner, owner) for owner in owners]
    while page := waiting[-_PAGE:]:
        del waiting[-_PAGE:]
        run_ids = [run_id for _, run_id in page]
        # In this order: once its values are gone, a run can get no continuation.
        kept = store.call_each(("EXISTS", store.key("run", run_id)) for run_id in run_ids)
        ends, heirs = lines.entries_of(store, run_ids), continuations.of(store, run_ids)
        for (owner, _), has_values, end, heir in zip(page, kept, ends, heirs, strict=True):
            if has_values:
                found[owner] = True
            elif heir:
                waiting.append((owner, heir))
            elif end:
                found[owner] = time_of(end) > ended_since
    return found


def take_sweep(store: Store, worker: str, every_ms: int) -> bool:
    """Whether it is this worker's turn. It only saves work: two sweeps at once do no harm."""
    return bool(store.call("SET", store.key("artifact-sweep"), worker, "NX", "PX", every_ms))


def is_sweep_due(store: Store) -> bool:
    return not store.call("EXISTS", store.key("artifact-sweep"))
