"""The connection to a fleet's Redis. It may be shared by threads and across a fork.

Every write goes through a script, because a script checks the stored format first and may pass
`maxmemory`. So nothing is written to a newer format, and work under way can always finish.
"""

import hashlib
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import redis

from wfq.ledger import scripts, troubles
from wfq.ledger.connections import Argument as Argument
from wfq.ledger.connections import Command as Command
from wfq.ledger.connections import Connections, exchange
from wfq.ledger.connections import Reply as Reply
from wfq.ledger.endpoint import Endpoint
from wfq.model.errors import FleetUnavailable, NewerFormat, WfqError

Send: TypeAlias = Callable[..., Reply]

OLDEST_REDIS = (7, 0)
_PAGE = 200
_POLL_SECONDS = 0.1
# A new connection may fare better. After a failover, the host's name may lead to the new primary.
_STALE = (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError)
_WRITES = frozenset(
    {"SET", "DEL", "UNLINK", "PEXPIRE", "HSET", "HSETNX", "HDEL", "HINCRBY", "SADD", "SREM"}
    | {"ZADD", "ZREM", "ZINCRBY", "LPUSH", "RPUSH", "LTRIM", "XADD", "XDEL", "XTRIM"}
)


class Store:
    def __init__(self, url: str, prefix: str) -> None:
        self.url = url
        self.prefix = prefix
        self.newer_format: NewerFormat | None = None  # once met, no script is sent again
        self._endpoint = Endpoint(url)
        self._pool = self._endpoint.pool()
        self._connections = Connections(self._pool)

    @property
    def address(self) -> str:
        """The URL without its credentials or options, for messages."""
        return self._endpoint.address

    @property
    def label(self) -> str:
        """Tells this fleet's files from another's, in a folder that they share."""
        return hashlib.sha256(f"{self.address} {self.prefix}".encode()).hexdigest()[:16]

    def key(self, *parts: str | int) -> str:
        return self.prefix + ":".join(map(str, parts))

    def call(self, *command: Argument) -> Reply:
        if command[0] in _WRITES:
            return self._apply([command])[0]
        try:
            return self._send(*command)
        except redis.RedisError as error:
            if isinstance(error, redis.OutOfMemoryError) and command[0] == "BLMOVE":
                # No script can block, so past `maxmemory` this wait times out early.
                return time.sleep(_POLL_SECONDS)
            raise self._explain(error) from None

    def call_each(self, commands: Iterable[Command], *, atomic: bool = False) -> list[Reply]:
        """Many commands in one round trip."""
        commands = list(commands)
        if any(command[0] in _WRITES for command in commands):
            return self._apply(commands)
        try:
            if not atomic:
                return self._send_all(commands) if commands else []
            replies = self._send_all([("MULTI",), *commands, ("EXEC",)])[-1]
            for reply in replies:
                if isinstance(reply, redis.RedisError):
                    raise reply
            return list(replies)
        except redis.OutOfMemoryError:  # which refuses even reads in a transaction
            return self._apply(commands)
        except redis.RedisError as error:
            raise self._explain(error) from None

    def run(
        self,
        script: str,
        *arguments: Argument,
        send: Send | None = None,
        operations: frozenset[str] | None = None,
    ) -> Reply:
        if self.newer_format:
            raise NewerFormat(*self.newer_format.args)
        source, sha = scripts.load(script, operations)
        send = send or self._send
        try:
            try:
                return send("EVALSHA", sha, 1, self.prefix, *arguments)
            except redis.exceptions.NoScriptError:
                return send("EVAL", source, 1, self.prefix, *arguments)
        except redis.RedisError as error:
            raise self._explain(error) from None

    def followed_by(self, last: Command) -> Send:
        """For `run`. It gives the script's reply in a list, and `last`'s too if all went well."""
        return lambda *command: self._send_all((command, last), chained=True)

    @contextmanager
    def one_connection(self, first: Command = ()) -> Iterator[Send]:
        """For commands that must share a socket. If it breaks, none is sent again on another.

        `first` goes out together with the first of them, and its reply is dropped.
        """
        ahead = [first] if first else []

        def send(*command: Argument) -> Reply:
            commands = [*ahead, command]
            ahead.clear()
            return exchange(connection, commands)[-1]

        try:
            connection = self._connections.borrow()
            try:
                yield send
            finally:
                self._connections.give_back(connection)
        except redis.RedisError as error:
            raise self._explain(error) from None

    def now(self) -> int:
        seconds, microseconds = self.call("TIME")
        return int(seconds) * 1000 + int(microseconds) // 1000

    def names(self, *parts: str) -> list[str]:
        """A set's members, in order."""
        return sorted(name.decode() for name in self.call("SMEMBERS", self.key(*parts)))

    def backwards(self, stream: str, oldest: int) -> Iterator[Reply]:
        """A stream's entries, each with its fields, read a page at a time."""
        end = b"+"
        while page := self.call("XREVRANGE", self.key(stream), end, oldest, "COUNT", _PAGE):
            yield from page
            end = b"(" + page[-1][0]

    def newest_first(self, stream: str, since: int = 0) -> Iterator[tuple[int, dict[str, str]]]:
        """A stream's entries as text, with their times."""
        return ((time_of(entry), text_fields(row)) for entry, row in self.backwards(stream, since))

    def check_format(self) -> None:
        """Raise unless Redis answers, and holds data that this release can read."""
        stored = self.call("HGET", self.key("meta"), "format")
        if stored and int(stored) > scripts.FORMAT:
            raise troubles.newer_format(self.address, int(stored))

    def check_writable(self) -> None:
        """Raise unless Redis would take a write from this release and this user."""
        self._apply([])

    def check_server(self) -> list[str]:
        """Raise if a fleet cannot run on this server, and say how it could lose work."""
        self.check_format()
        info = dict(re.findall(r"(\w+):(\S*)", self.call("INFO").decode()))
        if tuple(map(int, info["redis_version"].split(".")[:2])) < OLDEST_REDIS:
            raise WfqError(
                f"Redis at {self.address} is version {info['redis_version']}. "
                "wfq needs 7.0 or later."
            )
        if info.get("cluster_enabled") == "1":
            raise WfqError(f"Redis at {self.address} is a cluster. wfq needs a single primary.")
        concerns = []
        if info.get("maxmemory_policy", "noeviction") != "noeviction":
            concerns.append("Redis may evict runs and keys. Set maxmemory-policy to noeviction.")
        if info.get("aof_enabled") == "0":
            concerns.append("A restart of Redis would lose recent runs. Set appendonly to yes.")
        return concerns

    def close(self) -> None:
        self._connections.drop_idle()
        self._pool.disconnect()

    def _send(self, *command: Argument) -> Reply:
        return self._send_all((command,))[0]

    def _send_all(self, commands: Sequence[Command], *, chained: bool = False) -> list[Reply]:
        """A second try covers connections that died idle. Every write may repeat."""
        try:
            return self._exchange(commands, chained)
        except _STALE:
            self._connections.drop_idle()
            return self._exchange(commands, chained)

    def _exchange(self, commands: Sequence[Command], chained: bool) -> list[Reply]:
        connection = self._connections.borrow()
        try:
            return exchange(connection, commands, chained=chained)
        finally:
            self._connections.give_back(connection)

    def _apply(self, commands: Sequence[Command]) -> list[Reply]:
        words = (word for command in commands for word in (len(command), *command))
        return list(self.run("apply_commands", *words))

    def _explain(self, error: redis.RedisError) -> FleetUnavailable:
        if isinstance(error, _STALE):
            self._connections.drop_idle()
        trouble = troubles.explain(error, self._endpoint)
        if isinstance(trouble, NewerFormat):
            self.newer_format = trouble
        return trouble


def fields_of(reply: Reply) -> dict[str, bytes]:
    """A flat list of names and values, as HGETALL and streams give them."""
    return {name.decode(): value for name, value in zip(reply[::2], reply[1::2], strict=True)}


def text_fields(reply: Reply) -> dict[str, str]:
    return {name: value.decode() for name, value in fields_of(reply).items()}


def time_of(entry_id: bytes) -> int:
    return int(entry_id.partition(b"-")[0])


def pages(names: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    """So that no one call keeps Redis long."""
    return (names[start : start + size] for start in range(0, len(names), size))
