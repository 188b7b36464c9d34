"""Checks of holds and maintenance windows."""

from wfq.client import holding
from wfq.definition.phrases import plural
from wfq.monitor.doctor.findings import Finding, ok, some, warning
from wfq.monitor.doctor.setup import Setup


def holds(setup: Setup) -> Finding:
    """A hold lasts until somebody lifts it, so it may have been forgotten."""
    found = holding.overview(setup.store)
    if found.fleet:
        waiting = plural(sum(queue.waiting for queue in found.workflows), "run")
        return warning(
            f"The whole fleet has been held since {found.fleet.since}, with {waiting} waiting.",
            "`wfq release --all` lets runs start.",
        )
    held = [
        f"{hold.name} since {hold.since} ({plural(queue.waiting, 'run')})"
        for queue in found.workflows
        for hold in queue.holds
        if hold.kind == "workflow"
    ]
    if held:
        return warning(f"Held: {some(held)}.", "`wfq release NAME` lifts a hold.")
    return ok("No workflow is held by hand.")


def windows(setup: Setup) -> Finding | None:
    if not (states := holding.window_states(setup.store)):
        return None
    strays = [
        f"{state.name} names {name}"
        for state in states
        for name in state.workflows
        if state.opens_at and name not in setup.deployed
    ]
    if strays:
        return warning(
            f"A maintenance window is for a workflow that is not deployed: {some(strays)}.",
            "Mend the name in wfq.toml, and deploy with --all.",
        )
    if opened := [f"{state.name} until {state.closes_at}" for state in states if state.open]:
        return ok(f"Runs wait for a maintenance window: {some(opened)}.")
    return ok("No maintenance window is open.")
