"""Starting the runs that `after` triggers ask for, from what upstream runs left as they ended."""

from collections.abc import Collection

from wfq.engine.faults import explain
from wfq.ledger import admission, links
from wfq.ledger.bundles import Bundles
from wfq.ledger.deployments import partition_of
from wfq.ledger.links import Fate, Link
from wfq.ledger.store import Argument, Store
from wfq.model import values
from wfq.model.errors import FleetUnavailable
from wfq.model.into import mapped, reads_payload, trigger_fields
from wfq.model.plan import Plan
from wfq.model.references import MissingPath
from wfq.model.runs import Origin, Progress
from wfq.model.slot_keys import lack_of_key
from wfq.model.triggers import AfterTrigger
from wfq.model.values import Json

# Validation refuses a cycle, but workflows that are deployed one by one can still close one.
LONGEST_CHAIN = 100
_MOST_IN_A_PASS = 128  # for each follower


class _Unfit(Exception):
    """The link can start no run. It has the cause, which quotes no value, and the mend."""


def follow(store: Store, bundles: Bundles, partitions: Collection[int]) -> None:
    """Settle the links that are owed to these partitions' workflows, oldest first."""
    for follower in links.followers(store):
        for _ in range(_MOST_IN_A_PASS if partition_of(follower) in partitions else 0):
            link = links.oldest(store, follower)
            if not (link and links.settle(store, link, *_request(bundles, link))):
                break


def _request(bundles: Bundles, link: Link) -> tuple[Fate, list[Argument]]:
    plan, origin = Plan(link.workflow, {}), _origin(link, "unknown", 1)
    try:
        upstream, end = link.upstream, link.end()
        origin = _origin(link, upstream.workflow, upstream.chain_length + 1)
        plan = bundles.manifest(link.bundle).plan if link.bundle else plan
        known = (each for each in plan.links if each.workflow in link.upstream_names)
        if trigger := next((each for each in known if end.status in each.ends), None):
            return "start", admission.droppable(
                origin, _input(link, end, plan, trigger, origin), plan
            )
        return "removed", admission.request(origin, None, {})
    except _Unfit as unfit:
        cause, mend = unfit.args
    except FleetUnavailable:
        raise
    except Exception as error:
        cause = explain(error, f"{link.workflow} after run {link.upstream_run}")
        mend = "Then start it with `wfq run`."
    return "drop", admission.droppable(origin, None, plan, cause, mend)


def _origin(link: Link, upstream: str, chain_length: int) -> Origin:
    return Origin(
        link.workflow,
        link.bundle,
        f"after:{upstream}:{link.upstream_run}",
        "after",
        upstream_run=link.upstream_run,
        chain_length=chain_length,
    )


def _input(link: Link, end: Progress, plan: Plan, trigger: AfterTrigger, origin: Origin) -> Json:
    """One that misses its schema is let in: the run fails, and `wfq retry` can go on from there."""
    name, payload = link.upstream.workflow, end.output
    if origin.chain_length > LONGEST_CHAIN:
        cause = f"more than {LONGEST_CHAIN} after triggers in a row led to it"
        raise _Unfit(cause, "The deployed workflows may follow one another in a circle.")
    if end.status != "succeeded":
        which = {"workflow": name, "run_id": link.upstream_run}
        payload = {**which, "status": end.status, "error": end.error or ""}
    elif link.confidential and not plan.confidential and reads_payload(trigger.into):
        cause = f"the result of {name} is confidential, and {plan.name} is {plan.data_class}"
        raise _Unfit(cause, f"Deploy {plan.name} again, which makes it confidential too.")
    try:
        value = mapped(trigger.into, payload, trigger_fields(origin))
        value = payload if value is payload else values.as_json(value)
    except (MissingPath, values.NotJson) as error:
        cause = f"its input cannot be built from run {link.upstream_run[:8]} of {name}: {error}"
        raise _Unfit(cause, "Mend the `into` of its after trigger.") from None
    if (lack := lack_of_key(plan, value)) and not plan.input.misfit(value, "input"):
        raise _Unfit(f"its input {lack}", "Give that reference a default, or mend the `into`.")
    return value
