"""The executors of a worker with trusted keys.

A claim's step and input come from Redis, unsigned. The coordinator and the claim check them, but
whoever can write to Redis can go round both, so they are held to the signed definition here too.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from wfq.ledger.members import Member
from wfq.model.instances import Instance
from wfq.model.outcome import Outcome
from wfq.model.plan import MAX_ITEMS
from wfq.model.references import MissingPath, follow, reference_in
from wfq.model.values import Json, dump, equal
from wfq.steps.executors import Executors
from wfq.steps.job import Cancel, Job
from wfq.steps.tail import Listener

_ANY = {"$ref": "input"}


class Wary(Executors):
    def __init__(self, worker: Member, imports: Sequence[str] = ()) -> None:
        super().__init__(imports)
        self._worker = worker

    def run(self, job: Job, cancel: Cancel, listener: Listener | None = None) -> Outcome:
        if cause := self._objection(job):
            return Outcome("failed", error=f"worker {job.worker} refused the step: {cause}")
        return super().run(job, cancel, listener)

    def _objection(self, job: Job) -> str | None:
        if not self._worker.takes(job.step.queue):
            return "its signed definition places it on other workers"
        try:
            value = json.loads(job.input)
            # A program could read other text, such as a key that is given twice, in another way.
            is_plain = dump(value) == job.input
        except (ValueError, RecursionError):
            is_plain = False
        if not is_plain:
            return "its input is not JSON as a coordinator writes it"
        if (signed := _Signed.of(job)) is None:
            return "its signed definition has no such item"
        if not signed.could_give(job.step.mapping, value):
            return "its input is not what its signed `with` gives"
        if job.step.input.misfit(value, "input"):
            return "its input does not fit its signed schema"
        return None


@dataclass(frozen=True)
class _Signed:
    """What the definition fixes for one instance. Other references may give anything."""

    own: Instance
    item: Json  # the mapping that gives it

    @staticmethod
    def of(job: Job) -> "_Signed | None":
        try:
            own = Instance.parse(job.instance)
        except ValueError:
            return None
        if job.fan_out is None or own.item is None:
            return _Signed(own, _ANY) if job.fan_out is None and own.item is None else None
        if not isinstance(items := job.fan_out.items, list):
            return _Signed(own, _ANY) if 0 <= own.item < MAX_ITEMS else None
        return _Signed(own, items[own.item]) if 0 <= own.item < len(items) else None

    def could_give(self, mapping: Json, value: Json) -> bool:
        if isinstance(reference_in(mapping), str):
            return self._could_resolve(mapping, value)
        if isinstance(mapping, dict) and isinstance(value, dict):
            same_keys = mapping.keys() == value.keys()
            return same_keys and all(self.could_give(mapping[key], value[key]) for key in mapping)
        if isinstance(mapping, list) and isinstance(value, list):
            return len(mapping) == len(value) and all(map(self.could_give, mapping, value))
        return equal(mapping, value)

    def _could_resolve(self, holder: Json, value: Json) -> bool:
        match holder["$ref"].split("."):
            case ["index"]:
                return equal(self.own.item, value)
            case ["loop", "iteration"]:
                return equal(self.own.iteration, value)
            case ["steps", _, "status"]:
                return value in ("succeeded", "failed", "skipped")
            case ["item", *keys]:
                try:
                    part = reduce(_member, keys, self.item)
                except MissingPath:
                    return "default" in holder and self.could_give(holder["default"], value)
                return self.could_give(part, value)
        return True


def _member(mapping: Json, key: str) -> Json:
    return _ANY if isinstance(reference_in(mapping), str) else follow(mapping, [key], 0)
