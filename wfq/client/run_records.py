"""All that can be told of one run, for those who only look. Nothing is handed over or deleted."""

import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce

from wfq.client.children import ended_kin
from wfq.client.live_runs import Onlooker
from wfq.client.logs import Absence
from wfq.ledger import continuations, deployments, lines, run_parts, runs
from wfq.ledger.bundles import Bundles, DamagedBundle
from wfq.ledger.store import Store
from wfq.model.effects import LedgerLine
from wfq.model.history import Entry
from wfq.model.plan import CONFIDENTIAL_CLASSES, Plan
from wfq.model.reports import Report, ended_report
from wfq.model.runs import RunState
from wfq.model.usage import Usage, added

LONGEST_HISTORY = 5000

_WIDE = 1000  # instances
_MOST_FOLLOWED = 8
_FOLLOWED_SECONDS = 120

# Wide live runs and when each was looked at, so that the next look reads only what has changed.
# A thread takes out the one that it uses.
_followed: dict[str, tuple[Onlooker, float]] = {}


@dataclass(frozen=True)
class RunRecord:
    store: Store
    report: Report
    plan: Plan | None
    state: RunState | None  # None with an absence, so that no caller can show what it may not
    absence: Absence | None  # why there are no values
    usage: Usage

    @property
    def id(self) -> str:
        return str(self.report["run_id"])

    @cached_property
    def attempts(self) -> dict[str, list[Entry]]:
        """Those that have ended, by instance. It has none if the history is gone, or too long."""
        found = defaultdict(list)
        for entry in run_parts.history(self.store, self.id, LONGEST_HISTORY):
            if entry["event"] == "attempt":
                found[entry["instance"]].append(entry)
        return dict(found)


def record_of(store: Store, bundles: Bundles, run_id: str) -> RunRecord:
    """Raises UnknownRun."""
    if (line := lines.line_of(store, run_id)) is None:
        if live := live_record(store, bundles, run_id):
            return live
        if (line := lines.line_of(store, run_id)) is None:
            raise runs.gone(store, run_id)
    report, state = ended_kin(ended_report(line), line), run_parts.opened(store, run_id)
    [report["continued_by"]] = continuations.of(store, [run_id])
    plan = _plan(bundles, state.origin.bundle) if state else _same_plan(store, bundles, line)
    absence: Absence | None = None
    if line["data_class"] in CONFIDENTIAL_CLASSES:
        absence = "confidential"
    elif state is None:
        absence = "expired" if lines.own_entries_of(store, [run_id]) else "in-process"
    return RunRecord(store, report, plan, None if absence else state, absence, usage_in(line))


def live_record(store: Store, bundles: Bundles, run_id: str) -> RunRecord | None:
    onlooker, _ = _followed.pop(run_id, None) or (Onlooker(store, bundles, run_id), 0)
    for place, (other, (_, seen_at)) in enumerate(reversed(list(_followed.items())), 1):
        if place >= _MOST_FOLLOWED or time.monotonic() - seen_at > _FOLLOWED_SECONDS:
            _followed.pop(other, None)
    if (report := onlooker.look()) is None or (run := onlooker.run) is None:
        return None
    plan = _plan(bundles, run.origin.bundle)
    usage = reduce(added, (state.usage for state in run.steps.values() if state.usage), None)
    if plan is None or plan.confidential:  # With no plan, nobody knows that it is not.
        return RunRecord(store, report, plan, None, "confidential", usage or {})
    if len(run.steps) > _WIDE:
        run = replace(run, steps=dict(run.steps))  # The next look changes the onlooker's own.
        _followed[run_id] = onlooker, time.monotonic()
    return RunRecord(store, report, plan, run, None, usage or {})


def usage_in(line: LedgerLine) -> Usage:
    total: Usage = {}
    for step in line["steps"].values():
        for name in step.keys() & {"tokens_in", "tokens_out", "cost_usd"}:
            total[name] = total.get(name, 0) + step[name]  # type: ignore[literal-required]
    return total


def _plan(bundles: Bundles, bundle: str) -> Plan | None:
    with suppress(DamagedBundle):
        return bundles.manifest(bundle).plan
    return None


def _same_plan(store: Store, bundles: Bundles, line: LedgerLine) -> Plan | None:
    """A line names no bundle, but the deployed one will do if it was made from the same text."""
    bundle = deployments.deployed_bundle(store, line["workflow"])
    plan = _plan(bundles, bundle) if bundle else None
    return plan if plan and plan.definition_hash == line["definition_hash"] else None
