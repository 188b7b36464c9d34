"""What leads from a run's report to its children and to its parent."""

from wfq.model.effects import LedgerLine
from wfq.model.reports import Report


def ended_kin(report: Report, line: LedgerLine) -> Report:
    if "parent_run_id" in line:
        report |= {"parent_run_id": line["parent_run_id"], "parent_step": line.get("parent_step")}
    return report


def children_of(report: Report) -> dict[str, str]:
    """The last child of each workflow step that has had one."""
    steps = report["steps"].items()
    return {name: step["child_run_id"] for name, step in steps if step.get("child_run_id")}


def standing_of(child: Report | None) -> Report:
    """A workflow step runs or waits as its child does. With none, it is about to hear why."""
    if child is None:
        return {"status": "running"}
    began = {"started_at": child["started_at"]}
    if child["status"] != "waiting":
        return began | {"status": "running"}
    held = (step for step in child["steps"].values() if step["status"] in ("waiting", "unknown"))
    cause = next((f", which waits for {step['waiting_for']}" for step in held), "")
    awaited = f"{child['workflow']} (run {child['run_id'][:8]}){cause}"
    return began | {"status": "waiting", "waiting_for": awaited}
