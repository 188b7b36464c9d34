"""Checks of what is deployed."""

from wfq.definition.bundling import build_bundle
from wfq.definition.phrases import plural
from wfq.ledger.bundles import DamagedBundle
from wfq.model.errors import Refused
from wfq.monitor.doctor.findings import Finding, not_checked, ok, problem, some, warning
from wfq.monitor.doctor.setup import Setup


def bundles(setup: Setup) -> Finding:
    if not setup.deployed:
        return warning(
            f"Nothing is deployed under the prefix {setup.store.prefix}",
            "Deploy with `wfq deploy --all`. If something was, check WFQ_PREFIX and WFQ_REDIS_URL.",
        )
    damaged, whole = {}, set[str]()
    for name, bundle in setup.deployed.items():
        try:
            family = setup.bundles.family(bundle).values()
            files = {file.hash for manifest in family for file in manifest.files.values()}
            whole.update(setup.bundles.contents(files - whole))
        except DamagedBundle as error:
            damaged[name] = str(error).partition(";")[0]
    if damaged:
        return problem(
            "\n".join(f"{name}: {cause}." for name, cause in list(damaged.items())[:5]),
            "Deploy again, which writes every part afresh.",
        )
    return ok(f"{plural(len(setup.deployed), 'workflow')} deployed, and every file is whole.")


def drift(setup: Setup) -> Finding | None:
    """A machine with no definitions has nothing to compare."""
    if not setup.verdicts:
        return None
    if (config := setup.home_config) is None:
        return not_checked("The home cannot be compared until wfq.toml is mended.")
    deployed, changed = setup.deployed, []
    for verdict in setup.verdicts:
        try:
            if (was := deployed.get(verdict.name)) and build_bundle(verdict, config).hash != was:
                changed.append(verdict.name)
        except Refused:
            changed.append(verdict.name)
    names = {verdict.name for verdict in setup.verdicts}
    kinds = {
        "Changed since the last deployment": changed + ["wfq.toml"] * (config != setup.config),
        "Not deployed": sorted(names - deployed.keys()),
        "Deployed with no file here": sorted(deployed.keys() - names),
    }
    if not any(kinds.values()):
        return ok("What is deployed is what the home has.")
    followed = setup.address and setup.address.follows_home
    return warning(
        " ".join(f"{kind}: {some(names)}." for kind, names in kinds.items() if names),
        "`wfq up` deploys each file once it is valid, and its log says why it has not."
        if followed
        else "`wfq deploy --all --dry-run` shows what a deployment would change.",
    )
