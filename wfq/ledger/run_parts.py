"""A stored run, a part at a time, since one with a wide fan-out is too large to read for a look."""

import json
from collections.abc import Callable, Sequence
from typing import TypeVar

from wfq.ledger import records
from wfq.ledger.store import Store
from wfq.model.history import Entry
from wfq.model.runs import RunState, StepState
from wfq.model.stored_runs import LateReport
from wfq.model.values import read

Part = TypeVar("Part")


class _OnDemand(dict[str, Part]):
    """`get` reads what it does not have yet."""

    def __init__(self, store: Store, key: str, kind: str, decode: Callable[[bytes], Part]) -> None:
        self._store, self._key, self._kind, self._decode = store, key, kind, decode

    def get(self, name: str, default: Part | None = None) -> Part | None:  # type: ignore[override]
        if name not in self and (data := self._store.call("HGET", self._key, self._kind + name)):
            self[name] = self._decode(data)
        return super().get(name, default)


def opened(store: Store, run_id: str) -> RunState | None:
    """Its steps can be asked for by name, but not listed. None once its values are gone."""
    key = store.key("run", run_id)
    origin, given, progress = store.call("HMGET", key, "origin", "input", "progress")
    if origin is None:
        return None
    return RunState(
        *(run_id, records.decode_origin(origin), read(given), records.decode_progress(progress)),
        steps=_OnDemand(store, key, records.STEP, records.decode_step),
        undone=_OnDemand(store, key, records.UNDONE, int),
    )


def steps(store: Store, run_id: str, instances: Sequence[str]) -> dict[str, StepState]:
    """Those of them that an event has touched."""
    fields = [records.STEP + name for name in instances]
    found = store.call("HMGET", store.key("run", run_id), *fields) if fields else []
    pairs = zip(instances, found, strict=True)
    return {name: records.decode_step(data) for name, data in pairs if data}


def late_report(store: Store, run_id: str, instance: str) -> LateReport | None:
    fields = (f"late:{instance}", f"late-output:{instance}")
    found = dict(zip(fields, store.call("HMGET", store.key("run", run_id), *fields), strict=True))
    return records.decode_late_reports(found)[instance] if found[fields[0]] else None


def history(store: Store, run_id: str, longest: int) -> list[Entry]:
    """Empty if it has more entries than that."""
    key = store.key("history", run_id)
    if store.call("LLEN", key) > longest:
        return []
    return list(map(json.loads, store.call("LRANGE", key, 0, -1)))
