"""The connection to a fleet's Redis. It may be shared by threads and across a fork."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from wfq.ledger import scripts
from wfq.model.errors import FleetUnavailable, WfqError

Argument: TypeAlias = str | bytes | int | float
Command: TypeAlias = Sequence[Argument]
Reply: TypeAlias = Any  # as RESP2 gives it: bytes, integers, None and lists of them

OLDEST_REDIS = (7, 0)
_TIMEOUT_SECONDS = 5
_PAGE = 200


class Store:
    def __init__(self, url: str, prefix: str) -> None:
        self.url = url
        self.prefix = prefix
        try:
            self._redis: Any = redis.Redis.from_url(
                url,
                protocol=2,
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                max_connections=2**20,
                # One more try covers a pooled connection that died idle. Every write may repeat.
                retry=Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,)),
            )
        except ValueError:
            raise FleetUnavailable(
                f"{self.address!r} is not a Redis URL. Write it like redis://localhost:6379/0 or "
                "rediss://:password@host:6380/0, with any /, ? or # in the password %-encoded."
            ) from None
        self._redis.response_callbacks.clear()

    @property
    def address(self) -> str:
        """The URL without its credentials or options, for messages."""
        return re.sub(r"^(\w+://)?.*@", r"\1", self.url).partition("?")[0]

    def key(self, *parts: str | int) -> str:
        return self.prefix + ":".join(map(str, parts))

    def call(self, *command: Argument) -> Reply:
        try:
            return self._redis.execute_command(*command)
        except redis.RedisError as error:
            raise self._unavailable(error) from None

    def call_each(self, commands: Iterable[Command], *, atomic: bool = False) -> list[Reply]:
        """Many commands in one round trip."""
        pipeline = self._redis.pipeline(transaction=atomic)
        for command in commands:
            pipeline.execute_command(*command)
        try:
            return list(pipeline.execute())
        except redis.RedisError as error:
            raise self._unavailable(error) from None

    def run(self, script: str, *arguments: Argument) -> Reply:
        source, sha = scripts.load(script)
        try:
            try:
                return self._redis.execute_command("EVALSHA", sha, 1, self.prefix, *arguments)
            except redis.exceptions.NoScriptError:
                return self._redis.execute_command("EVAL", source, 1, self.prefix, *arguments)
        except redis.RedisError as error:
            raise self._unavailable(error) from None

    def now(self) -> int:
        seconds, microseconds = self.call("TIME")
        return int(seconds) * 1000 + int(microseconds) // 1000

    def newest_first(self, stream: str, since: int = 0) -> Iterator[tuple[int, dict[str, str]]]:
        """A stream's entries with their times, read a page at a time."""
        end = b"+"
        while page := self.call("XREVRANGE", self.key(stream), end, since, "COUNT", _PAGE):
            for entry, fields in page:
                yield time_of(entry), text_fields(fields)
            end = b"(" + page[-1][0]

    def check_format(self) -> None:
        """Raise unless Redis answers, and holds data that this release can read."""
        stored = self.call("HGET", self.key("meta"), "format")
        if stored and int(stored) > scripts.FORMAT:
            raise WfqError(
                f"The fleet at {self.address} stores format {int(stored)}, and this wfq reads up "
                f"to {scripts.FORMAT}. Upgrade wfq on this machine."
            )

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
        self._redis.close()

    def _unavailable(self, error: redis.RedisError) -> FleetUnavailable:
        cause = str(error).rstrip(".")
        if isinstance(error, redis.AuthenticationError):
            problem = "refused the login. Check the user and password in WFQ_REDIS_URL"
        elif isinstance(error, redis.ConnectionError | redis.TimeoutError):
            problem = f"does not answer ({cause}). Start it, or correct WFQ_REDIS_URL"
        else:
            problem = f"refused a command: {cause}"
        return FleetUnavailable(f"Redis at {self.address} {problem}.")


def fields_of(reply: Reply) -> dict[str, bytes]:
    """A flat list of names and values, as HGETALL and streams give them."""
    return {name.decode(): value for name, value in zip(reply[::2], reply[1::2], strict=True)}


def text_fields(reply: Reply) -> dict[str, str]:
    return {name: value.decode() for name, value in fields_of(reply).items()}


def time_of(entry_id: bytes) -> int:
    return int(entry_id.partition(b"-")[0])
