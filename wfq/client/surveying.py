"""The part of a preflight that needs the fleet. It runs nothing of the bundles."""

from collections.abc import Sequence

from wfq.client import confinement, descendants
from wfq.client.depot import Offer, Survey
from wfq.client.preflight import grants
from wfq.client.preflight.artifacts import check_artifacts
from wfq.client.preflight.findings import Finding
from wfq.client.preflight.lanes import check_lanes
from wfq.client.preflight.limits import check_limits
from wfq.client.preflight.timezone import check_timezone
from wfq.client.preflight.workers import check_workers
from wfq.client.schedules.undoing import check_edits
from wfq.ledger import deployments, renames, signatures, versions
from wfq.ledger.store import Store
from wfq.ledger.versions import CONFIG
from wfq.model.bundle import Bundle, with_pinned
from wfq.model.tokens import Token


def survey(store: Store, token: Token, offer: Offer, bundles: Sequence[Bundle]) -> Survey:
    since, before = versions.last_change(store), deployments.deployed(store)
    moves = renames.outstanding(store, offer.renames, offer.existing, offer.names)
    confinement.require_names(token, offer.names, moves)
    confinement.require_plans(store, token, (each.plan for each in with_pinned(bundles)))
    gone = before.keys() - {*offer.names, *(move.old for move in moves)}
    without_file = sorted(filter(token.covers, gone)) if offer.whole else []
    pruned = without_file if offer.prune else []

    changes = {b.plan.name: _change(before.get(b.plan.name), b.hash) for b in bundles}
    text, offered = deployments.deployed_config_text(store), offer.config.encode()
    with_config, findings = offer.whole and token.namespace is None, []
    if with_config:
        changes[CONFIG], text = _change(text, offered), offered
    config = deployments.decode_config(text)
    if with_config:
        staying = (before[name] for name in without_file if name not in pruned)
        findings += grants.check_staying(store, staying, config)
    elif config != deployments.decode_config(offered):
        way = "--all" if token.namespace is None else "a token for the whole fleet"
        message = f"The fleet's {CONFIG} differs from this one, which only {way} deploys."
        findings.append(Finding("validation", "note", message))
        findings += grants.check_arriving(store, bundles, config)

    own = [offer.signer] if offer.signer else []
    candidates = descendants.candidates(store, bundles, own)
    config_signers = signatures.config_signers(store, text)
    if config_signers is not None and with_config:
        config_signers += own
    findings += check_workers(store, candidates, config_signers)
    plans = [candidate.manifest.plan for candidate in candidates]
    findings += check_lanes(store, plans, config)
    findings += check_limits(plans, config)
    findings += check_artifacts(store, plans, config)
    findings += check_timezone(store, (bundle.plan for bundle in bundles))
    undone, judged = check_edits(store, bundles, moves, offer.pulled)
    return Survey(since, changes, moves, without_file, pruned, findings + undone, judged)


def _change(before: str | bytes | None, after: str | bytes) -> str:
    return "new" if before is None else "unchanged" if before == after else "changed"
