"""A run's history: each event that the engine took, and when.

An entry holds no value. An attempt's output is kept once, in its instance's state, and with that
the history is all that it takes to make the run again. Only stderr is left out.
"""

from dataclasses import fields
from itertools import compress
from operator import attrgetter
from typing import Any, TypeAlias

from wfq.model.effects import Alert, Change
from wfq.model.events import Admitted, AttemptEnded, Event, StopRequested, TimerFired
from wfq.model.runs import RunState
from wfq.model.values import dump

Entry: TypeAlias = dict[str, Any]

_ALWAYS = ("instance", "number", "fate", "worker", "claimed_at", "ended_at", "error")
_DETAILS = [
    field.name
    for field in fields(AttemptEnded)
    if field.name not in (*_ALWAYS, "run", "output", "stderr", "child_run")
]
_always_of, _details_of = attrgetter(*_ALWAYS), attrgetter(*_DETAILS)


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
            if event.child_run:
                entry["child_run"] = event.child_run
            if any(details := _details_of(event)):
                entry["details"] = dict(compress(zip(_DETAILS, details, strict=True), details))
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
