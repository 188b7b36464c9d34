"""Making a run again from its history. The engine is pure, so the same events give the same run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace

from wfq.engine import rules
from wfq.model import values
from wfq.model.effects import Change, Finish, LedgerLine
from wfq.model.history import Entry, event_of
from wfq.model.plan import Plan
from wfq.model.runs import Progress, RunState, StepState


@dataclass(frozen=True)
class Rebuilt:
    run: RunState
    line: LedgerLine | None  # if it has ended
    moves: list[tuple[Entry, dict[str, str]]]  # each event, and the statuses that it changed


def rebuild(plan: Plan, stored: RunState, history: Sequence[Entry]) -> Rebuilt:
    """Of `stored`, it uses only what the run was admitted with, and its attempts' outputs."""
    run, line, moves = as_admitted(stored, history), None, []
    for entry in history:
        if (event := event_of(entry, stored)) is None:
            continue
        if cause := entry.get("broke_off"):
            change = rules.break_off(plan, run, cause.removeprefix(rules.BROKEN_OFF), entry["at"])
        else:
            change = rules.advance(plan, run, event, entry["at"])
        moves.append((entry, dict(_new_statuses(run, change))))
        change.apply_to(run)
        line = next((each.line for each in change.effects if isinstance(each, Finish)), line)
    return Rebuilt(run, line, moves)


def as_admitted(stored: RunState, history: Sequence[Entry]) -> RunState:
    refusal = history[0].get("refused") if history else None
    progress = Progress(status="failed", error=refusal, halted=True) if refusal else Progress()
    return replace(stored, progress=progress, steps={})


def differences(rebuilt: Rebuilt, stored: RunState, line: LedgerLine | None) -> list[str]:
    """The places where the record is not what its history gives. They quote no value."""
    found = [f"the run's {name}" for name in _unlike(rebuilt.run.progress, stored.progress)]
    for name in dict.fromkeys((*rebuilt.run.steps, *stored.steps)):
        made, kept = (run.steps.get(name) or StepState(name) for run in (rebuilt.run, stored))
        found += (f"{field} of step {name}" for field in _unlike(made, kept))
    if line is not None:
        ours: values.Json = rebuilt.line or {}
        unlike = (key for key, value in line.items() if not values.equal(ours.get(key), value))
        found += (f"{key} in the ledger line" for key in unlike)
    return found


def _new_statuses(run: RunState, change: Change) -> Iterator[tuple[str, str]]:
    for name, state in change.steps.items():
        before = run.steps.get(name) or StepState(name)
        if (state.status, state.attempts) != (before.status, before.attempts):
            yield name, state.status


def _unlike(made: Progress | StepState, kept: Progress | StepState) -> Iterator[str]:
    names = (field.name for field in fields(made) if field.name != "stderr")
    return (n for n in names if made != kept and getattr(made, n) != getattr(kept, n))
