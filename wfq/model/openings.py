"""Those fields of a ledger line that are known as its run starts, and the line made of them."""

from typing import TypedDict

from wfq.model.effects import LEDGER_SCHEMA, LedgerLine
from wfq.model.plan import Plan
from wfq.model.runs import EndStatus, Origin
from wfq.model.times import format_instant


class Opening(TypedDict):
    run_id: str
    workflow: str
    definition_path: str | None
    definition_hash: str | None
    trigger: str
    occurrence_key: str
    data_class: str | None
    runs_on: str | None
    started_at: str


def opening(plan: Plan, run_id: str, origin: Origin, started_at: int) -> Opening:
    return {
        "run_id": run_id,
        "workflow": origin.workflow,
        "definition_path": plan.definition_path or None,
        "definition_hash": plan.definition_hash or None,
        "trigger": origin.trigger,
        "occurrence_key": origin.occurrence_key,
        "data_class": plan.data_class,
        "runs_on": plan.runs_on,
        "started_at": format_instant(started_at),
    }


def closed(opening: Opening, status: EndStatus, error: str | None, now: int) -> LedgerLine:
    """The line of a run that has ended, as yet with no steps and no output."""
    return {
        "schema": LEDGER_SCHEMA,
        **opening,  # type: ignore[typeddict-item]
        "finished_at": format_instant(now),
        "status": status,
        "error": error,
        "steps": {},
        "output_digest": None,
    }
