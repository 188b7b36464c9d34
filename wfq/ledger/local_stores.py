"""Where runs with no fleet keep their keys and their records."""

import threading
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, runtime_checkable


class Store(Protocol):
    """What a host keeps for `Runner`. Its methods are called from several threads."""

    def claim(self, run: Mapping[str, Any]) -> str | None:
        """Atomically take the run's `occurrence_key` within its `workflow`.

        Gives None if the key was free, and else the `run_id` that took it first.
        """

    def record(self, run: Mapping[str, Any]) -> None:
        """Keep the ledger line of a run that has ended."""


@runtime_checkable
class ParkingStore(Store, Protocol):
    """A store that also keeps the runs of workflows that have a human or wait step.

    A record has `run_id`, `revision` and `state`, which are text, `live`, which is true or false,
    and `wake_at`, in milliseconds since the epoch or None.
    """

    def load_parked(self, run_id: str) -> Mapping[str, Any] | None:
        """The run's record, if there is one."""

    def swap_parked(
        self, run_id: str, revision: str | None, record: Mapping[str, Any] | None
    ) -> bool:
        """Atomically replace the run's record, if it has this revision, and say whether it had.

        A revision of None stands for no record, and so does a record of None.
        """

    def due_parked(self, now: int) -> Iterable[str]:
        """The ids of the records whose `wake_at` is `now` or earlier."""

    def list_parked(self) -> Iterable[Mapping[str, Any]]:
        """The records that are `live`."""


class MemoryStore:
    """Remembers for as long as the process lives. `records` has the lines, oldest first."""

    def __init__(self) -> None:
        self.records: list[Mapping[str, Any]] = []
        self._keys: dict[tuple[str, str], str] = {}
        self._parked: dict[str, Mapping[str, Any]] = {}
        self._lock = threading.Lock()

    def claim(self, run: Mapping[str, Any]) -> str | None:
        with self._lock:
            first = self._keys.setdefault((run["workflow"], run["occurrence_key"]), run["run_id"])
        return None if first == run["run_id"] else first

    def record(self, run: Mapping[str, Any]) -> None:
        self.records.append(run)

    def load_parked(self, run_id: str) -> Mapping[str, Any] | None:
        return self._parked.get(run_id)

    def swap_parked(
        self, run_id: str, revision: str | None, record: Mapping[str, Any] | None
    ) -> bool:
        with self._lock:
            if self._parked.get(run_id, {}).get("revision") != revision:
                return False
            if record is None:
                self._parked.pop(run_id, None)
            else:
                self._parked[run_id] = record
            return True

    def due_parked(self, now: int) -> list[str]:
        with self._lock:
            times = [(name, each["wake_at"]) for name, each in self._parked.items()]
        return [name for name, at in times if at is not None and at <= now]

    def list_parked(self) -> list[Mapping[str, Any]]:
        with self._lock:
            return [each for each in self._parked.values() if each["live"]]
