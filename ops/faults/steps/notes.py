"""What the plain and the async action share. It is copied beside each."""

import json
import os
import time
from typing import Any

from wfq import ActionError, RetryAfter

GRANDCHILDREN = ["sh", "-c", "sleep 3600 & wait"]


def begin(input: Any, ctx: Any) -> None:
    _note("start", input, ctx)
    if input["does"] == "broken" or (input["does"] == "flaky" and ctx.attempt == 1):
        raise ValueError(f"{input} {ctx.secrets['CHAOS_SECRET']}")
    if input["does"] == "deferring" and ctx.attempt == 1:
        raise RetryAfter(0.05, str(input))
    if input["does"] == "refused":
        raise ActionError("refused", str(input))


def finish(input: Any, ctx: Any) -> str:
    _note("effect", input, ctx)
    return f"planted-value:{ctx.run_id}:{_instance(input, ctx)}:{ctx.attempt}"


def _instance(input: Any, ctx: Any) -> str:
    """Its name by what it was given, so that the ledger's name for it is put to the test."""
    step, dot, undo = ctx.step.partition(".")
    iteration = f"@{input['iteration']}" if "iteration" in input else ""
    item = f".{input['index']}" if "index" in input else ""
    return f"{step}{iteration}{item}{dot}{undo}"


def _note(kind: str, input: Any, ctx: Any) -> None:
    record = {
        "is": kind,
        "run": ctx.run_id,
        "step": _instance(input, ctx),
        "attempt": ctx.attempt,
        "worker": ctx.worker,
        "key": ctx.idempotency_key,
        "pid": os.getpid(),
        "at": time.clock_gettime(time.CLOCK_REALTIME),  # which no fault shifts
        "input": input if kind == "start" else None,
    }
    descriptor = os.open(os.environ["CHAOS_JOURNAL"], os.O_WRONLY | os.O_APPEND)
    os.write(descriptor, f"\n{json.dumps(record)}\n".encode())
    os.close(descriptor)
