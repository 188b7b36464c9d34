"""A process that runs plain actions, one at a time, on its main thread."""

import os
import sys
from functools import cache
from pathlib import Path
from types import CoroutineType
from typing import TYPE_CHECKING

from wfq.model.values import read
from wfq.steps.hooks import hooks_around
from wfq.steps.host.calls import context_of, load, raised, returned
from wfq.steps.host.channel import Channel
from wfq.steps.messages import Reply, Request

if TYPE_CHECKING:
    import asyncio

_CO_COROUTINE = 0x80  # `inspect` has it too, and is slow to import


def serve(channel: Channel) -> None:
    folder = str(Path.cwd())
    stdout, stderr = sys.stdout, sys.stderr
    while (messages := channel.receive()) is not None:
        for request in messages:
            if isinstance(request, Request):
                channel.mark_started(request.number)
                channel.send(_call(request))
                # The next action may be another workflow's, and should find these as they were.
                sys.stdout, sys.stderr = stdout, stderr
                try:
                    os.chdir(folder)
                except OSError:
                    continue


def _call(request: Request) -> Reply:
    execute = load(request)
    if isinstance(execute, Reply):
        return execute
    if (code := getattr(execute, "__code__", None)) and code.co_flags & _CO_COROUTINE:
        return Reply("is_async", request.number)
    ctx = context_of(request)
    try:
        with hooks_around(ctx):
            output = execute(read(request.input), ctx)
            if isinstance(output, CoroutineType):  # A plain function wraps an async one.
                output = _runner().run(output)
            return returned(request, output)
    except BaseException as error:
        return raised(request, error)


@cache
def _runner() -> "asyncio.Runner":
    import asyncio

    return asyncio.Runner()
