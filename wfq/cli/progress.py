"""A run's steps for a person: a live table on a terminal, and a line for each change elsewhere."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import starmap
from textwrap import indent
from typing import TYPE_CHECKING, Protocol

from wfq.cli.output import elapsed, printable, say, table
from wfq.cli.step_rows import FEW, abridged, row_of
from wfq.model.instances import UNDO, Instance, step_of
from wfq.model.reports import Report, causes_of, undoing_of
from wfq.model.step_reports import id_in, instance_at
from wfq.model.times import parse_instant

if TYPE_CHECKING:
    from rich.live import Live

_MARKS = {
    "succeeded": ("✓", "green"),
    "failed": ("✗", "red"),
    "skipped": ("-", "dim"),
    "pending": ("·", "dim"),
    "waiting": ("…", "yellow"),
    "unknown": ("?", "yellow"),
}
_UNDONE = {"succeeded": ", and was undone", "failed": ", and was not wholly undone"}
_COUNTS = ("item_counts", "undo_counts")


class View(Protocol):
    period: float  # seconds between looks

    def update(self, report: Report) -> None: ...


@contextmanager
def progress_view() -> Iterator[View]:
    if not sys.stderr.isatty():
        yield _Lines()
        return
    from rich.console import Console
    from rich.live import Live

    with Live(console=Console(stderr=True), refresh_per_second=10) as live:
        yield _Table(live)


def headline(report: Report) -> str:
    line = f"{report['workflow']} {report['status'].replace('_', ' ')}"
    if report["finished_at"]:
        took = parse_instant(report["finished_at"]) - parse_instant(report["started_at"])
        line += f" {'in' if report['success'] else 'after'} {elapsed(took)}"
        line += _UNDONE.get(report.get("undo", ""), "")
    elif report.get("undo"):
        line = f"{report['workflow']} is being undone"
    elif report["waiting_for"] and report["status"] == "waiting":
        line = f"{report['workflow']} is waiting for {report['waiting_for']}"
    elif report["waiting_for"]:
        line += f", waiting for {report['waiting_for']}"
    continues = f", continuing {report['retry_of'][:8]}" if report["retry_of"] else ""
    return f"{line} (run {report['run_id']}{continues})"


def describe(report: Report, *, whole: bool = False) -> str:
    steps = report["steps"] if whole else abridged(report["steps"])
    parts = [headline(report), table(starmap(row_of, steps.items()), indent="  ")]
    fanned = (name for name, step in steps.items() if step.get("items") and not whole)
    if longer := [*fanned, *(name for name in report["steps"] if name not in steps)]:
        command = f"wfq inspect {report['run_id'][:8]} {id_in(longer[0])}"
        parts.append(f"For all of a step's items and iterations, name it: {command}")
    return "\n".join(parts)


def failures(report: Report) -> str:
    """Why the run did not succeed, with what each failed step wrote to stderr."""
    parts = [f"{report['error']}."] if report["error"] else []
    undos = {
        n: s for n, s in report["steps"].items() if n.endswith(UNDO) and s["status"] == "failed"
    }
    for name, step in (abridged(causes_of(report)) | abridged(undos)).items():
        if step["stderr"]:
            parts.append(f"From {name}:\n{indent(step['stderr'].rstrip(), '  ')}")
    return "\n".join(filter(None, (*parts, undoing_of(report))))


class _Lines:
    """A fan-out has a line for each tenth of its items, and for the first few that fail."""

    period = 0.5

    def __init__(self) -> None:
        self._last: dict[str, object] = {}
        self._said: set[object] = set()
        self._failures: Counter[str] = Counter()

    def update(self, report: Report) -> None:
        held = report["waiting_for"], report.get("undo") == "running"
        if self._is_news("", held) and any(held):
            say(headline(report))
        for key, step in report["steps"].items():
            name = instance_at(key, step)
            if step["status"] != "pending" and self._is_worth_a_line(name, step):
                say(table([(f"{name}:", step["status"], row_of(name, step)[3])], indent="  "))

    def _is_worth_a_line(self, name: str, step: Report) -> bool:
        if count := step.get("items"):
            tenths = (_ended(step.get(key, {})) * 10 // count for key in _COUNTS)
            return self._is_first((name, step["status"], *tenths))
        if Instance.parse(name).item is None:
            return self._is_news(name, (step["status"], step["attempts"], step["waiting_for"]))
        if step["status"] != "failed" or not self._is_first(name):
            return False
        self._failures[step_of(name)] += 1
        return self._failures[step_of(name)] <= FEW

    def _is_news(self, subject: str, state: object) -> bool:
        before, self._last[subject] = self._last.get(subject), state
        return before != state

    def _is_first(self, news: object) -> bool:
        is_first = news not in self._said
        self._said.add(news)
        return is_first


def _ended(counts: Report) -> int:
    return sum(counts.get(status, 0) for status in ("succeeded", "failed", "skipped"))


class _Table:
    period = 0.1

    def __init__(self, live: "Live") -> None:
        self._live = live

    def update(self, report: Report) -> None:
        from rich.console import Group
        from rich.spinner import Spinner
        from rich.table import Table
        from rich.text import Text

        steps = abridged(report["steps"])
        room = max(5, self._live.console.height - 4)
        # Where not all fit, those that are under way or have failed come first.
        quiet = ("succeeded", "skipped", "pending")
        shown = set(sorted(steps, key=lambda name: steps[name]["status"] in quiet)[:room])
        grid = Table.grid(padding=(0, 2))
        for name, step in steps.items():
            if name in shown:
                mark, style = _MARKS.get(step["status"], ("", "cyan"))
                cells = row_of(name, step)
                sign = Text(mark, style) if mark else Spinner("dots", style=style)
                if isinstance(sign, Spinner):
                    sign.start_time = 0  # so that it turns on from one table to the next
                grid.add_row(sign, *(Text(printable(cell), style) for cell in cells))
        lines = [f"and {len(steps) - room} more steps"] if len(steps) > room else []
        if not report["finished_at"]:
            lines.append(headline(report))
        self._live.update(Group(grid, *map(Text, lines)))
