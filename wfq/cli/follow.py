"""`wfq wait`, `wfq inspect` and `wfq stop`."""

import signal
from argparse import Namespace
from textwrap import indent

from wfq.cli.connection import find_store
from wfq.cli.kin import kin_of
from wfq.cli.output import Reply, pretty
from wfq.cli.progress import describe, failures
from wfq.cli.watching import Watchable, watch
from wfq.client.redis_channel import run_on
from wfq.ledger import runs
from wfq.local.elsewhere import RunElsewhere
from wfq.model.errors import UnknownRun
from wfq.model.settings import Settings
from wfq.model.step_reports import BLANK_STEP, Report, key_of, steps_under

_STOP_SECONDS = 10


def wait(args: Namespace) -> Reply:
    return follow_to_end(_run(args), None if args.timeout is None else args.timeout / 1000)


def inspect(args: Namespace) -> Reply:
    whole = args.items or args.step is not None
    report = _run(args).inspect(items=whole)
    if args.step is not None and report["steps"]:  # Another process's in-process run shows none.
        return _some_steps(report, args.step)
    parts = [describe(report, whole=whole), failures(report), kin_of(report)]
    if not report["values_shown"]:
        parts.append("Its values are not shown: they are confidential, or no fleet has them.")
    elif report["success"]:
        parts.append(pretty(report["output"]))
    if report["continued_by"]:
        parts.append(f"It has been continued as run {report['continued_by']}.")
    return Reply(report, "\n".join(filter(None, parts)))


def _some_steps(report: Report, typed: str) -> Reply:
    """With the values of the one that was named, unless that is a fan-out."""
    step = report["steps"].get(key_of(report["steps"], typed), BLANK_STEP)
    report = report | {"steps": steps_under(report, typed)}
    parts = [describe(report, whole=True), kin_of(report)]
    if step["stderr"]:
        parts.append(f"Its stderr:\n{indent(step['stderr'].rstrip(), '  ')}")
    if step["status"] == "succeeded" and report["values_shown"] and "items" not in step:
        parts.append(pretty(step["output"]))
    return Reply(report, "\n".join(filter(None, parts)))


def stop(args: Namespace) -> Reply:
    run = _run(args)
    asked = run.stop()
    ended = run.has_ended(_STOP_SECONDS)
    report = run.inspect()
    if not ended and report["undo"]:
        return Reply(report, f"Run {run.id} is being undone, which nothing interrupts.")
    if not ended:
        return Reply(report, f"Run {run.id} has been asked to stop, and has not yet heard.")
    if not asked or report["status"] != "stopped":
        error = f"Run {run.id} had already ended: its status is {report['status']}."
        return Reply({**report, "error": error}, ok=False, aside=error)
    return Reply(report, describe(report))


def follow_to_end(run: Watchable, timeout: float | None = None) -> Reply:
    """Watch a run that goes on without this process."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return watch(run, timeout)
    except KeyboardInterrupt:
        short = run.id[:8]
        error = f"The run goes on. `wfq wait {short}` follows it, and `wfq stop {short}` stops it."
        return Reply({"run_id": run.id, "error": error}, ok=False, aside=f"\n{error}")


def _run(args: Namespace) -> Watchable:
    settings = Settings.read(args.dir)
    if store := find_store(settings):
        try:
            return run_on(store, runs.find(store, args.run))
        except UnknownRun as unknown:
            try:  # It may have begun in-process, before the fleet did.
                return RunElsewhere(settings.ledger, args.run)
            except UnknownRun:
                raise unknown from None
    return RunElsewhere(settings.ledger, args.run)
