"""Which of a family's ready attempts the limits let start."""

from collections.abc import Callable, Container

from wfq.local.family import Family
from wfq.local.limiter import Limiter

MOST_THREADS = 128  # Each running attempt has one, and fan-outs in children multiply.


class Gate:
    """One driver's. Only its first attempt for a set of limits is in line, so runs take turns."""

    def __init__(self, limiter: Limiter, wake: Callable[[], None]) -> None:
        self._limiter = limiter
        self._wake = wake
        self._asked: set[str] = set()

    def start_ready(self, family: Family, now: int) -> None:
        refused = set()
        most = max(MOST_THREADS, family.plan_of(family.root).concurrency)
        room = most - len(family.at_stage("running"))
        for attempt in family.at_stage("ready"):
            if room <= 0:
                return
            step = family.step_of(attempt)
            names = tuple(sorted(set(step.limits)))
            if names and (names in refused or not self._ask(str(attempt.id), names)):
                refused.add(names)
                attempt.awaited_limits = ",".join(names)
                attempt.expires_at = step.max_wait_ms and attempt.since + step.max_wait_ms
            else:
                room -= 1
                attempt.stage, attempt.since = "running", now
                attempt.awaited_limits, attempt.expires_at = "", None

    def give_back_all_but(self, attempts: Container[str]) -> None:
        if ended := {attempt for attempt in self._asked if attempt not in attempts}:
            self._asked -= ended
            self._limiter.give_back(ended)

    def _ask(self, attempt: str, names: tuple[str, ...]) -> bool:
        self._asked.add(attempt)
        return self._limiter.ask(attempt, names, self._wake)
