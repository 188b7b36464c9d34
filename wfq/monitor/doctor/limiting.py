"""Checks of named limits."""

from wfq.client.limits import LimitRow, listing
from wfq.client.preflight.limits import check_limits
from wfq.definition.phrases import plural
from wfq.ledger.limits import holders
from wfq.monitor.doctor.findings import Finding, ok, some, span, warning
from wfq.monitor.doctor.setup import Setup


def limits(setup: Setup) -> Finding | None:
    if absent := check_limits(setup.plans, setup.config):
        return warning("\n".join(each.message for each in absent[:5]), "Or cite it no longer.")
    if not (rows := listing(setup.store)):
        return None
    patience = setup.config.periods.silent_after
    if slow := [_describe(setup, row) for row in rows if row["waited_ms"] > patience]:
        mend = "If that is not meant, raise it in wfq.toml, or `wfq stop` a run that is stuck."
        return warning("\n".join(slow), mend)
    return ok(f"No step has waited {span(patience)} for a limit.")


def _describe(setup: Setup, row: LimitRow) -> str:
    steps = [f"{a.instance} in run {a.run[:8]}" for a in holders(setup.store, row["name"], 3)]
    if steps and row["running"] > len(steps):
        steps.append(f"{row['running'] - len(steps):,} more")
    waiting = f"{plural(row['waiting'], 'step')} waiting, the first for {span(row['waited_ms'])}"
    held = f" It is held by {some(steps)}." if steps else ""
    return f"The limit {row['name']} has {waiting}.{held}"
