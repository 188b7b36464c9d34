"""The process that runs async actions, each as a task on one event loop.

A context variable says which attempt the running code belongs to. Tasks and `asyncio.to_thread`
inherit it, so what they print and the subprocesses that they start are put down to that attempt.
"""

import asyncio
import functools
import inspect
import io
import os
import subprocess
import sys
import time
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from wfq.model.values import read
from wfq.steps.hooks import hooks_around
from wfq.steps.host.calls import context_of, load, raised, returned
from wfq.steps.host.channel import Channel
from wfq.steps.messages import Reply, Request

_WATCHER_PATIENCE = 3.0  # seconds


@dataclass
class _Attempt:
    number: int
    withdrawn: bool = False
    subprocesses: list[subprocess.Popen[Any]] = field(default_factory=list)


_current: ContextVar[_Attempt] = ContextVar("attempt")


class _Printing(io.RawIOBase):
    def __init__(self, channel: Channel, fd: int) -> None:
        self._channel = channel
        self._fd = fd
        self.name = "<stdout>" if fd == 1 else "<stderr>"

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._fd

    def write(self, data: Any) -> int:
        attempt = _current.get(None)
        if attempt is None or not self._channel.is_open:
            return os.write(self._fd, data)
        self._channel.send(Reply("printed", attempt.number, bytes(data)))
        return len(data)


def route_printing(channel: Channel) -> None:
    """Call this before user code runs, since a log handler keeps the stream that it first saw."""
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(_Printing(channel, fd), "utf-8", "backslashreplace", write_through=True)
        for fd in (1, 2)
    )


def serve(channel: Channel) -> None:
    _note_subprocesses()
    _Server(channel).run()


class _Server:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._loop = asyncio.new_event_loop()
        self._running: dict[int, tuple[_Attempt, asyncio.Task[Reply]]] = {}
        self._hung_up = False

    def run(self) -> None:
        asyncio.set_event_loop(self._loop)
        self._loop.add_reader(self._channel.fd, self._receive)
        while not self._hung_up:
            # asyncio lets these out of the loop from any task. Whoever awaits it gets them too.
            with suppress(SystemExit, KeyboardInterrupt):
                self._loop.run_forever()
        if self._running:
            # The worker died. Its watcher finds our descendants through us, and then ends us.
            time.sleep(_WATCHER_PATIENCE)

    def _receive(self) -> None:
        messages = self._channel.receive()
        if messages is None:
            self._hung_up = True
            self._loop.stop()
        for message in messages or ():
            if isinstance(message, Request):
                attempt = _Attempt(message.number)
                task = self._loop.create_task(self._call(attempt, message))
                task.add_done_callback(functools.partial(self._answer, attempt))
                self._running[attempt.number] = attempt, task
            elif running := self._running.get(message.number):
                attempt, task = running
                attempt.withdrawn = task.cancel()

    async def _call(self, attempt: _Attempt, request: Request) -> Reply:
        _current.set(attempt)
        self._channel.send(Reply("started", request.number))
        execute = load(request)
        if isinstance(execute, Reply):
            return execute
        ctx = context_of(request)
        try:
            with hooks_around(ctx):
                output = execute(read(request.input), ctx)
                return returned(request, await output if inspect.isawaitable(output) else output)
        except BaseException as error:
            return raised(request, error)

    def _answer(self, attempt: _Attempt, task: asyncio.Task[Reply]) -> None:
        del self._running[attempt.number]
        if task.cancelled():
            reply = Reply("raised", attempt.number, error="other code cancelled the action's task")
        else:
            reply = task.result()
        if attempt.withdrawn:
            pids = tuple(each.pid for each in attempt.subprocesses if each.returncode is None)
            detail = reply.detail if reply.kind == "raised" else ""
            reply = Reply("withdrawn", attempt.number, detail=detail, pids=pids)
        self._channel.send(reply)


def _note_subprocesses() -> None:
    """Cancelling a task leaves its subprocesses running, and no audit hook gives a pid."""
    start = subprocess.Popen.__init__

    @functools.wraps(start)
    def start_and_note(popen: subprocess.Popen[Any], *args: Any, **kwargs: Any) -> None:
        start(popen, *args, **kwargs)
        if attempt := _current.get(None):
            running = [each for each in attempt.subprocesses if each.returncode is None]
            attempt.subprocesses = [*running, popen]

    subprocess.Popen.__init__ = start_and_note  # type: ignore[assignment]
