"""Waits for a duration or until a time. Each is a timer, and reaches no driver as an attempt."""

from wfq.engine import graph, successes
from wfq.engine.turn import Turn
from wfq.model.effects import SetTimer
from wfq.model.kinds.wait import Wait
from wfq.model.times import format_instant, parse_instant
from wfq.model.values import Json


def sleep(turn: Turn, instance: str, work: Wait, value: Json) -> None:
    state = turn.edit(instance)
    state.started_at = turn.now
    try:
        until = turn.now + work.duration_ms if work.duration_ms else parse_instant(value["until"])
    except (TypeError, ValueError):  # Its message quotes the value.
        error = "until is not an ISO time with an offset, such as 2026-10-01T16:00:00Z"
        return graph.fail(turn, instance, error)
    state.status, state.retry_at = "delayed", until
    if until <= turn.now:
        return wake(turn, instance)
    return turn.emit(SetTimer(graph.RETRY + instance, until))


def wake(turn: Turn, instance: str) -> None:
    state = turn.edit(instance)
    until, state.retry_at, state.ended_at = state.retry_at or turn.now, None, turn.now
    successes.succeed(turn, instance, {"until": format_instant(until)})
