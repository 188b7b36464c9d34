"""A check of how much the workflows remember, since one that cannot record repeats its work."""

import json

from wfq.model.kinds.action import Action
from wfq.model.plan import Plan
from wfq.monitor.doctor.findings import Finding, ok, problem, some, warning
from wfq.monitor.doctor.setup import Setup
from wfq.steps.key_values import MAX_TABLES, capacity, is_scope
from wfq.tasks.key_values import FleetKeyValues

_NEAR = 0.8  # of a limit
_MEND = "Give what it writes a ttl, or drop some with sync.forget or `wfq memory forget`."


def remembered(setup: Setup) -> Finding | None:
    total, shares = 0, {}
    for name in sorted({plan.name for plan in setup.plans if _remembers(plan)}):
        sizes = FleetKeyValues(setup.store, name).sizes()
        total += sum(sizes.values())
        shares[f"{name} has {len(sizes):,} of {MAX_TABLES:,} scopes"] = len(sizes) / MAX_TABLES
        for table, size in sizes.items():
            what = f"records in {json.loads(table)}" if is_scope(table) else table or "keys"
            shares[f"{name} has {size:,} of {capacity(table):,} {what}"] = size / capacity(table)
    if near := [words for words, share in shares.items() if share >= _NEAR]:
        return (problem if max(shares.values()) >= 1 else warning)(f"{some(near)}.", _MEND)
    return ok(f"Keys and records that deployed workflows remember: {total:,}.") if total else None


def _remembers(plan: Plan) -> bool:
    actions = (step.work for step in plan.steps.values() if isinstance(step.work, Action))
    return any(action.runtime == "memory" or "kv" in action.requires for action in actions)
