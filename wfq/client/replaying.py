"""Replaying recorded runs. It reads Redis and writes nothing, and no step is run."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from wfq.engine import parity, playback, replay
from wfq.engine.parity import Finding
from wfq.engine.replay import Rebuilt
from wfq.engine.revised_families import revised_with_children
from wfq.ledger import histories, lines, runs
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model.bundle import Bundle, Manifest, with_pinned
from wfq.model.effects import LedgerLine
from wfq.model.errors import Refused
from wfq.model.plan import CONFIDENTIAL_CLASSES, Plan


@dataclass(frozen=True)
class Replayed:
    plan: Plan
    rebuilt: Rebuilt
    differences: list[str]


def rebuild(store: Store, bundles: Bundles, run_id: str) -> Replayed:
    """A live run is rebuilt as far as it has come. Raises Refused."""
    line = lines.line_of(store, run_id)  # First, since the run may end meanwhile.
    if (record := histories.recorded(store, run_id)) is None:
        raise _no_record(store, run_id, line)
    stored, history = record
    plan = bundles.manifest(stored.origin.bundle).plan
    rebuilt = replay.rebuild(plan, stored, history)
    return Replayed(plan, rebuilt, replay.differences(rebuilt, stored, line))


def against(
    store: Store, bundles: Bundles, workflow: str, bundle: Bundle, since: int
) -> Iterator[tuple[LedgerLine, list[Finding] | None]]:
    """Each ended run, newest first, and how it would differ. None if its values are gone."""
    local = {each.hash: each.manifest for each in with_pinned([bundle])}

    def manifest(name: str) -> Manifest:
        return local.get(name) or bundles.manifest(name)

    revised = cache(lambda old: revised_with_children(manifest, old, bundle.hash))
    for line in lines.newest_first(store, workflow, since):
        record = histories.recorded(store, line["run_id"])
        if record is None or not record[1]:
            yield line, None
            continue
        stored, history = record
        old = stored.origin.bundle
        played = playback.play(manifest(old).plan, bundle.plan, stored, history)
        yield line, parity.compare(bundle.plan, stored, played, revised(old))


def _no_record(store: Store, run_id: str, line: LedgerLine | None) -> Refused:
    if line is None:
        return Refused("not-runnable", str(runs.gone(store, run_id)))
    if line["data_class"] in CONFIDENTIAL_CLASSES:
        cause = f"it is {line['data_class']}, so they were deleted at its end"
    else:
        cause = "they have passed their period in [retention], or it was not run on this fleet"
    start = f"Run {run_id[:8]} cannot be replayed, because its values are gone"
    return Refused("not-runnable", f"{start}: {cause}. `wfq inspect` shows its ledger line.")
