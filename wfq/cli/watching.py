"""Showing a run until it ends, whether it is on a fleet or in this process."""

import time
from collections.abc import Callable
from typing import Protocol

from wfq.cli.output import Reply, pretty, say
from wfq.cli.progress import failures, headline, progress_view
from wfq.model.errors import FleetUnavailable
from wfq.model.reports import OUTAGE_SECONDS, Report

_FIRST_LOOK_SECONDS = 0.1


class Watchable(Protocol):
    id: str

    def has_ended(self, timeout: float | None = 0) -> bool: ...

    def inspect(self, *, items: bool = False) -> Report: ...

    def wait(self) -> Report: ...

    def stop(self) -> bool: ...


def watch(run: Watchable, timeout: float | None = None) -> Reply:
    """Show the run's steps on stderr until it ends. The output is the answer."""
    return reply_to(run, watch_until(run, timeout), timeout)


def reply_to(run: Watchable, report: Report, timeout: float | None = None) -> Reply:
    if report["finished_at"] is None:
        error = f"Run {run.id} is still {report['status']} after {timeout:g}s. It goes on."
        return Reply({**report, "error": error}, ok=False, aside=error)
    if not report["success"]:
        return Reply(report, ok=False, aside=failures(report))
    if not report["values_shown"]:
        return Reply(report, aside="Its output is no longer kept.")
    return Reply(report, pretty(report["output"]))


def watch_until(
    run: Watchable, timeout: float | None, enough: Callable[[], object] = bool
) -> Report:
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
            if (began >= give_up or enough()) and report["finished_at"] is None:
                return report
            # A look reads the whole run, so a large one is looked at less often.
            pause = max(view.period, 10 * (time.monotonic() - began))
        report = run.wait()
        view.update(report)
    say(headline(report))
    return report
