"""The time triggers that a home's files have, and its fleet has not."""

from collections.abc import Iterator, Sequence

from wfq.definition.home import Home
from wfq.definition.source import Unreadable
from wfq.definition.trigger_plans import disabled_time_triggers
from wfq.definition.validate import validate_each
from wfq.ledger import schedules, versions
from wfq.ledger.schedules import Schedule
from wfq.ledger.store import Store
from wfq.model.bundle import content_hash
from wfq.model.triggers import identity_of


def undeployed(
    store: Store | None, home: Home, deployed: Sequence[Schedule], only: str | None
) -> tuple[list[Schedule], list[str]]:
    """Those, and the workflows whose files are too broken to tell."""
    names = home.names() if only is None else [only] * home.has(only)
    paths = [home.path_of(name) for name in _differing(store, home, names)]
    known = {(each.workflow, each.identity) for each in deployed}
    found, broken = [], []
    for verdict in validate_each(home, paths, home.config()) if paths else ():
        if not (verdict.valid and verdict.draft):
            broken.append(verdict.name)
            continue
        off, paused = disabled_time_triggers(verdict.draft), not verdict.draft.top.enabled
        for trigger in (*verdict.time_triggers, *off):
            if (key := (verdict.name, identity_of(trigger))) not in known:
                encoded = schedules.encode(trigger)
                found.append(
                    Schedule("", *key, trigger.type, encoded, trigger in off, False, paused)
                )
    return found, broken


def _differing(store: Store | None, home: Home, names: Sequence[str]) -> Iterator[str]:
    """Hashing a file costs far less than validating it."""
    live = versions.latest(store, names) if store else {}
    for name in names:
        try:
            digest = content_hash(home.read(home.path_of(name))[0])
        except Unreadable:
            digest = ""
        if name not in live or live[name].provenance.definition_hash != digest:
            yield name
