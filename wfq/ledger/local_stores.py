"""Where runs with no fleet keep their keys and their records."""

import threading
from collections.abc import Mapping
from typing import Any, Protocol


class Store(Protocol):
    """What a host keeps for `Runner`. Its methods are called from several threads."""

    def claim(self, run: Mapping[str, Any]) -> str | None:
        """Atomically take the run's `occurrence_key` within its `workflow`.

        Gives None if the key was free, and else the `run_id` that took it first.
        """

    def record(self, run: Mapping[str, Any]) -> None:
        """Keep the ledger line of a run that has ended."""


class MemoryStore:
    """Remembers for as long as the process lives. `records` has the lines, oldest first."""

    def __init__(self) -> None:
        self.records: list[Mapping[str, Any]] = []
        self._keys: dict[tuple[str, str], str] = {}
        self._lock = threading.Lock()

    def claim(self, run: Mapping[str, Any]) -> str | None:
        with self._lock:
            first = self._keys.setdefault((run["workflow"], run["occurrence_key"]), run["run_id"])
        return None if first == run["run_id"] else first

    def record(self, run: Mapping[str, Any]) -> None:
        self.records.append(run)
