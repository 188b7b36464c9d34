"""Whether the `wfq.toml` that will be in force grants what each step relies on."""

from collections.abc import Iterable, Iterator, Sequence

from wfq.client.preflight.findings import Finding, Level
from wfq.client.preflight.limits import check_limits
from wfq.ledger import versions
from wfq.ledger.bundles import Bundles, DamagedBundle
from wfq.ledger.store import Store
from wfq.model.bundle import Bundle, with_pinned
from wfq.model.config import Config
from wfq.model.grants import lack_of_grant
from wfq.model.plan import Plan


def check_arriving(store: Store, bundles: Sequence[Bundle], in_force: Config) -> list[Finding]:
    """For a deploy that leaves the fleet's configuration as it is."""
    if not versions.has_had_config(store):
        return []
    plans = (bundle.plan for bundle in with_pinned(bundles))
    return list(_lacks(plans, in_force, "blocker", "The fleet's", "Deploy with --all."))


def check_staying(store: Store, bundles: Iterable[str], arriving: Config) -> list[Finding]:
    """For a deploy that changes the configuration under these bundles."""
    try:
        plans = [manifest.plan for manifest in Bundles(store).family(*bundles).values()]
    except DamagedBundle:  # The doctor reports it, and it must not stand in a deploy's way.
        return []
    lacks = _lacks(plans, arriving, "warning", "This", "--prune removes the workflow.")
    return [*lacks, *check_limits(plans, arriving, "warning")]


def _lacks(
    plans: Iterable[Plan], config: Config, level: Level, whose: str, mend: str
) -> Iterator[Finding]:
    for plan in plans:
        for step in plan.steps.values():
            if lack := lack_of_grant(plan, step, config):
                message = f"{whose} wfq.toml {lack}, so step {step.id} would fail. {mend}"
                yield Finding("validation", level, message, (plan.name,))
