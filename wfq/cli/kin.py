"""The sentences that lead from a run to its parent and its children."""

from wfq.cli.step_rows import abridged
from wfq.client.children import children_of
from wfq.model.reports import Report


def kin_of(report: Report) -> str:
    children = children_of(report | {"steps": abridged(report["steps"])})
    said = [f"Step {name} is the child run {run}." for name, run in children.items()]
    if parent := report.get("parent_run_id"):
        step = f"step {report['parent_step']} of " if report.get("parent_step") else ""
        said.insert(0, f"It is the child of {step}run {parent}.")
    return "\n".join(said)
