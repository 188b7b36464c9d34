"""`wfq replay`: one run from its history."""

from argparse import Namespace
from collections.abc import Iterator

from wfq.cli.arguments import UsageError
from wfq.cli.connection import find_store
from wfq.cli.output import Reply, elapsed, table
from wfq.cli.replay_against import replay_against
from wfq.client import replaying
from wfq.client.replaying import Replayed
from wfq.definition.phrases import plural
from wfq.ledger import deployments, runs
from wfq.ledger.bundles import Bundles
from wfq.model.errors import FleetUnavailable
from wfq.model.history import Entry
from wfq.model.instances import step_of
from wfq.model.reports import Report, ended_report, live_report
from wfq.model.settings import Settings
from wfq.model.times import format_instant

_MOST_ROWS = 200
_MOST_CHANGES = 8
_WORDS = {"dispatched": "starts", "fanned": "fans out", "delayed": "waits", "ready": "is ready"}


def replay(args: Namespace) -> Reply:
    if not args.against and (args.since is not None or args.threshold is not None):
        raise UsageError("--since and --threshold go with a workflow's name and --against FILE.")
    settings = Settings.read(args.dir)
    if (store := find_store(settings)) is None:
        raise FleetUnavailable(
            "Only a fleet keeps the histories that a replay needs, and none is running. Start it "
            "with `wfq up`, or set WFQ_REDIS_URL. A run that was made in-process has none."
        )
    if args.against:
        return replay_against(args, settings, store)
    if args.subject in deployments.known_workflows(store):
        raise UsageError(f"{args.subject} is a workflow. Add --against FILE, or give a run's id.")
    found = replaying.rebuild(store, Bundles(store), runs.find(store, args.subject))
    history = [
        {"at": format_instant(entry["at"]), "event": _told(entry), "steps": statuses}
        for entry, statuses in found.rebuilt.moves
    ]
    report, differences = _report(found), found.differences
    which = f"Run {found.rebuilt.run.id[:8]} of {report['workflow']}"
    verdict = f"{which} was rebuilt from {plural(len(history), 'event')}: {report['status']}"
    if differences:
        shown = "; ".join(differences[:_MOST_CHANGES])
        verdict += f". The record differs in {plural(len(differences), 'place')}: {shown}."
    else:
        verdict += ", as recorded."
    data = {**report, "matches": not differences, "differences": differences, "history": history}
    text = table(_rows(found), ("AT", "EVENT", "THEN"))
    return Reply(data, f"{text}\n{verdict}" if history else verdict, ok=not differences)


def _report(found: Replayed) -> Report:
    run, line = found.rebuilt.run, found.rebuilt.line
    if line is None:
        return live_report(found.plan, run, lambda *_: {"status": "running"})
    return ended_report(line, None if found.plan.confidential else run)


def _told(entry: Entry) -> str:
    if entry["event"] == "attempt":
        worker = f" on {entry['worker']}" if entry["worker"] else ""
        return f"{entry['instance']} #{entry['number']} {entry['fate'].replace('_', ' ')}{worker}"
    if entry["event"] == "timer":
        return f"time for {entry['timer'].removeprefix('retry:')}"
    return "stop requested" if entry["event"] == "stop" else "admitted"


def _change(found: Replayed, instance: str, status: str) -> str:
    if status == "dispatched" and found.plan.steps[step_of(instance)].work.kind in (
        "human",
        "wait",
    ):
        status = "delayed"
    return f"{instance} {_WORDS.get(status, status)}"


def _rows(found: Replayed) -> Iterator[tuple[str, str, str]]:
    moves, half = found.rebuilt.moves, _MOST_ROWS // 2
    for number, (entry, statuses) in enumerate(moves):
        if half <= number < len(moves) - half:
            if number == half:
                yield "", f"… {len(moves) - _MOST_ROWS:,} more, which --json lists", ""
            continue
        own = (entry.get("instance"), entry.get("fate"))
        then = [_change(found, n, s) for n, s in statuses.items() if (n, s) != own]
        more = f" and {len(then) - _MOST_CHANGES:,} more" if len(then) > _MOST_CHANGES else ""
        at = f"+{elapsed(entry['at'] - moves[0][0]['at'])}"
        yield at, _told(entry), ", ".join(then[:_MOST_CHANGES]) + more
