"""`wfq deploy`: publish one workflow, or the whole home, behind the gate."""

import contextlib
import os
from argparse import Namespace

from wfq.cli.arguments import UsageError
from wfq.cli.connection import connect
from wfq.cli.output import Reply, plural, table
from wfq.definition.bundling import build_bundle
from wfq.definition.home import Home
from wfq.definition.validate import Verdict, validate_each
from wfq.ledger import deployments, renames
from wfq.local import home_state
from wfq.model.bundle import Bundle
from wfq.model.config import Config
from wfq.model.errors import Refused, WfqError
from wfq.model.settings import Settings

GATE = "WORKFLOWS_DEPLOY_APPROVED"


def deploy(args: Namespace) -> Reply:
    if bool(args.workflow) == args.all:
        raise UsageError("Name one workflow, or give --all.")
    if args.prune and not args.all:
        raise UsageError("--prune goes with --all.")
    settings = Settings.read(args.dir)
    home = Home(settings.home)
    config = home.config()
    if args.all and not home.root.is_dir():
        raise WfqError(f"There is no folder {home.root}. Name the home with --dir or WFQ_DIR.")
    paths = list(map(home.path_of, home.names())) if args.all else [home.find(args.workflow)]
    verdicts = validate_each(home, paths, config)
    bundles = _bundle_all(verdicts, config)
    if not args.dry_run:
        _pass_gate("all" if args.all else verdicts[0].name, args)

    store = connect(args)
    recorded = renames.read_renames(renames.path_beside(settings.ledger))
    moves = renames.outstanding(store, recorded, home.names(), [v.name for v in verdicts])
    if not args.dry_run:
        renames.apply(store, moves)
        with contextlib.suppress(OSError):  # A read-only checkout can still deploy.
            home_state.note_fleet(settings)
    before = deployments.deployed(store)
    orphans = sorted(before.keys() - {v.name for v in verdicts}) if args.all else []
    pruned = orphans if args.prune else []
    waivers = {name: why for name in ("allow_dirty", "waive_blockers") if (why := vars(args)[name])}
    if not args.dry_run:
        whole = config if args.all else None
        deployments.deploy(store, bundles, remove=pruned, config=whole, waivers=waivers)

    changes = {b.plan.name: _change(before.get(b.plan.name), b) for b in bundles}
    rows = [*((move.old, f"renamed to {move.new}") for move in moves), *changes.items()]
    rows += [(name, "removed" if pruned else "has no file; --prune removes it") for name in orphans]
    what = plural(len(bundles), "workflow") + (" and the configuration" if args.all else "")
    done = "Would deploy" if args.dry_run else "Deployed"
    warnings = [f"warning: {issue}" for verdict in verdicts for issue in verdict.warnings]
    data = {
        "dry_run": args.dry_run,
        "deployed": [
            {"name": b.plan.name, "bundle": b.hash, "change": changes[b.plan.name]} for b in bundles
        ],
        "without_file": orphans,
        "pruned": pruned,
        "renamed": [{"from": move.old, "to": move.new} for move in moves],
        "waivers": waivers,
    }
    text = f"{table(rows)}\n{done} {what} to {store.address}.".lstrip()
    return Reply(data, text, aside="\n".join(warnings + (home.strays() if args.all else [])))


def _bundle_all(verdicts: list[Verdict], config: Config) -> list[Bundle]:
    bundles, refusals = [], []
    for verdict in verdicts:
        try:
            bundles.append(build_bundle(verdict, config))
        except Refused as refusal:
            refusals.append(refusal)
    if refusals:
        invalid = any(refusal.reason == "invalid" for refusal in refusals)
        message = "\n".join([*map(str, refusals), "Nothing was deployed."])
        raise Refused("invalid" if invalid else "not-runnable", message)
    return bundles


def _pass_gate(word: str, args: Namespace) -> None:
    if args.confirm != word or os.environ.get(GATE) != word:
        target = "--all" if args.all else args.workflow
        raise WfqError(
            f"Nothing was deployed: it takes both --confirm {word} and {GATE}={word}.\n"
            f"  {GATE}={word} wfq deploy {target} --confirm {word}{' --prune' * args.prune}"
        )


def _change(before: str | None, bundle: Bundle) -> str:
    return "new" if before is None else "unchanged" if before == bundle.hash else "changed"
