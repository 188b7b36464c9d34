"""What becomes of a batch whose run did not succeed. Pure."""

from wfq.model.effects import LedgerLine, StepLine
from wfq.model.instances import step_of
from wfq.model.messages import Batch, Death
from wfq.model.plan import Plan, Step
from wfq.model.times import HOUR


def judge(batch: Batch, plan: Plan, line: LedgerLine | None, most_tries: int) -> Death | None:
    """None if it may be delivered again."""
    if line is None:
        return Death("unsafe", "the record of its run is gone, so what that did is unknown")
    if line["status"] == "stopped":
        return Death("stopped", "its run was stopped")
    if "retry_of" in line:  # which does not show all that the runs before it did
        return Death("unsafe", "its run was retried by hand, and did not succeed")
    for instance, record in line["steps"].items():
        if obstacle := _obstacle(plan.steps.get(step_of(instance)), record):
            return Death("unsafe", f"its run did not succeed, and step {instance} {obstacle}")
    if batch.tries >= most_tries:
        return Death("failing", f"it has failed on delivery {batch.tries} of {most_tries}")
    return None


def backoff(first_ms: int, tries: int) -> int:
    return min(first_ms << min(tries - 1, 32), max(first_ms, HOUR))


def has_spent_its_keys(plan: Plan, line: LedgerLine | None) -> bool:
    """A child's key starts only one run, and a reversed step's would pass for a repeat."""
    spending = {s.id for s in plan.steps.values() if s.work.kind == "workflow" or s.is_undo}
    if line is None or "retry_of" in line:
        return bool(spending)
    begun = (name for name, record in line["steps"].items() if record["attempts"])
    return "undo" in line or not spending.isdisjoint(map(step_of, begun))


def _obstacle(step: Step | None, record: StepLine) -> str | None:
    if record.get("outcome_unknown"):
        return "has an unknown outcome"
    if "undo" in record:
        return "has been undone" if record["undo"] == "succeeded" else "could not be undone"
    if not record["attempts"]:
        return None
    if "decision" in record:
        return "has been decided by a person"
    if step and step.work.kind == "workflow":
        return "has started a child run"
    return None if step and step.safe else "has started and is not safe to repeat"
