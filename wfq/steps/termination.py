"""Ending process groups, and the descendants that left them.

Descendants are found before the first signal, since a parent's death cuts the link to its
children, and again before the last, since they may have started more. A process is remembered
with its start time, so a recycled pid is never signalled.
"""

import os
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

import psutil

GRACE = 2.0  # seconds from SIGTERM to SIGKILL
_REAPING = 1.0  # SIGKILL is not instant, and a process in a stuck system call outlasts it
_FIRST_PAUSE = 0.005


def terminate(groups: Collection[int], pids: Iterable[int] = (), grace: float = GRACE) -> None:
    """End these groups, these processes and all their descendants. Returns once they are gone."""
    doomed: set[psutil.Process] = set()
    for pid in pids:
        with suppress(psutil.Error):
            doomed.add(psutil.Process(pid))
    if not (groups or doomed):
        return
    if grace:
        doomed = _family(groups, doomed)
        _signal(groups, doomed, signal.SIGTERM)
        _signal(groups, doomed, signal.SIGCONT)  # A stopped process cannot act on SIGTERM.
        doomed = _survivors(doomed, grace)
    doomed = _family(groups, doomed)
    _signal(groups, doomed, signal.SIGKILL)
    _survivors(doomed, _REAPING)


def signal_group(pgid: int, number: int) -> None:
    # macOS answers EPERM for a group that holds only zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pgid, number)


def has_exited(pid: int) -> bool:
    """Whether the kernel knows the process to be over, reaped or not."""
    try:
        return not _is_alive(psutil.Process(pid))
    except psutil.Error:
        return True


class _Census:
    """Who descends from whom, and who is in which group, across the machine."""

    def __init__(self) -> None:
        self.begun = time.monotonic()
        self.children: defaultdict[int, list[psutil.Process]] = defaultdict(list)
        self.members: defaultdict[int, list[psutil.Process]] = defaultdict(list)
        for pid in filter(None, psutil.pids()):
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                self.children[process.ppid()].append(process)
                # A shell with job control moves its jobs to other groups of the same session.
                for leader in {os.getpgid(pid), os.getsid(pid)}:
                    self.members[leader].append(process)


_counting = threading.Lock()
_latest: _Census | None = None


def _census() -> _Census:
    """One begun after this call. Threads share it, or stopping N steps would cost N squared."""
    global _latest
    asked = time.monotonic()
    with _counting:
        if _latest is None or _latest.begun <= asked:
            _latest = _Census()
        return _latest


def _family(groups: Collection[int], known: set[psutil.Process]) -> set[psutil.Process]:
    census = _census()
    found = set(filter(_is_alive, known)).union(*(census.members.get(pgid, ()) for pgid in groups))
    pending = list(found)
    while pending:
        children = set(census.children.get(pending.pop().pid, ())) - found
        found |= children
        pending += children
    # The watcher descends from its owner, which may itself be in a watched group.
    return {process for process in found if process.pid != os.getpid()}


def _signal(groups: Collection[int], processes: set[psutil.Process], number: int) -> None:
    for pgid in groups:
        signal_group(pgid, number)
    for process in processes:
        with suppress(psutil.Error, OSError):
            # Many programs take a second SIGTERM as an order to skip their clean-up.
            if os.getpgid(process.pid) not in groups:
                process.send_signal(number)


def _survivors(processes: set[psutil.Process], patience: float) -> set[psutil.Process]:
    """Polls, ever more slowly, since no portable call waits for another's child."""
    begun = time.monotonic()
    while processes := set(filter(_is_alive, processes)):
        waited = time.monotonic() - begun
        if waited >= patience:
            break
        time.sleep(min(max(waited, _FIRST_PAUSE), patience - waited))
    return processes


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
