"""A run as a row of a list."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from wfq.client.run_records import RunRecord, usage_in
from wfq.model.effects import LedgerLine
from wfq.model.reports import Report
from wfq.model.step_reports import id_in
from wfq.model.times import parse_instant

MOST_CELLS = 12

_PERSON = "a person"
_ORDER = ("succeeded", "failed", "unknown", "running", "waiting", "skipped", "pending")


@dataclass(frozen=True)
class Row:
    run: Mapping[str, Any]  # a report, or a ledger line
    cost: float | None
    waits_for: str = ""

    @staticmethod
    def ended(line: LedgerLine) -> "Row":
        return Row(line, usage_in(line).get("cost_usd"))

    @staticmethod
    def live(record: RunRecord) -> "Row":
        report = record.report
        causes = (step["waiting_for"] for step in held_steps(report).values())
        cause = report["waiting_for"] or (report["status"] == "waiting" and next(causes, ""))
        return Row(report, record.usage.get("cost_usd"), awaited(cause or ""))

    @property
    def took(self) -> int | None:
        began, ended = self.run["started_at"], self.run["finished_at"]
        return parse_instant(ended) - parse_instant(began) if ended else None

    @property
    def declined(self) -> list[str]:
        """Such a step has succeeded, which alone would read as an approval."""
        decisions = {name: step.get("decision") for name, step in self.run["steps"].items()}
        return [name for name, each in decisions.items() if each and not each["approved"]]

    @property
    def strip(self) -> tuple[list[tuple[str, float]], str]:
        """A cell for each step, or for many steps one for each fate, with its share. And words."""
        fates = [fate_of(step) for name, step in self.run["steps"].items() if id_in(name) == name]
        counts = Counter(fates)
        ordered = sorted(counts, key=lambda fate: (*_ORDER, fate).index(fate))
        words = ", ".join(f"{counts[fate]:,} {fate}" for fate in ordered)
        if len(fates) <= MOST_CELLS:
            return [(fate, 1) for fate in fates], words
        spare = MOST_CELLS - len(counts)  # One failure among hundreds must still be seen.
        return [(fate, 1 + spare * counts[fate] / len(fates)) for fate in ordered], words


def fate_of(step: Mapping[str, Any]) -> str:
    return "unknown" if step.get("outcome_unknown") else str(step["status"])


def held_steps(report: Report) -> Report:
    """Those that wait for more than their turn. A fan-out speaks for its items."""
    return {
        name: step
        for name, step in report["steps"].items()
        if step["status"] in ("waiting", "unknown") and step["waiting_for"]
        if not name.partition(".")[2][:1].isdigit()
    }


def awaited(cause: str) -> str:
    """Without the commands that decide a step, since the pages have a link for that."""
    before, commands, _ = cause.partition(": `wfq approv")
    return before if commands and _PERSON in before else cause
