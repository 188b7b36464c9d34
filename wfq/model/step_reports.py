"""One step instance in a report, and the names under which a report has them."""

from typing import Any, TypeAlias

from wfq.model.errors import WfqError
from wfq.model.instances import UNDO, Instance, whole_of
from wfq.model.runs import StepState
from wfq.model.times import format_instant
from wfq.model.typed_names import covers

Report: TypeAlias = dict[str, Any]  # as `wfq inspect --json` prints it; docs/cli.md has the fields

UNDER_WAY = ("waiting", "running", "unknown")

BLANK_STEP: Report = {
    "status": "pending",
    "attempts": 0,
    "output": None,
    "error": None,
    "timed_out": False,
    "outcome_unknown": False,
    "stderr": None,
    "worker": None,
    "waiting_for": None,
    "started_at": None,
    "duration_ms": None,
    "idempotency_key": None,
    "reused_from": None,
    "assumed": False,
}


def step_report(state: StepState) -> Report:
    began, ended = state.started_at, state.ended_at
    where_they_apply = {
        "decision": state.decision,
        "child_run_id": state.child_run,
        "tolerated": state.tolerated,
    }
    return BLANK_STEP | {
        "status": state.status,
        "attempts": state.attempts,
        "output": state.output,
        "error": state.error,
        "timed_out": state.timed_out,
        "outcome_unknown": state.outcome_unknown,
        "stderr": state.stderr,
        "worker": state.worker,
        "started_at": began and format_instant(began),
        "duration_ms": ended - began if began and ended and state.ended else None,
        "idempotency_key": state.idempotency_key,
        "reused_from": state.reused_from,
        "assumed": state.assumed,
        **{name: value for name, value in where_they_apply.items() if value},
    }


def instance_at(key: str, step: Report) -> str:
    """A report has a step's latest iteration under the step's id."""
    return f"{key}@{step['iteration']}" if "iteration" in step and "@" not in key else key


def key_of(steps: Report, typed: str) -> str:
    """Where a report has an instance, if it does. With no iteration, the latest is meant."""
    whole = whole_of(typed)
    step = whole.partition("@")[0]
    latest = instance_at(step, steps.get(step, {}))
    if whole not in (step, latest):
        return typed
    return step if whole == typed else latest + typed.removeprefix(whole)


def steps_under(report: Report, typed: str) -> Report:
    """Those that a person means by a name, from a report with its items. Raises WfqError."""
    steps = report["steps"]
    if found := {key: each for key, each in steps.items() if covers(typed, instance_at(key, each))}:
        return found
    if (own := steps.get(step := id_in(typed))) is None:
        has = f"Its steps are {', '.join(name for name in steps if id_in(name) == name)}."
    elif own.get("items") and f"{instance_at(step, own)}.{own['items'] - 1}" not in steps:
        has = "Without its values, it has only the items that failed or were decided."
    elif typed.endswith(UNDO) and key_of(steps, done := typed.removesuffix(UNDO)) in steps:
        has = f"No undo of {done} has begun."
    else:
        latest = instance_at(step, own)
        items = (
            f", with the items {latest}.0 to {latest}.{own['items'] - 1}"
            if own.get("items")
            else ""
        )
        has = f"It has {'got as far as ' * (latest != step)}{latest}{items}."
    raise WfqError(f"Run {report['run_id'][:8]} has no step {typed!r}. {has}")


def id_in(name: str) -> str:
    """As written, so for an undo the step that it reverses."""
    return whole_of(name).partition("@")[0]


def in_order(steps: Report) -> Report:
    """Step by step as they came, then by iteration, with items and undos after their whole."""
    ids = {step: place for place, step in enumerate(dict.fromkeys(map(id_in, steps)))}

    def place(key: str) -> tuple[int, int, int, bool]:
        step, iteration, item, undo = Instance.parse(instance_at(key, steps[key]))
        return ids[step], iteration or 0, -1 if item is None else item, undo

    return {key: steps[key] for key in sorted(steps, key=place)}
