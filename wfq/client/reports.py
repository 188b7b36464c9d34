"""A run as a person sees it: each step's state, and for a live one, what it waits for."""

from contextlib import suppress

from wfq.client.children import ended_kin
from wfq.client.live_runs import Onlooker
from wfq.ledger import continuations, lines, runs
from wfq.ledger.bundles import Bundles
from wfq.ledger.store import Store
from wfq.model.effects import LedgerLine
from wfq.model.errors import WfqError
from wfq.model.plan import CONFIDENTIAL_CLASSES
from wfq.model.reports import Report, ended_report
from wfq.model.runs import RETRY_STATUSES
from wfq.model.step_reports import in_order, key_of, step_report
from wfq.model.stored_runs import StoredRun
from wfq.model.times import format_instant
from wfq.model.values import Json


def report_on(
    store: Store,
    bundles: Bundles,
    run_id: str,
    *,
    items: bool = False,
    hand_over: bool = False,
    keep: bool = False,
    onlooker: Onlooker | None = None,
) -> Report:
    """A confidential run's values are shown only by `hand_over`, which then deletes them.

    With `keep` that is left to `release_values`, so that a reply may be lost on the way.
    Whoever asks again and again gives the same `onlooker` each time.
    """
    if (line := lines.line_of(store, run_id)) is None:
        if live := (onlooker or Onlooker(store, bundles, run_id)).look(items=items):
            return live
        if (line := lines.line_of(store, run_id)) is None:
            raise runs.gone(store, run_id)
    stored = runs.read(store, run_id)
    handing = hand_over and _is_to_hand_over(line, stored)
    if handing and not keep:
        handing = runs.take_values(store, run_id)
    shown = handing or line["data_class"] not in CONFIDENTIAL_CLASSES
    report = _ended(line, stored if shown else None, items)
    if line["status"] in RETRY_STATUSES:
        [report["continued_by"]] = continuations.of(store, [run_id])
    if handing and keep:
        report["values_kept"] = True
    return ended_kin(report, line)


def plain_output(store: Store, bundles: Bundles, run_id: str, seconds: float) -> list[Json]:
    """Of a run that has succeeded and is not confidential. It reads none of the steps."""
    origin, progress = runs.outline(store, run_id, seconds)
    if origin and progress.finished_at is not None and progress.status == "succeeded":
        with suppress(WfqError):
            return [] if bundles.manifest(origin.bundle).plan.confidential else [progress.output]
    return []


def release_values(store: Store, run_id: str) -> None:
    line = lines.line_of(store, run_id)
    if line and _is_to_hand_over(line, runs.read(store, run_id)):
        runs.delete_values(store, run_id)


def _is_to_hand_over(line: LedgerLine, stored: StoredRun | None) -> bool:
    confidential = line["data_class"] in CONFIDENTIAL_CLASSES
    return confidential and stored is not None and not stored.state.progress.kept_for_retry


def _ended(line: LedgerLine, stored: StoredRun | None, items: bool) -> Report:
    report = ended_report(line, stored.state if stored else None, items=items)
    if stored is None or not stored.late:
        return report
    steps = report["steps"]
    for instance, late in stored.late.items():
        step = steps.setdefault(key_of(steps, instance), step_report(stored.state.steps[instance]))
        step["late_report"] = {
            "status": late.status,
            "worker": late.worker,
            "at": format_instant(late.at),
            "error": late.error or None,
            "output": late.output,
        }
    return report | {"steps": in_order(steps)}
