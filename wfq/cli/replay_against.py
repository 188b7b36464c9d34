"""`wfq replay --against`: a workflow's recorded runs, played through a changed definition."""

from argparse import Namespace
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

from wfq.cli.output import Reply, table
from wfq.client import replaying
from wfq.definition.bundling import build_bundle
from wfq.definition.home import Home
from wfq.definition.phrases import as_typed, plural, suggest
from wfq.definition.source import Unreadable, read_source
from wfq.definition.validate import validate
from wfq.engine.parity import KINDS
from wfq.ledger import deployments
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model.bundle import Bundle
from wfq.model.errors import Refused, WfqError
from wfq.model.reports import Report
from wfq.model.settings import Settings

_MOST_FINDINGS = 20  # of one run
_MOST_ROWS = 50


def replay_against(args: Namespace, settings: Settings, store: Store) -> Reply:
    workflow, known = args.subject, deployments.known_workflows(store)
    if workflow not in known:
        mend = suggest(workflow, known, "--against takes one that `wfq runs` names.")
        raise WfqError(f"The fleet has no workflow named {workflow!r}. {mend}")
    bundle = _in_its_place(Home(settings.home), workflow, Path(args.against))
    counts, runs = Counter[str](), list[Report]()
    for line, found in replaying.against(store, Bundles(store), workflow, bundle, args.since or 0):
        counts[verdict := "no_values" if found is None else found[0].kind if found else "same"] += 1
        if found:
            about = {"run_id": line["run_id"], "status": line["status"], "verdict": verdict}
            runs.append(about | {"findings": list(map(asdict, found[:_MOST_FINDINGS]))})

    played, gone = counts.total() - counts["no_values"], counts["no_values"]
    threshold = 1.0 if args.threshold is None else args.threshold
    parity = counts["same"] / played if played else None
    passed = parity is not None and parity >= threshold
    data = {
        "workflow": workflow,
        "replayed": played,
        **{name: counts[name] for name in ("same", *KINDS, "no_values")},
        "parity": parity,
        "threshold": threshold,
        "passed": passed,
        "runs": runs,
    }
    left_out = f"{plural(gone, 'run')} left out: the values are gone." if gone else ""
    if parity is None:
        when = " since then" if args.since else ""
        cause = f"{workflow} has no run{when} that can be replayed, so nothing is proved."
        return Reply.failure(f"{cause} {left_out}".strip(), **data)
    summary = ", ".join(f"{counts[name]} {name}" for name in ("same", *KINDS))
    outcome = f"{'passes' if passed else 'fails'} the threshold of {threshold * 100:g}%"
    # Rounded down, so that a parity which fails never reads as the threshold.
    percent = counts["same"] * 1000 // played / 10
    last = f"{plural(played, 'run')}: {summary}. Parity {percent:g}% {outcome}."
    return Reply(data, "\n".join(filter(None, (_listing(runs), left_out, last))), passed)


def _in_its_place(home: Home, workflow: str, file: Path) -> Bundle:
    """The file may be anywhere. It is read as if it had been saved over the workflow's own."""
    try:
        source, _ = read_source(file)
    except Unreadable as error:
        raise Refused("invalid", str(error.issue(str(file)))) from None
    path, config = home.path_of(workflow), home.config()
    verdict = validate(Home(home.root, {path: source}), path, config)
    if any(i.code == "name-mismatch" and i.file == as_typed(path) for i in verdict.issues):
        mend = f"Give a file with name: {workflow}, or replay the workflow that it names."
        raise Refused("invalid", f"{file} is not a definition of {workflow}. {mend}")
    issues = [replace(i, file=str(file)) if i.file == as_typed(path) else i for i in verdict.issues]
    return build_bundle(replace(verdict, issues=issues), config)


def _listing(runs: list[Report]) -> str:
    rows = []
    for run in runs[:_MOST_ROWS]:
        first = run["findings"][0]
        what = f"{first['step']} {first['message']}" if first["step"] else first["message"]
        rows.append((run["run_id"][:8], run["status"], run["verdict"], what))
    if len(runs) > _MOST_ROWS:
        rows.append(("…", "", "", f"{len(runs) - _MOST_ROWS:,} more, which --json lists"))
    return table(rows, ("RUN", "WAS", "VERDICT", "FIRST FINDING")) if rows else ""
