"""A run's history: each event that the engine took, and when.

An entry holds no value. An attempt's output is kept once, in its instance's state, and with that
the history is all that it takes to make the run again. Only stderr is left out.
"""

from operator import attrgetter
from typing import Any, TypeAlias

from wfq.model.effects import Alert, Change
from wfq.model.events import Admitted, AttemptEnded, Event, StopRequested, TimerFired
from wfq.model.outcome import details_of
from wfq.model.runs import RunState
from wfq.model.values import dump

Entry: TypeAlias = dict[str, Any]

_ALWAYS = ("instance", "number", "fate", "worker", "claimed_at", "ended_at", "error")
_always_of = attrgetter(*_ALWAYS)


def entry_of(run: RunState, event: Event, change: Change, now: int) -> Entry:
    """`run` is as the event found it."""
    entry: Entry = {"at": now}
    match event:
        case Admitted():
            entry["event"] = "admitted"
            if run.progress.halted and run.progress.started_at is None:
                entry["refused"] = run.progress.error
        case StopRequested():
            entry |= {"event": "stop", "successor": event.successor}
        case TimerFired():
            entry |= {"event": "timer", "timer": event.timer}
        case AttemptEnded():
            entry["event"] = "attempt"
            entry.update(zip(_ALWAYS, _always_of(event), strict=True))
            details = details_of(event)
            if event.child_run:
                entry["child_run"] = details.pop("child_run")
            if details:
                entry["details"] = details
    for effect in change.effects:
        if isinstance(effect, Alert) and effect.kind == "engine_error":
            entry["broke_off"] = effect.message
    return entry


def event_of(entry: Entry, run: RunState) -> Event | None:
    """`run` is as it is stored now. None for an entry that is only for readers."""
    match entry["event"]:
        case "admitted":
            return Admitted(run.id)
        case "stop":
            return StopRequested(run.id, entry["successor"])
        case "timer":
            return TimerFired(run.id, entry["timer"])
        case "attempt":
            told = {name: entry[name] for name in _ALWAYS} | entry.get("details", {})
            state, output = run.steps.get(entry["instance"]), b""
            if state and entry["fate"] == "succeeded":
                output = (state.refused_output or "").encode() or dump(state.output)
            return AttemptEnded(run.id, output=output, child_run=entry.get("child_run"), **told)
    return None
