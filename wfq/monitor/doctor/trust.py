"""The check that workers with trusted keys will run what is deployed."""

from wfq.definition.phrases import plural
from wfq.ledger import deployments
from wfq.ledger.signatures import config_signers
from wfq.monitor.doctor.findings import Finding, ok, problem, some, warning
from wfq.monitor.doctor.setup import Setup


def signatures(setup: Setup) -> Finding | None:
    """A deployment's preflight asks the same, but a worker may have come or changed keys since."""
    if not (wary := [seen for seen in setup.services["worker"] if seen.member.trusts]):
        return None
    store = setup.store
    of_config = config_signers(store, deployments.deployed_config_text(store))
    refusals = []
    for seen in sorted(wary, key=lambda seen: not seen.alive):
        worker, trusted = seen.member, set(seen.member.trusts)
        plans = (each.manifest.plan for each in setup.runnable if trusted.isdisjoint(each.signers))
        unsigned = sorted(
            {plan.name for plan in plans if any(worker.takes(s.queue) for s in plan.steps.values())}
        )
        if of_config is not None and trusted.isdisjoint(of_config):
            unsigned.insert(0, "wfq.toml")
        if unsigned:
            refusals.append((seen.alive, f"{worker.name} trusts no signer of {some(unsigned)}."))
    if not refusals:
        return ok(
            f"What is deployed is signed for {plural(len(wary), 'worker')} with trusted keys."
        )
    return (problem if refusals[0][0] else warning)(
        "\n".join(message for _, message in refusals[:3]),
        "Such steps fail there. Deploy with --all and --sign, and a key that the worker trusts.",
    )
