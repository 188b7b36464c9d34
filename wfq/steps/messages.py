"""What a worker and its action processes say to each other.

A process says `ready` once its imports are done, or `unfit` and exits. For each request it says
`started` before any of the action's code runs, and then gives exactly one final reply. So a
request whose process died without saying `started` has had no effect, and can be sent again.
A plain process says it without waking the worker: it seeks to the request's number in an open file
that the two share, its *bookmark*.

Both ends are the same interpreter, so a message is a marshalled tuple behind its length.
"""

import marshal
import struct
from typing import Any, Literal, NamedTuple

_LENGTH = struct.Struct("!I")


class Request(NamedTuple):
    number: int
    name: str
    root: str
    folder: str
    input: bytes
    run_id: str
    workflow: str
    step: str
    attempt: int
    worker: str
    occurrence_key: str
    idempotency_key: str
    workdir: str
    secrets: dict[str, str]
    errors: dict[str, tuple[bool, str, bool]]  # as `Action.declared_errors` gives them
    requires: tuple[str, ...]
    socket: str  # where the worker serves this attempt's capabilities, if any need it
    item: int | None = None  # its index; a tuple has a method of that name
    iteration: int | None = None


class Withdrawal(NamedTuple):
    """Cancels the task of an async action."""

    number: int


class Reply(NamedTuple):
    kind: Literal[
        "ready",
        "unfit",  # error, detail
        "started",
        "printed",  # data
        "returned",  # data; this kind and those below it are final
        "raised",  # error, detail, permanent
        "deferred",  # error, detail, wait_ms
        "dropped",  # error, detail; its effect may have been had
        "not_json",  # error is the cause, and detail the place
        "is_async",  # the action belongs in the shared process, and was not called
        "withdrawn",  # detail, pids
    ]
    number: int = 0
    data: bytes = b""
    error: str = ""  # quotes no value
    detail: str = ""
    pids: tuple[int, ...] = ()  # subprocesses that the attempt left running
    permanent: bool = False
    wait_ms: int = 0


def pack(message: Request | Withdrawal | Reply) -> bytes:
    body = marshal.dumps(tuple(message))
    return _LENGTH.pack(len(body)) + body


class Unpacker:
    """Turns a stream of bytes back into the fields of whole messages."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    @property
    def in_mid_message(self) -> bool:
        return bool(self._buffer)

    def feed(self, data: bytes) -> list[tuple[Any, ...]]:
        buffer = self._buffer
        buffer += data
        messages = []
        while len(buffer) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(buffer)[0]
            if len(buffer) < end:
                break
            messages.append(marshal.loads(buffer[_LENGTH.size : end]))
            del buffer[:end]
        return messages
