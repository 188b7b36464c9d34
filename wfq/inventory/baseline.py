"""`inventory-baseline.json`: the missing and orphan findings that somebody has accepted."""

import json
import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from wfq.definition.phrases import as_typed
from wfq.definition.source import Unreadable, read_source
from wfq.inventory.records import Finding
from wfq.inventory.summary import Inventory
from wfq.model.errors import WfqError

BASELINE = "inventory-baseline.json"

_FORMAT = 1
_KINDS = ("missing", "orphan")


class Entry(NamedTuple):
    kind: str
    record: str


class _Stored(msgspec.Struct):
    format: int
    missing: list[str] = []
    orphan: list[str] = []


def read_baseline(path: Path) -> frozenset[Entry]:
    """Raises WfqError."""
    mend = "Restore it from git, or delete it and run `wfq inventory acknowledge`."
    try:
        stored = msgspec.convert(json.loads(read_source(path)[1]), _Stored)
    except Unreadable as error:
        raise WfqError(f"{as_typed(path)}: {error}") from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise WfqError(f"{as_typed(path)} is not a baseline: {error}. {mend}") from None
    if stored.format > _FORMAT:
        raise WfqError(f"{as_typed(path)} was written by a newer wfq. Upgrade wfq here.")
    return frozenset(Entry(kind, id) for kind in _KINDS for id in getattr(stored, kind))


def judged(finding: Finding, baseline: Collection[Entry]) -> Finding:
    if finding.kind not in _KINDS:
        return finding
    acknowledged = (finding.kind, finding.record) in baseline
    return replace(finding, acknowledged=acknowledged, blocks=not acknowledged)


def renewed(inventory: Inventory, before: Collection[Entry], cards: Collection[str]) -> set[Entry]:
    """Today's findings, and the entries for whatever cannot be seen from here."""

    def is_seen(id: str) -> bool:
        host, is_job, _ = id.partition(":")
        return host in inventory.hosts if is_job else inventory.has_fleet and inventory.has_home

    def is_forgotten(entry: Entry) -> bool:
        """Only the baseline knew of this job, so accepting its loss is the end of it."""
        return entry.kind == "missing" and entry.record not in cards and ":" in entry.record

    found = {Entry(each.kind, each.record) for each in inventory.findings if each.kind in _KINDS}
    unseen = {each for each in before if not is_seen(each.record)}
    return {each for each in found if not is_forgotten(each)} | unseen


def write_baseline(path: Path, entries: Collection[Entry]) -> None:
    """In order and with no date, so that git shows only what has changed."""
    ids = {kind: sorted(each.record for each in entries if each.kind == kind) for kind in _KINDS}
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(json.dumps({"format": _FORMAT, **ids}, indent=2) + "\n", encoding="utf-8")
    draft.replace(path)
