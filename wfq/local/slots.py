"""`max_concurrent_runs` with no fleet: within one process, or across those that share a folder."""

import fcntl
import hashlib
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
    def join(self, plan: Plan, admit: Signal) -> Signal:
        """Call `admit` once the run has a slot. What is returned gives up the slot, or the wait."""


class MemorySlots:
    """A freed slot goes to the run that has waited longest."""

    def __init__(self) -> None:
        self._lines: defaultdict[str, list[Signal]] = defaultdict(list)
        self._lock = threading.Lock()

    def join(self, plan: Plan, admit: Signal) -> Signal:
        limit = plan.max_concurrent_runs
        with self._lock:
            line = self._lines[plan.name]
            line.append(admit)
            if len(line) <= limit:
                admit()

        def leave() -> None:
            with self._lock:
                place = line.index(admit)
                del line[place]
                if place < limit <= len(line):
                    line[limit - 1]()

        return leave


class FileSlots:
    """A slot is a locked file, so a process that is killed frees its own."""

    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise WfqError(f"Cannot create {folder}: {error.strerror}.") from None
        self._folder = folder

    def join(self, plan: Plan, admit: Signal) -> Signal:
        left = threading.Event()

        def hold(slot: BinaryIO | None) -> None:
            while slot is None:
                if left.wait(_POLL_SECONDS):
                    return
                if slot := self._free_slot(plan):
                    admit()
            with slot:
                left.wait()

        if first := self._free_slot(plan):
            admit()
        holder = threading.Thread(target=hold, args=(first,), daemon=True)
        holder.start()

        def leave() -> None:
            left.set()
            holder.join()

        return leave

    def _free_slot(self, plan: Plan) -> BinaryIO | None:
        stem = hashlib.sha256(plan.name.encode()).hexdigest()
        for number in range(plan.max_concurrent_runs):
            slot = (self._folder / f"{stem}.{number}").open("ab")
            try:
                fcntl.flock(slot, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                slot.close()
            else:
                return slot
        return None
