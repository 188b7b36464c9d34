"""The checker. It reads a trial's evidence and nothing else."""

from ops.faults.checks import (  # noqa: F401
    arrivals,
    blame,
    children,
    continuations,
    flow,
    limits,
    runs,
    steps,
    tidiness,
    undos,
)
from ops.faults.checks.case import CHECKS, Case


def breaches(case: Case) -> dict[str, list[str]]:
    """By check, leaving out those that found nothing."""
    return {name: found for name, check in CHECKS.items() if (found := list(check(case)))}
