"""`wfq wait`, `wfq inspect` and `wfq stop`."""

import time
from argparse import Namespace

from wfq.cli.connection import connect
from wfq.cli.output import Reply, pretty, say
from wfq.cli.progress import describe, failures, headline, progress_view
from wfq.client.client import OUTAGE_SECONDS, Run
from wfq.client.reports import Report, report_of_line
from wfq.ledger import jsonl, runs
from wfq.ledger.bundles import Bundles
from wfq.local.address import find_fleet
from wfq.model.errors import FleetUnavailable
from wfq.model.settings import Settings

_FIRST_LOOK_SECONDS = 0.1
_STOP_SECONDS = 10


def wait(args: Namespace) -> Reply:
    return follow_to_end(_run(args), None if args.timeout is None else args.timeout / 1000)


def inspect(args: Namespace) -> Reply:
    settings = Settings.read(args.dir)
    if find_fleet(settings) or not settings.ledger.exists():
        report = _run(args).inspect()
    else:
        report = report_of_line(jsonl.find(settings.ledger, args.run))
    parts = [describe(report), failures(report)]
    if not report["values_shown"]:
        parts.append("Its values are not shown: they are confidential, or no fleet has them.")
    elif report["success"]:
        parts.append(pretty(report["output"]))
    return Reply(report, "\n".join(filter(None, parts)))


def stop(args: Namespace) -> Reply:
    run = _run(args)
    asked = run.stop()
    ended = run.has_ended(_STOP_SECONDS)
    report = run.inspect()
    if not ended:
        return Reply(report, f"Run {run.id} will stop as soon as a coordinator reads the request.")
    if not asked or report["status"] != "stopped":
        error = f"Run {run.id} had already ended: its status is {report['status']}."
        return Reply({**report, "error": error}, ok=False, aside=error)
    return Reply(report, describe(report))


def follow_to_end(run: Run, timeout: float | None = None) -> Reply:
    """Show the run's steps on stderr until it ends. The output is the answer."""
    try:
        report = _watch(run, timeout)
    except KeyboardInterrupt:
        short = run.id[:8]
        error = f"The run goes on. `wfq wait {short}` follows it, and `wfq stop {short}` stops it."
        return Reply({"run_id": run.id, "error": error}, ok=False, aside=f"\n{error}")
    if report["finished_at"] is None:
        error = f"Run {run.id} is still {report['status']} after {timeout:g}s. It goes on."
        return Reply({**report, "error": error}, ok=False, aside=error)
    if not report["success"]:
        return Reply(report, ok=False, aside=failures(report))
    if not report["values_shown"]:
        return Reply(
            report, aside="Its output was handed over before, or has passed its retention."
        )
    return Reply(report, pretty(report["output"]))


def _watch(run: Run, timeout: float | None) -> Report:
    give_up = time.monotonic() + (float("inf") if timeout is None else timeout)
    pause, heard_at = _FIRST_LOOK_SECONDS, time.monotonic()
    with progress_view() as view:
        while not run.has_ended(max(0, min(pause, give_up - time.monotonic()))):
            began = time.monotonic()
            try:
                report = run.inspect()
            except FleetUnavailable:
                if began >= give_up or began - heard_at > OUTAGE_SECONDS:
                    raise
                continue
            heard_at = began
            view.update(report)
            if began >= give_up and report["finished_at"] is None:
                return report
            # A look reads the whole run, so a large one is looked at less often.
            pause = max(view.period, 10 * (time.monotonic() - began))
        report = run.wait()
        view.update(report)
    say(headline(report))
    return report


def _run(args: Namespace) -> Run:
    store = connect(args)
    return Run(store, Bundles(store), runs.find(store, args.run))
