"""An attempt at a `store` or `sync` step."""

import json
from collections.abc import Callable

from wfq.model.errors import AccessDenied, FleetUnavailable, NewerFormat
from wfq.model.outcome import Outcome
from wfq.model.values import MAX_BYTES, dump
from wfq.steps.action_errors import CapabilityError
from wfq.steps.job import Cancel, Job, interruption
from wfq.steps.memory import store, sync
from wfq.steps.memory.changes import Fields, Memory

OPERATIONS: dict[str, Callable[[Memory, Fields], Fields]] = {
    "store.get": store.get,
    "store.put": store.put,
    "store.cas": store.cas,
    "store.increment": store.increment,
    "sync.check": sync.check,
    "sync.record": sync.record,
    "sync.touch": sync.touch,
    "sync.forget": sync.forget,
    "sync.unseen": sync.unseen,
    "sync.watermark": sync.watermark,
}

_OUTAGE_PAUSE = 0.5  # seconds


def remember(name: str, job: Job, cancel: Cancel) -> Outcome:
    """The input fits the action's manifest. It waits out an outage, as its report would have to."""
    memory, fields = Memory(job.provisions.key_values, job.idempotency_key), json.loads(job.input)
    while not (interrupted := interruption(job, cancel)):
        try:
            output = dump(OPERATIONS[name](memory, fields))
        except (CapabilityError, AccessDenied, NewerFormat) as error:
            return Outcome("failed", error=f"{name}: {error}")
        except FleetUnavailable:
            cancel.wait(_OUTAGE_PAUSE)
        else:
            if len(output) > MAX_BYTES:
                return Outcome("failed", error=f"{name}: its output is over 16 MB. Ask for less")
            return Outcome("succeeded", output)
    return interrupted
