"""A report's steps as rows for a person: every step, and a few of its items and iterations."""

import json
from collections.abc import Iterator, Mapping

from wfq.cli.output import elapsed
from wfq.definition.phrases import plural
from wfq.model.runs import ITEMS_FAILED
from wfq.model.step_reports import UNDER_WAY, Report, id_in
from wfq.model.times import local_now, parse_instant

FEW = 5  # rows beside a step's own

_ORDER = ("succeeded", "failed", "skipped", "unknown", "running", "waiting", "pending")
_UNDOS = {"running": "being undone", "succeeded": "undone", "failed": "not undone"}


def abridged(steps: Report) -> Report:
    """Of what is beside each step, failures come first, and then what is under way."""
    beside: dict[str, list[str]] = {}
    for name in steps:
        if (step := id_in(name)) != name:
            beside.setdefault(step, []).append(name)

    def dullness(name: str) -> int:
        return 0 if (status := steps[name]["status"]) == "failed" else 2 - (status in UNDER_WAY)

    left_out = {name for names in beside.values() for name in sorted(names, key=dullness)[FEW:]}
    return {name: step for name, step in steps.items() if name not in left_out}


def row_of(name: str, step: Report) -> tuple[str, str, str, str]:
    latest = [f"iteration {step['iteration']}"] if "iteration" in step and "@" not in name else []
    return name, step["status"], _took(step), "; ".join([*latest, *_remarks(step)])


def _took(step: Report) -> str:
    if step["status"] == "running" and step["started_at"]:
        return elapsed(max(0, local_now() - parse_instant(step["started_at"])))
    return elapsed(step["duration_ms"])


def _remarks(step: Report) -> Iterator[str]:
    if "items" in step:
        counts = _counted(step.get("item_counts", {}))
        yield f"{plural(step['items'], 'item')}{counts and ': '}{counts}"
    if step["waiting_for"]:
        yield f"waits for {step['waiting_for']}"
    elif decision := step.get("decision"):
        verb = "approved" if decision["approved"] else "declined"
        yield f"{verb} by {decision['by']} at {decision['at']}"
    elif step["reused_from"]:
        yield "assumed" if step["assumed"] else f"reused from {step['reused_from'][:8]}"
    elif step["worker"]:
        yield f"on {step['worker']}"
    if step.get("next_item_waits_for") not in (None, step["waiting_for"]):
        yield f"the next waits for {step['next_item_waits_for']}"
    yield from _of_a_model(step)
    if step["attempts"] > step.get("items", 1):
        yield plural(step["attempts"], "attempt")
    if step.get("tolerated"):
        yield "tolerated"
    if step["error"]:
        counted = bool(step.get("item_counts"))
        yield step["error"].split(ITEMS_FAILED, 1)[-1] if counted else step["error"]
    if undo := step.get("undo"):
        counts = _counted(step.get("undo_counts", {}))
        yield f"undos: {counts}" if counts else _UNDOS[undo]
    if late := step.get("late_report"):
        yield f"the worker later reported: {late['status']}"


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counts[status]:,} {status}" for status in _ORDER if status in counts)


def _of_a_model(step: Report) -> Iterator[str]:
    match step["output"]:
        case {"act": act, "fallback_used": shadow, "glance": {"probability": p, "verdict": said}}:
            why = ", the fallback, since its caller is in shadow mode" if shadow else ""
            yield f"{said} at {p}; act is {json.dumps(act)}{why}"
    if "tokens_in" in step and "tokens_out" in step:
        yield f"{step['tokens_in']:,} tokens in and {step['tokens_out']:,} out"
    if "cost_usd" in step:
        yield f"${step['cost_usd']:.4f}"
