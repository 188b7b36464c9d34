"""A driver's running attempts. Each has a thread of its own, and ends in exactly one event."""

import queue
import threading
from collections.abc import Callable, Set
from dataclasses import replace

from wfq.local.loose_ends import ending_of
from wfq.local.work import Perform, Work, worker_name
from wfq.model.events import AttemptEnded, Fate
from wfq.model.outcome import Outcome
from wfq.model.runs import AttemptId
from wfq.steps.job import Cancel


class AttemptThreads:
    """Any thread may call `wake`. The rest is for the driver's."""

    def __init__(self, now: Callable[[], int]) -> None:
        self.running: dict[str, Cancel] = {}
        self.ended: list[AttemptEnded] = []  # These count as running until they are forgotten.
        self._now = now
        self._inbox: queue.SimpleQueue[AttemptEnded | None] = queue.SimpleQueue()

    def wake(self) -> None:
        self._inbox.put(None)

    @property
    def has_news(self) -> bool:
        return not self._inbox.empty()

    def start(self, perform: Perform, work: Work) -> None:
        args = perform, work, (cancel := Cancel()), self._now()
        threading.Thread(target=self._attempt, args=args, daemon=True).start()
        self.running[str(work.dispatch.attempt)] = cancel

    def forget_ended(self) -> None:
        while self.ended:
            event = self.ended.pop()
            del self.running[str(AttemptId(event.run, event.instance, event.number))]

    def cut_all_but(self, wanted: Set[str]) -> None:
        for name in self.running.keys() - wanted:
            self.running[name].set()

    def end_all(self) -> None:
        self.cut_all_but(set())
        while len(self.ended) < len(self.running):
            self.wait(1)

    def wait(self, seconds: float) -> None:
        """Until one ends, or `wake` is called."""
        try:
            while True:
                if event := self._inbox.get(timeout=seconds):
                    self.ended.append(event)
                seconds = 0
        except queue.Empty:
            return

    def _attempt(self, perform: Perform, work: Work, cancel: Cancel, began: int) -> None:
        try:
            outcome = perform(work, cancel)
        except BaseException as error:  # Or the driver would wait for it for ever.
            outcome = Outcome("failed", error=f"wfq could not run it: {type(error).__name__}")
        dropped: Fate = "cut" if cancel.is_set() else "lost"
        ended = ending_of(work.dispatch.attempt, outcome, began, self._now(), dropped)
        self._inbox.put(replace(ended, worker=worker_name()))
