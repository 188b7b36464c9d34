"""A host's own functions as action steps.

They run in the host's process, to share its connections, and so cannot be killed. One that is cut
off is cancelled if it is async, and else left to finish on its thread with its output unread.
"""

import asyncio
import inspect
import json
import os
import threading
import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path

from wfq.model.outcome import Outcome
from wfq.model.values import Json, NotJson, encode
from wfq.steps.context import Context
from wfq.steps.hooks import hooks_around
from wfq.steps.job import Cancel, Job, interruption
from wfq.steps.outputs import not_json
from wfq.steps.tail import Tail


@dataclass(frozen=True)
class Action:
    """`function(input, ctx)`, plain or async, with what an `action.json` would say of it."""

    function: Callable[[Json, Context], object]
    _: KW_ONLY
    input: Json = True
    output: Json = True
    side_effects: Sequence[str] | None = None
    idempotent: bool = False


def manifest_of(action: Action) -> dict[str, Json]:
    fields = {"input": action.input, "output": action.output, "idempotent": action.idempotent}
    if (effects := action.side_effects) is not None:
        fields["side_effects"] = [effects] if isinstance(effects, str) else list(effects)
    return fields


class HostFunctions:
    def __init__(
        self, actions: Mapping[str, Action], loop: asyncio.AbstractEventLoop | None
    ) -> None:
        self._actions = actions
        self._loop = loop
        self._own_loop: threading.Thread | None = None
        self._lock = threading.Lock()

    def run(self, name: str, job: Job, cancel: Cancel) -> Outcome:
        if cut_short := interruption(job, cancel):
            return cut_short
        outcome: Future[Outcome] = Future()
        woken, given_up = threading.Event(), Cancel()

        def call() -> None:
            outcome.set_result(self._call(name, job, given_up))
            woken.set()

        threading.Thread(target=call, daemon=True).start()
        with cancel.waking(woken.set):
            while not outcome.done():
                if cut_short := interruption(job, cancel):
                    given_up.set()
                    return cut_short
                woken.wait(job.seconds_to_wait())
        return outcome.result()

    def close(self) -> None:
        if self._own_loop and self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._own_loop.join()

    def _call(self, name: str, job: Job, given_up: Cancel) -> Outcome:
        secrets = {each: os.environ[each] for each in job.secrets if each in os.environ}
        tail, ctx = Tail(secrets.values()), _context(job, secrets)
        try:
            with hooks_around(ctx):
                output = self._actions[name].function(json.loads(job.input), ctx)
                if inspect.isawaitable(output):
                    output = self._await(output, given_up)
        except BaseException as error:
            tail.note(traceback.format_exc())
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}:{frame.lineno}"
            outcome = Outcome("failed", error=f"{name} raised {type(error).__name__} at {place}")
        else:
            try:
                outcome = Outcome("succeeded", encode(output))
            except NotJson as error:
                outcome = not_json(job, str(error), error.place, tail)
        return replace(outcome, stderr=tail.text())

    def _await(self, pending: Awaitable[object], given_up: Cancel) -> object:
        async def settle() -> tuple[object, BaseException | None]:
            try:
                return await pending, None
            except (SystemExit, KeyboardInterrupt) as error:  # These would end the loop.
                return None, error

        future = asyncio.run_coroutine_threadsafe(settle(), self._event_loop())

        def abandon() -> None:
            future.cancel()

        with given_up.waking(abandon):
            if given_up.is_set():
                abandon()
            output, error = future.result()
        if error:
            raise error
        return output

    def _event_loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._own_loop = threading.Thread(target=_serve, args=(self._loop,), daemon=True)
                self._own_loop.start()
            return self._loop


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:  # It cancels what is left.
        runner.get_loop().run_forever()


def _context(job: Job, secrets: Mapping[str, str]) -> Context:
    return Context(
        run_id=job.run_id,
        workflow=job.workflow,
        step=job.step.id,
        attempt=job.attempt,
        worker=job.worker,
        occurrence_key=job.occurrence_key,
        idempotency_key=job.idempotency_key,
        workdir=job.workdir,
        secrets=secrets,
    )
