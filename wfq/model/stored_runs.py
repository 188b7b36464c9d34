"""What is kept of a run, as a report or a continuation reads it."""

from dataclasses import dataclass

from wfq.model.runs import RunState, StepState
from wfq.model.values import Json


@dataclass(frozen=True)
class LateReport:
    """What a worker said of an attempt after it had been given up."""

    status: str
    worker: str
    at: int
    error: str
    output: Json


@dataclass(frozen=True)
class StoredRun:
    state: RunState
    late: dict[str, LateReport]


def step_state(stored: dict[str, Json]) -> StepState:
    """Earlier releases also stored `blocked`, which the states of a step's needs now tell."""
    stored.pop("blocked", None)
    return StepState(**stored)
