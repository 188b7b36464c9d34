"""Connections that are lent for one exchange at a time.

redis-py's client and pool spend more on a command than Redis does on most of wfq's scripts: they
lock, count, and poll the socket first. Here a connection that died idle shows when it is used, and
the caller tries again.
"""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

import hiredis
import redis

Argument: TypeAlias = str | bytes | int | float
Command: TypeAlias = Sequence[Argument]
Reply: TypeAlias = Any  # as RESP2 gives it: bytes, integers, None and lists of them

_pack: Any = hiredis.pack_command


class Connections:
    """They may be shared by threads and across a fork."""

    def __init__(self, pool: Any) -> None:
        self._pool = pool
        self._idle: list[Any] = []
        self._pid = os.getpid()

    def borrow(self) -> Any:
        if self._pid != os.getpid():
            self._idle, self._pid = [], os.getpid()
        try:
            return self._idle.pop()
        except IndexError:
            return self._pool.get_connection()

    def give_back(self, connection: Any) -> None:
        if connection.is_connected:
            self._idle.append(connection)
        else:
            self._pool.release(connection)

    def drop_idle(self) -> None:
        idle, self._idle = self._idle, []
        while idle:
            (connection := idle.pop()).disconnect()
            self._pool.release(connection)
        self._pool.disconnect(inuse_connections=False)


def exchange(connection: Any, commands: Sequence[Command], *, chained: bool = False) -> list[Reply]:
    """In one round trip. Every reply is read before the first that is an error is raised.

    If they are `chained`, none is waited for after an error or a reply of 0. And once the first is
    answered, trouble only shortens the list, since the caller must learn that it was carried out.
    """
    packed = b"".join([_pack(tuple(command)) for command in commands])
    replies, refusal = [], None
    try:
        connection.send_packed_command([packed], check_health=False)
        for _ in commands:
            try:
                replies.append(connection.read_response())
            except redis.ResponseError as error:
                refusal = refusal or error
            if chained and (refusal or replies[-1] == 0):
                connection.disconnect()
                break
    except BaseException as error:  # Replies that are left unread would answer the next caller.
        connection.disconnect()
        if not (chained and replies and isinstance(error, redis.RedisError)):
            raise
    if refusal and not (chained and replies):
        if isinstance(refusal, redis.ReadOnlyError):
            connection.disconnect()
        raise refusal
    return replies
