"""The worker's Celery pool: one thread for each slot.

A slot only waits on Redis and on the processes that run users' code, so a thread is enough, and
nothing is forked. Unlike Celery's own thread pool, this one wakes the event loop when a slot
comes free, which would otherwise sleep for up to a second, and runs Celery's bookkeeping on that
loop's thread, since its event buffer is not safe to share.
"""

import contextlib
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from celery.concurrency.base import BasePool


class SlotPool(BasePool):  # type: ignore[misc]
    body_can_be_buffer = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._slots = ThreadPoolExecutor(self.limit, thread_name_prefix="slot")
        self._staying: set[int] = set()
        self.stay: Callable[[], object] = lambda: None  # what a slot does once its task has ended
        self.end_stays: Callable[[], object] = lambda: None
        self._calls: deque[Callable[[], object]] = deque()
        self._wake_reader, self._wake_writer = os.pipe()
        os.set_blocking(self._wake_reader, False)
        os.set_blocking(self._wake_writer, False)

    @property
    def num_processes(self) -> int:
        """Celery takes a message while it has fewer tasks than this."""
        return int(self.limit) - len(self._staying)

    def call_on_loop(self, call: Callable[[], object]) -> None:
        """From any thread. While Redis is away, calls wait for the loop to start again."""
        self._calls.append(call)
        self.wake()

    def wake(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.write(self._wake_writer, b".")

    def register_with_event_loop(self, loop: Any) -> None:
        loop.add_reader(self._wake_reader, self._run_calls)
        self.wake()

    def on_apply(
        self,
        target: Callable[..., object],
        args: tuple[object, ...],
        kwargs: dict[str, object],
        callback: Callable[[object], None],
        accept_callback: Callable[[int, float], None],
        **_: object,
    ) -> None:
        accept_callback(os.getpid(), time.monotonic())

        def serve() -> None:
            result = target(*args, **kwargs)
            self._staying.add(thread := threading.get_ident())
            self.call_on_loop(partial(callback, result))
            try:
                self.stay()
            finally:
                self._staying.remove(thread)
                self.wake()

        self._slots.submit(serve)

    def on_stop(self) -> None:
        self.end_stays()
        self._slots.shutdown()

    def _run_calls(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.read(self._wake_reader, 4096)
        while self._calls:
            self._calls.popleft()()
