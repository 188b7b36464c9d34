"""`wfq logs`: what a run's steps wrote to stderr."""

from argparse import Namespace
from collections import deque
from dataclasses import asdict

from wfq.cli.connection import find_store
from wfq.cli.log_lines import LogLines
from wfq.cli.output import Reply
from wfq.client.logs import Log, NoLogs, RunLog
from wfq.ledger import runs
from wfq.ledger.bundles import Bundles
from wfq.ledger.step_logs import RUN_BYTES
from wfq.local import fleet_mark
from wfq.local.elsewhere import RunElsewhere
from wfq.model.errors import FleetUnavailable, UnknownRun
from wfq.model.settings import Settings

_MOST_LEADS = 20


def logs(args: Namespace) -> Reply:
    try:
        run_id, source = _find(args)
        if not args.json:
            return _print(source, args.step, args.follow)
        if args.follow:
            deque(source.follow(), maxlen=0)
        return Reply({"run_id": run_id, **asdict(source.read()), "children": source.children()})
    except NoLogs as absent:
        return Reply.failure(str(absent), reason=absent.reason)


def _print(source: RunLog, step: str | None, follow: bool) -> Reply:
    with LogLines() as lines:
        for log in source.follow() if follow else [source.read()]:
            lines.add(log.entries)
    if earlier := source.reused_from:
        return Reply({}, aside=f"Step {step} was reused. Its log is `wfq logs {earlier} {step}`.")
    leads = [
        f"Step {name} is a child run. Its log is `wfq logs {run[:8]}`."
        for name, run in source.children().items()
    ]
    if len(leads) > _MOST_LEADS:
        leads[_MOST_LEADS:] = [f"So are {len(leads) - _MOST_LEADS:,} more. --json has them all."]
    remark = _remark(log, step, lines.is_empty and not leads)
    return Reply({}, aside="\n".join(filter(None, (remark, *leads))))


def _remark(log: Log, step: str | None, empty: bool) -> str:
    if log.left_out:
        return (
            f"This run wrote more than the {RUN_BYTES // 2**20} MB that are kept, so "
            f"{log.left_out:,} bytes from the middle of its log were left out."
        )
    if not empty:
        return ""
    subject = f"Step {step}" if step else "The run"
    if log.ended:
        return f"{subject} wrote nothing to stderr."
    return f"{subject} has written nothing to stderr yet. -f waits for it."


def _find(args: Namespace) -> tuple[str, RunLog]:
    settings = Settings.read(args.dir)
    if (store := find_store(settings)) is None:
        run = RunElsewhere(settings.ledger, args.run)
        if run.has_ended() and fleet_mark.has_had_fleet(settings):
            raise FleetUnavailable(
                f"No fleet serves {settings.home}. If run {run.id} was on one, start it with "
                "`wfq up` and ask again. A run that was in-process has no logs."
            )
        raise NoLogs(run.id, "in-process")
    try:
        run_id = runs.find(store, args.run)
    except UnknownRun as unknown:
        try:
            run = RunElsewhere(settings.ledger, args.run)
        except UnknownRun:
            raise unknown from None
        if not run.has_ended():
            raise NoLogs(run.id, "in-process") from None
        raise UnknownRun(
            f"Run {run.id} is only in {settings.ledger}, which holds no logs: it ran in-process "
            "or on another fleet, or it has passed its retention."
        ) from None
    return run_id, RunLog(store, Bundles(store), run_id, args.step)
