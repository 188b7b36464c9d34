"""The output that the ledger implies for a step instance, traced to its effect in the journal."""

from typing import NamedTuple

from ops.faults.checks.case import Case
from ops.faults.evidence import Row
from ops.faults.workloads import ASSUMED, ITEMS, VALUE


class Result(NamedTuple):
    output: object
    place: int | None  # of its last effect in the journal, or None if one is missing


def result_of(case: Case, run: str, name: str) -> Result:
    entry = case.entries[run].get(name) or _item_entry(case, run, name)
    if entry.get("assumed"):
        return Result(ASSUMED, -1)
    if "items" in entry:
        items = [result_of(case, run, f"{name}.{index}") for index in range(len(ITEMS))]
        places = [item.place for item in items if item.place is not None]
        return Result([i.output for i in items], max(places) if len(places) == len(items) else None)
    if (source := entry.get("reused_from")) in case.chain(run)[1:]:
        return result_of(case, source, name)
    if (child := entry.get("child_run_id")) in case.lines:
        return result_of(case, child, case.workloads[child].last)
    effect = case.effects.get((run, name, entry["attempts"]))
    place = effect["place"] if effect and effect["worker"] == entry.get("worker") else None
    return Result(f"{VALUE}:{run}:{name}:{entry['attempts']}", place)


def _item_entry(case: Case, run: str, name: str) -> Row:
    """What the ledger would say of an item, by the history. One with none there was reused."""
    if events := case.events.get((run, name)):
        return {"attempts": events[-1]["number"], "worker": events[-1]["worker"]}
    return {"attempts": 0, "reused_from": case.before.get(run)}
