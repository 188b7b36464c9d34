"""`max_concurrent_runs` with no fleet: within one process, or across those that share a folder."""

import contextlib
import fcntl
import hashlib
import os
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Protocol, TypeAlias

from wfq.model.errors import WfqError
from wfq.model.plan import Plan

Signal: TypeAlias = Callable[[], None]

_POLL_SECONDS = 0.05


class Slots(Protocol):
    def join(self, plan: Plan, key: str, admit: Signal) -> Signal:
        """Call `admit` once the run has a slot. What is returned gives up the slot, or the wait.

        `key` is the run's slot key, which is empty where the workflow has no `concurrency_key`.
        """


class MemorySlots:
    """A freed slot goes to the run that has waited longest."""

    def __init__(self, keyed_runs: int) -> None:
        self._keyed_runs = keyed_runs
        self._lines: defaultdict[tuple[str, str], list[Signal]] = defaultdict(list)
        self._lock = threading.RLock()

    def join(self, plan: Plan, key: str, admit: Signal) -> Signal:
        """Once a run has a slot of its key, it waits for one of those that all the keys share."""
        leaving: list[Signal] = []

        def join_all_keys() -> None:
            leaving.append(self._join((plan.name, "all"), self._keyed_runs, admit))

        def leave() -> None:
            with self._lock:
                for each in (*leaving, leave_own):
                    each()

        then = join_all_keys if key else admit
        leave_own = self._join((plan.name, key), plan.max_concurrent_runs, then)
        return leave

    def _join(self, name: tuple[str, str], limit: int, admit: Signal) -> Signal:
        with self._lock:
            line = self._lines[name]
            line.append(admit)
            if len(line) <= limit:
                admit()

        def leave() -> None:
            place = line.index(admit)
            del line[place]
            if place < limit <= len(line):
                line[limit - 1]()
            if not line:
                del self._lines[name]

        return leave


class FileSlots:
    """A slot is a locked file, so a process that is killed frees its own."""

    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise WfqError(f"Cannot create {folder}: {error.strerror}.") from None
        self._folder = folder

    def join(self, plan: Plan, key: str, admit: Signal) -> Signal:
        left = threading.Event()

        def hold(slot: BinaryIO | None) -> None:
            while slot is None:
                if left.wait(_POLL_SECONDS):
                    return
                if slot := self._free_slot(plan, key):
                    admit()
            with slot:
                left.wait()
                Path(slot.name).unlink(missing_ok=True)  # or every key ever used would leave one

        if first := self._free_slot(plan, key):
            admit()
        holder = threading.Thread(target=hold, args=(first,), daemon=True)
        holder.start()

        def leave() -> None:
            left.set()
            holder.join()

        return leave

    def _free_slot(self, plan: Plan, key: str) -> BinaryIO | None:
        stem = hashlib.sha256((plan.name + key).encode()).hexdigest()
        for number in range(plan.max_concurrent_runs):
            if slot := _lock(self._folder / f"{stem}.{number}"):
                return slot
        return None


def _lock(path: Path) -> BinaryIO | None:
    slot = path.open("ab")
    with contextlib.suppress(BlockingIOError):
        fcntl.flock(slot, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.fstat(slot.fileno()).st_nlink:  # Its last holder may have just removed it.
            return slot
    slot.close()
    return None
