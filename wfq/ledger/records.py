"""A run's state as JSON in its hash. Fields at their defaults are left out."""

from collections.abc import Iterator
from dataclasses import fields
from itertools import compress
from operator import attrgetter, ne

from wfq.ledger.store import Reply, fields_of
from wfq.model.runs import Carried, Origin, Progress, RunState, StepState
from wfq.model.stored_runs import LateReport, step_state
from wfq.model.values import dump, read

STEP = "step:"
CARRIED = "carried:"
RESUMED = "resumed:"
UNDONE = "undone:"

_NAMES = {kind: [f.name for f in fields(kind)] for kind in (Carried, Origin, Progress, StepState)}
_DEFAULTS = {kind: [field.default for field in fields(kind)] for kind in _NAMES}
_VALUES = {kind: attrgetter(*names) for kind, names in _NAMES.items()}


def encode(record: Carried | Origin | Progress | StepState) -> bytes:
    values = _VALUES[kind := type(record)](record)
    differing = map(ne, values, _DEFAULTS[kind])
    return dump(dict(compress(zip(_NAMES[kind], values, strict=True), differing)))


def inheritance(run: RunState) -> Iterator[tuple[str, bytes]]:
    """The fields in which a new run has the work of those before it. A child's nest in its own."""
    for instance, carried in run.carried.items():
        yield CARRIED + instance, encode(carried)
    for instance, times in run.undone.items():
        yield UNDONE + instance, dump(times)
    for instance, child in run.resumed.items():
        own = (("origin", encode(child.origin)), ("input", dump(child.input)))
        for name, value in (*own, *inheritance(child)):
            yield f"{RESUMED}{instance}/{name}", value


def decode_run(run_id: str, stored: dict[str, bytes]) -> RunState:
    resumed: dict[str, dict[str, bytes]] = {}
    for name, value in stored.items():
        if name.startswith(RESUMED):
            instance, _, inner = name.removeprefix(RESUMED).partition("/")
            resumed.setdefault(instance, {})[inner] = value
    return RunState(
        run_id,
        decode_origin(stored["origin"]),
        read(stored["input"]),
        decode_progress(stored.get("progress")),
        {
            name.removeprefix(STEP): decode_step(value)
            for name, value in stored.items()
            if name.startswith(STEP)
        },
        {
            name.removeprefix(CARRIED): Carried(**read(value))
            for name, value in stored.items()
            if name.startswith(CARRIED)
        },
        {instance: decode_run("", child) for instance, child in resumed.items()},
        {
            name.removeprefix(UNDONE): int(value)
            for name, value in stored.items()
            if name.startswith(UNDONE)
        },
    )


def decode_origin(data: bytes) -> Origin:
    return Origin(**read(data))


def decode_step(data: bytes) -> StepState:
    return step_state(read(data))


def decode_progress(data: bytes | None) -> Progress:
    return Progress(**read(data or b"{}"))


def decode_late_reports(stored: dict[str, bytes]) -> dict[str, LateReport]:
    instances = [name.removeprefix("late:") for name in stored if name.startswith("late:")]
    return {
        instance: LateReport(
            **read(stored[f"late:{instance}"]),
            output=read(stored[f"late-output:{instance}"] or b"null"),
        )
        for instance in instances
    }


def stored_run(reply: Reply) -> dict[str, bytes] | None:
    """The fields of a run's hash, or None once it has expired."""
    stored = fields_of(reply)
    return stored if "origin" in stored else None
