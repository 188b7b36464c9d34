"""A fixture's `memory`: the `store` and `sync` writes that are made before its run."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from wfq.definition.actions import find_action
from wfq.definition.home import Home
from wfq.definition.issues import Findings, Place, dotted
from wfq.definition.phrases import listed, quoted
from wfq.local.memories import Memories
from wfq.local.subjects import Subject
from wfq.model.schemas import Schema
from wfq.model.times import SECOND
from wfq.model.values import Json, NotJson, encode
from wfq.steps import key_values
from wfq.steps.action_errors import CapabilityError
from wfq.steps.memory.changes import Memory
from wfq.steps.memory.step import OPERATIONS

_WRITES = ("store.put", "sync.record")
_FORM = (
    "Write a list of entries like store.put: { key: cursor, value: 7 }, or sync.record: { id: a }."
)


@dataclass(frozen=True)
class Seed:
    workflow: str
    action: str
    fields: Json

    def sow(self, memories: Memories) -> None:
        store = _Earlier(memories.of(self.workflow))
        OPERATIONS[self.action](Memory(store, str(uuid.uuid4())), self.fields)


class _Earlier(key_values.KeyValues):
    """So that no record was seen in the very millisecond in which the run's pass begins."""

    def __init__(self, store: key_values.KeyValues) -> None:
        self._store = store

    def read(self, places: Sequence[key_values.Place]) -> tuple[int, list[bytes | None]]:
        now, found = self._store.read(places)
        return now - SECOND, found

    def write(self, writes: Sequence[key_values.Write], *, sparing: bool = False) -> bool:
        return self._store.write(writes)


def read_seeds(data: Json, at: Place, subject: Subject, findings: Findings) -> list[Seed]:
    """Each is tried, so that what a store would refuse is reported at its line."""
    if not isinstance(data, list):
        findings.error(at, "invalid-type", f"{dotted(at)} is not a list.", _FORM)
        return []
    family = sorted({each.plan.name for each in subject.manifests.values()})
    seeds, trial = [], Memories()
    for index, entry in enumerate(data):
        place = (*at, index)
        actions = [key for key in entry if key != "workflow"] if isinstance(entry, dict) else []
        if len(actions) != 1 or actions[0] not in _WRITES:
            cause = f"{dotted(place)} must have one of {listed(_WRITES)}."
            findings.error(place, "invalid-value", cause, _FORM)
        elif (workflow := entry.get("workflow", subject.plan.name)) not in family:
            cause = f"{subject.plan.name} calls no workflow {quoted(workflow)}."
            mend = f"Write {listed(family, 'or')}."
            findings.error((*place, "workflow"), "unknown-workflow", cause, mend)
        else:
            seeds.append(seed := Seed(workflow, actions[0], entry[actions[0]]))
            if fault := _fault(seed, subject.home, trial):
                mend = f"Write what a {seed.action} step would have under `with`."
                findings.error((*place, seed.action), "invalid-value", f"{fault}.", mend)
    return seeds


def _fault(seed: Seed, home: Home, trial: Memories) -> str | None:
    package = find_action(home, seed.action)
    assert package
    if misfit := Schema(package.manifest.input).misfit(seed.fields, seed.action):
        return misfit.detail.rstrip(".")
    try:
        encode(seed.fields)
        seed.sow(trial)
    except (CapabilityError, NotJson) as error:
        return f"{seed.action}: {error}"
    return None
