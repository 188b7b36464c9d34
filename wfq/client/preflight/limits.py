"""Whether the `wfq.toml` that will be in force has each limit that a step cites."""

from collections.abc import Iterable

from wfq.client.preflight.findings import Finding, Level
from wfq.definition.phrases import listed
from wfq.model.config import Config
from wfq.model.plan import Plan


def check_limits(plans: Iterable[Plan], config: Config, level: Level = "blocker") -> list[Finding]:
    citing: dict[str, set[str]] = {}
    for plan in plans:
        for name in {name for step in plan.steps.values() for name in step.limits}:
            citing.setdefault(name, set()).add(plan.name)
    findings = []
    for name in sorted(citing.keys() - config.limits.keys()):
        workflows = tuple(sorted(citing[name]))
        cause = f"Nothing limits the steps of {listed(workflows)} that cite the limit {name}."
        mend = f"Deploy a wfq.toml that has [limits.{name}], with --all."
        findings.append(Finding("limits", level, f"{cause} {mend}", workflows))
    return findings
