"""Alerts' severities, and their order."""

from typing import Literal

Severity = Literal["critical", "high", "normal"]
SEVERITIES = ("normal", "high", "critical")  # rising


def reaches(severity: str, least: str) -> bool:
    return SEVERITIES.index(severity) >= SEVERITIES.index(least)


def higher(one: Severity, other: Severity) -> Severity:
    return max(one, other, key=SEVERITIES.index)
