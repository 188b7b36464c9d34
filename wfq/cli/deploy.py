"""`wfq deploy`: publish one workflow, or the whole home, behind the gate and the preflight."""

import contextlib
from argparse import Namespace
from typing import Any

from wfq.cli import deploy_gate as gate
from wfq.cli.arguments import UsageError
from wfq.cli.depots import open_depot
from wfq.cli.output import Reply, say, table
from wfq.client.deploying import Proposal, Request, propose, publish
from wfq.definition.home import Home
from wfq.definition.phrases import listed, plural
from wfq.definition.validate import validate_each
from wfq.ledger import renames
from wfq.ledger.versions import CONFIG
from wfq.local import fleet_mark, pulled
from wfq.model.bundle import with_pinned
from wfq.model.errors import WfqError
from wfq.model.key_files import chosen_key
from wfq.model.settings import Settings
from wfq.model.signing import short

_LONGEST_REASON = 500


def deploy(args: Namespace) -> Reply:
    settings = Settings.read(args.dir)
    request = _request(args, settings)
    word = "all" if args.all else request.verdicts[0].name
    gate.pass_gate(word, args, "--prune", "--sign", "--allow-dirty", "--waive-blockers", "--force")

    depot = open_depot(args)
    proposal = propose(depot, request, lambda name: None if args.json else say(f"Testing {name}."))
    data = _data(proposal) | {"dry_run": args.dry_run, "number": None}
    remarks = (request.home.strays() if args.all else []) + gate.describe(proposal.findings)
    if proposal.blockers:
        verdict = _verdict(proposal)
        error = "\n".join([*(finding.message for finding in proposal.blockers), verdict])
        data |= {"error": error, "refused": _refusal(proposal)}
        return Reply(data, ok=False, aside="\n".join([*remarks, verdict]))
    if not args.dry_run:
        with contextlib.suppress(OSError):  # A read-only checkout can still deploy.
            fleet_mark.note_fleet(settings)
        with gate.uncertain_if_cut_off():
            data["number"] = publish(depot, proposal)

    what = plural(len(proposal.bundles), "workflow")
    what += " and the configuration" * (CONFIG in proposal.survey.changes)
    signed = f", signed by {short(request.key.public)}" if request.key else ""
    done = f"{'Would deploy' if args.dry_run else 'Deployed'} {what} to {depot.address}{signed}."
    changes = {*proposal.survey.changes.values(), *proposal.survey.pruned, *proposal.survey.moves}
    if changes == {"unchanged"} and not (request.key or data["number"]):
        done = f"Nothing has changed from what is deployed on {depot.address}."
    text = "\n".join([_changes(proposal), *_standing(proposal), done])
    return Reply(data, text, aside="\n".join(remarks))


def _request(args: Namespace, settings: Settings) -> Request:
    gate.require_one_or_all(args)
    if args.workflow == CONFIG:
        raise UsageError(f"{CONFIG} is deployed with every workflow. Use `wfq deploy --all`.")
    if args.prune and not args.all:
        raise UsageError("--prune goes with --all.")
    waivers = {name: why for name in ("allow_dirty", "waive_blockers") if (why := vars(args)[name])}
    if any(len(reason) > _LONGEST_REASON for reason in waivers.values()):
        raise UsageError(f"A waiver's reason may have up to {_LONGEST_REASON} characters.")
    if args.force:
        waivers["force"] = "may undo edits to schedules"
    key = chosen_key(args.sign)
    home = Home(settings.home)
    config = home.config()
    if args.all and not home.root.is_dir():
        raise WfqError(f"There is no folder {home.root}. Name the home with --dir or WFQ_DIR.")
    paths = list(map(home.path_of, home.names())) if args.all else [home.find(args.workflow)]
    recorded = renames.read_renames(renames.path_beside(settings.ledger))
    verdicts = validate_each(home, paths, config)
    return Request(
        home, config, verdicts, args.all, args.prune, recorded, waivers, key, pulled.read(settings)
    )


def _data(proposal: Proposal) -> dict[str, object]:
    key = proposal.request.key
    return {
        "deployed": [
            {"name": b.plan.name, "bundle": b.hash, "change": proposal.survey.changes[b.plan.name]}
            for b in ([] if proposal.blockers else proposal.bundles)
        ],
        "config": None if proposal.blockers else proposal.survey.changes.get(CONFIG),
        "without_file": proposal.survey.without_file,
        "pruned": [] if proposal.blockers else proposal.survey.pruned,
        "renamed": [
            {"from": m.old, "to": m.new} for m in proposal.survey.moves if not proposal.blockers
        ],
        "authorities": _reliances(proposal),
        "waivers": proposal.request.waivers,
        "commit": proposal.commit,
        "signer": key and key.public,
        "preflight": gate.finding_rows(proposal.findings),
    }


def _reliances(proposal: Proposal) -> list[dict[str, Any]]:
    return [
        {
            "workflow": bundle.plan.name,
            "step": step.id,
            "effects": list(step.gated_effects),
            "authority": list(step.authorities),
        }
        for bundle in with_pinned(proposal.bundles)
        for step in bundle.plan.steps.values()
        if step.authorities and not step.approvers
    ]


def _standing(proposal: Proposal) -> list[str]:
    rows = [
        (row["workflow"], row["step"], ", ".join(row["effects"]), ", ".join(row["authority"]))
        for row in _reliances(proposal)
    ]
    heading = ("WORKFLOW", "STEP", "EFFECTS", "AUTHORITY")
    return ["These steps act with no person's approval:", table(rows, heading, "  ")] * bool(rows)


def _changes(proposal: Proposal) -> str:
    hashes = {bundle.plan.name: bundle.hash[:12] for bundle in proposal.bundles}
    orphan = "removed" if proposal.survey.pruned else "has no file; --prune removes it"
    return table(
        [
            *((move.old, "", f"renamed to {move.new}") for move in proposal.survey.moves),
            *((name, hashes.get(name), change) for name, change in proposal.survey.changes.items()),
            *((name, "", orphan) for name in proposal.survey.without_file),
        ]
    )


def _verdict(proposal: Proposal) -> str:
    waivers = {finding.waiver for finding in proposal.blockers}
    found = (
        f"Nothing was deployed: the preflight found {plural(len(proposal.blockers), 'blocker')}."
    )
    if None in waivers:
        return f"{found} No waiver lifts a fault in a definition."
    flags = sorted(f"--{str(w).replace('_', '-')}" + " REASON" * (w != "force") for w in waivers)
    return f"{found} To deploy all the same, add {listed(flags)}."


def _refusal(proposal: Proposal) -> str:
    verdicts = proposal.request.verdicts
    if not all(verdict.valid for verdict in verdicts):
        return "invalid"
    return "not-runnable" if any(verdict.unrunnable for verdict in verdicts) else "preflight"
