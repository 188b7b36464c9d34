"""One event loop for every call in flight, so that waiting on a model costs no process."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from wfq.steps.job import CLOSED, Cancel, Job, await_done
from wfq.steps.models.conversation import Unanswered

T = TypeVar("T")


class Loop:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._lock = threading.Lock()
        self._pending: set[Future[Any]] = set()
        self._closed = False
        self._stopping = asyncio.Event()
        self.farewells: list[Callable[[], Awaitable[object]]] = []  # awaited as it closes
        threading.Thread(target=self._serve, name="wfq-models", daemon=True).start()

    def wait(self, job: Job, cancel: Cancel, call: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Raises Unanswered, and hangs up, as soon as the job must not go on."""
        with self._lock:
            if self._closed:
                raise Unanswered(CLOSED)
            future = asyncio.run_coroutine_threadsafe(call(), self._loop)
            self._pending.add(future)
        try:
            if ended := await_done(future, job, cancel):
                raise Unanswered(ended)
            if future.cancelled():
                raise Unanswered(CLOSED)
            return future.result()
        finally:
            with self._lock:
                future.cancel()
                self._pending.discard(future)

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                self._closed = True
                for future in self._pending:
                    future.cancel()
                self._loop.call_soon_threadsafe(self._stopping.set)

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._until_closed())

    async def _until_closed(self) -> None:
        await self._stopping.wait()
        await asyncio.gather(*(each() for each in self.farewells), return_exceptions=True)


async def of_host(client: Callable[[Any], Any], argument: object) -> Any:
    """Call a host's client, plain or async. Its thread is a daemon, so a hang bars no exit."""
    result: Future[Any] = Future()

    def call() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(client(argument))
            except Exception as error:
                result.set_exception(error)

    threading.Thread(target=call, name="wfq-host-client", daemon=True).start()
    answer = await asyncio.wrap_future(result)
    return await answer if inspect.isawaitable(answer) else answer
