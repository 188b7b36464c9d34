"""Named limits with no fleet. They hold among the runs of one home in one process.

The order is a fleet's, which lua/shared/limit_lines.lua explains.
"""

import math
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

from wfq.model.limits import Limit

_UNLIMITED = Limit()


class Limiter:
    """Any thread may call it, and may repeat a call."""

    def __init__(self, limits: Mapping[str, Limit]) -> None:
        self._limits = limits
        self._line: dict[str, tuple[Iterable[str], Callable[[], None]]] = {}  # oldest first
        self._holders: dict[str, Iterable[str]] = {}
        self._taken: Counter[str] = Counter()
        self._opens: dict[str, float] = {}
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def ask(self, attempt: str, names: Iterable[str], wake: Callable[[], None]) -> bool:
        """Whether the attempt has its places. If not, `wake` is called once it does."""
        with self._lock:
            if attempt not in self._holders and attempt not in self._line:
                self._line[attempt] = names, wake
                self._serve()
            return attempt in self._holders

    def give_back(self, attempts: Iterable[str]) -> None:
        """Their places, or their turns."""
        with self._lock:
            for attempt in attempts:
                self._line.pop(attempt, None)
                self._taken.subtract(self._holders.pop(attempt, ()))
            self._serve()

    def _serve(self) -> None:
        now, soonest = time.monotonic(), math.inf
        kept: Counter[str] = Counter()
        promised: dict[str, float] = {}
        for attempt, (names, wake) in list(self._line.items()):
            limits = {name: self._limits.get(name, _UNLIMITED) for name in names}
            starts = max(self._opens.get(name, -math.inf) for name in names)
            if starts > now:
                soonest = min(soonest, starts)
            elif all(
                self._taken[name] + kept[name] < (limit.concurrency or math.inf)
                and not (limit.rate and now + limit.gap > promised.get(name, math.inf))
                for name, limit in limits.items()
            ):
                self._holders[attempt] = self._line.pop(attempt)[0]
                self._taken.update(names)
                self._opens |= {name: now + limit.gap for name, limit in limits.items()}
                wake()
                continue
            else:
                kept.update(names)
            promised |= {name: min(starts, promised.get(name, math.inf)) for name in names}
        self._serve_in(soonest - now)

    def _serve_in(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        if seconds < math.inf:
            self._timer = threading.Timer(seconds, self.give_back, [()])
            self._timer.daemon = True
            self._timer.start()


def limiter_of(home: Path, limits: Mapping[str, Limit]) -> Limiter:
    return _shared(os.getpid(), home.resolve(), tuple(limits.items())) if limits else Limiter({})


@cache
def _shared(pid: int, home: Path, limits: tuple[tuple[str, Limit], ...]) -> Limiter:
    return Limiter(dict(limits))
