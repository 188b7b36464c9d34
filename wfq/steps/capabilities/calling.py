"""An action's end of a call to its worker: a line of JSON each way, on a connection of its own.

So threads, tasks, forked children and bun all call alike, and need nothing of each other.
"""

import json
import socket
from collections.abc import Callable

from wfq.model.values import Json, NotJson, encode
from wfq.steps.action_errors import CapabilityError, RateLimited

Exchange = Callable[[bytes], bytes]

ENDED = "the attempt has ended, and its capabilities with it"


def call_through(exchange: Exchange, name: str, arguments: dict[str, Json]) -> Json:
    try:
        question = encode([name, arguments])
    except NotJson as error:
        raise CapabilityError(f"{name} was given what is not JSON: {error}") from None
    answer = json.loads(exchange(question))
    if "wait_ms" in answer:
        raise RateLimited(answer["wait_ms"] / 1000, answer["error"])
    if "error" in answer:
        raise CapabilityError(answer["error"], answer["permanent"])
    return answer["value"]


def over_socket(path: str, question: bytes) -> bytes:
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(path)
            connection.sendall(question + b"\n")
            with connection.makefile("rb") as stream:
                answer = stream.readline()
        except OSError:
            answer = b""
    if not answer.endswith(b"\n"):
        raise CapabilityError(ENDED)
    return answer
