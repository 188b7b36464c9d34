"""The scores that `evaluate` has given a workflow's runs."""

from itertools import islice
from typing import Any

from wfq.ledger import lines, runs
from wfq.ledger.store import Store
from wfq.model.effects import LedgerLine
from wfq.model.plan import CONFIDENTIAL_CLASSES, SCORER


def listing(store: Store, workflow: str, since: int, limit: int) -> list[dict[str, Any]]:
    """Newest first."""
    return [
        {
            "run_id": line["parent_run_id"],
            "scored_by": line["run_id"],
            "at": line["finished_at"],
            "definition_hash": line["definition_hash"],
            "score": line.get("score"),
            "reason": _reason(store, line),
            "error": line["error"],
        }
        for line in islice(lines.newest_first(store, workflow + SCORER, since), limit)
    ]


def _reason(store: Store, line: LedgerLine) -> str | None:
    """It may quote the run, so it is a value, and goes as values do."""
    if "score" not in line or line["data_class"] in CONFIDENTIAL_CLASSES:
        return None
    stored = runs.read(store, line["run_id"])
    return str(stored.state.progress.output["reason"]) if stored else None
