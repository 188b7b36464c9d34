"""Rollbacks and undeploys. They are made from what Redis has, and need no files."""

from dataclasses import dataclass, replace

from wfq.client.confinement import OutOfReach, require_names, require_plans
from wfq.client.depot import Recall
from wfq.client.descendants import stored_candidates
from wfq.client.history import history_of
from wfq.client.preflight.findings import Finding
from wfq.client.preflight.lanes import check_lanes
from wfq.client.preflight.limits import check_limits
from wfq.client.preflight.workers import check_workers
from wfq.client.schedules.undoing import check_rollback
from wfq.definition.phrases import listed
from wfq.ledger import deployments, signatures, versions
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.ledger.switching import Change, Overtaken, Version, links_of
from wfq.ledger.versions import CONFIG, FOLLOWER, KEPT, Provenance, Record
from wfq.model.errors import WfqError
from wfq.model.tokens import Token

_SHORTEST_HASH = 4

_Move = tuple[Record, Record | None]  # what is in force, and what is to be


@dataclass(frozen=True)
class Reversal:
    change: Change  # for `switch`
    current: list[Record]  # what each of its versions replaces

    @property
    def followed(self) -> bool:
        """Whether a `wfq up` put any of that there, and so would again."""
        return any(record.provenance.by == FOLLOWER for record in self.current)


def plan(store: Store, recall: Recall, author: Provenance, token: Token) -> Reversal:
    """From the history as it stood at `recall.since`. One with no moves has nothing to do."""
    if recall.name is None:
        moves = _of_last(store, recall.since, token)
    else:
        require_names(token, [recall.name])
        if recall.action == "undeploy" and recall.name == CONFIG:
            raise WfqError(f"To return to the defaults, delete {CONFIG} and deploy with --all.")
        history = _until(recall.since, history_of(store, recall.name, token.covers))
        if not history:
            raise Overtaken(f"Nothing was changed: someone else changed {recall.name} meanwhile.")
        moves = _of_one(store, recall, history)
    wanted = [_version(store, current, target, author, recall) for current, target in moves]
    if token.namespace is not None:  # An old version may reach where a deploy could not.
        returning = stored_candidates(store, (each.digest for each in wanted if each.digest))
        require_plans(store, token, (candidate.manifest.plan for candidate in returning))
    return Reversal(Change(recall.action, wanted, recall.since), [current for current, _ in moves])


def _until(since: int, history: list[Record]) -> list[Record]:
    return [record for record in history if record.number <= since]


def _of_one(store: Store, recall: Recall, history: list[Record]) -> list[_Move]:
    name = history[0].name
    new = versions.successors(store, [name]).get(name)
    if recall.action == "undeploy":
        return [(history[0], None)] if history[0].digest and not new else []
    if new:
        raise WfqError(f"{name} was renamed to {new}, and a rollback does not undo a rename.")
    target = _previous(history) if recall.to is None else _named(history, recall.to)
    if name != CONFIG and not (target and target.digest):
        raise WfqError(
            f"{name} was not deployed before its last change. `wfq deployments {name}` lists what "
            f"--to can name, and `wfq undeploy {name}` takes it off the fleet."
        )
    return [] if (target and target.digest) == history[0].digest else [(history[0], target)]


def _of_last(store: Store, since: int, token: Token) -> list[_Move]:
    """Undoes the newest deploy or undeploy that the token reaches, wherever it is in force."""
    histories = {name: _until(since, each) for name, each in versions.histories(store).items()}
    renamed = versions.successors(store, list(histories))
    live = [history for name, history in histories.items() if history and name not in renamed]
    last = max((each[0].origin for each in live if token.covers(each[0].name)), default=0)
    if not last:
        raise WfqError(f"The fleet at {store.address} has no deploy left to undo.")
    undone = [history for history in live if history[0].origin == last]
    if not all(token.covers(history[0].name) for history in undone):
        cause = f"Change {last} reached beyond {token.namespace}/, which {token.name} does not."
        raise OutOfReach(f"{cause} Roll back each workflow by name.")
    moves = [(history[0], _previous(history)) for history in undone]
    for old, new in renamed.items():
        if any(current.name == new and target is None for current, target in moves):
            raise WfqError(
                f"The last deploy brought {new}, which was {old}, and a rollback does not undo a "
                "rename. Roll back the rest by name, or rename it back and deploy."
            )
    return moves


def concerns(store: Store, reversal: Reversal) -> list[Finding]:
    """What the workers lack for it. Nothing blocks a rollback, which is for emergencies."""
    wanted = {version.name: version for version in reversal.change.versions}
    bundles = {name: version.digest for name, version in wanted.items()}
    config = deployments.deployed_config_text(store)
    if CONFIG in wanted:  # It bears on every workflow.
        text = wanted[CONFIG].content.get("json")
        config = str(text).encode() if text else None
        bundles = {**deployments.deployed(store), **bundles, CONFIG: None}
    candidates = stored_candidates(store, filter(None, bundles.values()))
    findings = check_workers(store, candidates, signatures.config_signers(store, config))
    plans = [candidate.manifest.plan for candidate in candidates]
    findings += check_lanes(store, plans, in_force := deployments.decode_config(config))
    findings += check_limits(plans, in_force)
    if reversal.change.action == "rollback":
        findings += check_rollback(store, reversal.current)
    return [replace(finding, level="warning") for finding in findings]


def _previous(history: list[Record]) -> Record | None:
    """None if nothing came before."""
    name, number = history[0].name, history[0].previous
    found = next((record for record in history if record.number == number), None)
    if number and not found:
        raise WfqError(
            f"The version of {name} before this one is older than the {KEPT} changes that are "
            "kept. Deploy it from its files."
        )
    return found


def _named(history: list[Record], start: str) -> Record:
    name, start = history[0].name, start.strip().lower()
    oldest_first = (record for record in reversed(history) if record.digest)
    found = {r.digest: r for r in oldest_first if str(r.digest).startswith(start)}
    if len(found) == 1 and len(start) >= _SHORTEST_HASH:
        return found.popitem()[1]
    known = dict.fromkeys(record.digest[:12] for record in history if record.digest)
    raise WfqError(
        f"{start!r} does not name one kept version of {name}. Give at least {_SHORTEST_HASH} "
        f"characters of {listed(known, 'or')}."
    )


def _version(
    store: Store, current: Record, target: Record | None, author: Provenance, recall: Recall
) -> Version:
    version = Version(current.name, provenance=author)
    if target and target.digest:
        provenance = replace(target.provenance, by=author.by, host=author.host)
        if target.config:
            version = deployments.config_version(target.config.encode(), provenance)
        else:
            earlier = Bundles(store).manifest(target.digest).plan
            version = deployments.workflow_version(earlier, target.digest, provenance)
    return replace(version, links=links_of(target)) if recall.action == "rollback" else version
