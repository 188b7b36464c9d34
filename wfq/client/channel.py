"""What a client needs of a way to its fleet, and which way it takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

from wfq.local.address import find_fleet, require_fleet
from wfq.model.decisions import Answer
from wfq.model.emissions import Emission
from wfq.model.errors import AccessDenied, FleetUnavailable, Refused
from wfq.model.kinds.human import Decision
from wfq.model.messages import Sent
from wfq.model.reports import Report
from wfq.model.settings import Settings
from wfq.model.values import Json

Approval: TypeAlias = dict[str, Any]  # docs/approvals.md has the fields


class Start(NamedTuple):
    input: object
    key: str


class When(NamedTuple):
    """In milliseconds. A delay counts by Redis's clock, since this machine's may be wrong."""

    at: int | None = None
    delay: int | None = None


class Begun(NamedTuple):
    run_id: str
    duplicate: bool


class Channel(Protocol):
    """Each method blocks, makes one try, and may be called again after FleetUnavailable."""

    def start(
        self, workflow: str, starts: Sequence[Start], when: When
    ) -> list[Begun | Refused]: ...

    def emit(self, event: str, value: Json, event_id: str, key: str | None) -> Emission: ...

    def send(self, queue: str, messages: Sequence[tuple[Json, str]]) -> list[Sent]: ...

    def find(self, prefix: str) -> str: ...

    def ended(self, run_ids: Sequence[str], seconds: float) -> dict[str, bool]:
        """Waits for the first. A run that is unknown is there too, with False."""

    def inspect(self, run_id: str, items: bool = False) -> Report: ...

    def output(self, run_id: str, seconds: float = 0) -> list[Json]:
        """A short cut to a run's output, as the one member. Without it, `result` has the answer.

        It may wait some `seconds` for a run that has only just begun.
        """

    def result(self, run_id: str) -> Report:
        """With `values_kept` if it shows confidential values, which `release` then deletes."""

    def release(self, run_id: str) -> None: ...

    def stop(self, run_id: str) -> bool: ...

    def retry(
        self, run_id: str, rerun: list[str], assume: Mapping[str, Json], latest: bool
    ) -> Begun: ...

    def decide(self, run_id: str, step: str, answer: Answer) -> Decision: ...

    def approvals(
        self, workflow: str | None, cursor: str | None
    ) -> tuple[list[Approval], str | None]: ...

    def approvals_of(self, run_id: str) -> list[Approval]: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Whereabouts:
    """A client's arguments, and its environment as it was when the client was made."""

    settings: Settings = field(repr=False)
    url: str | None = field(repr=False)
    token: str | None = field(repr=False)
    prefix: str | None
    ca_file: str | Path | None
    allow_http: bool

    def open(self) -> Channel:
        """Connects to nothing yet. It imports redis or httpx, and may wait for a `wfq up`."""
        settings = self.settings
        if url := self._web_url():
            from wfq.client.http_channel import HttpChannel
            from wfq.client.web_api import WebApi

            token = settings.token if self.token is None else self.token
            return HttpChannel(WebApi(url, token, self.ca_file, self.allow_http))

        from wfq.client.redis_channel import RedisChannel
        from wfq.ledger.store import Store

        address = require_fleet(replace(settings, redis_url=self.url or settings.redis_url))
        return RedisChannel(Store(address.redis_url, self.prefix or address.prefix))

    def _web_url(self) -> str | None:
        """None for Redis, which would ignore a token and so the bounds that it sets."""
        url = self.url or self.settings.url
        if url and not (self.url and _is_for_redis(url)):
            return url
        if self.token is None and self.ca_file is None and not self.allow_http:
            return None
        if not url and (address := find_fleet(self.settings)) and address.web_url:
            return address.web_url
        raise AccessDenied(
            "token, ca_file and allow_http are for the HTTP API, and this client has no URL of it. "
            "Give that as url= or in WFQ_URL, or leave them out to go straight to Redis."
        )


def _is_for_redis(url: object) -> bool:
    """The message does not quote it, since it may hold a password."""
    scheme = url.strip().lower().partition("://")[0] if isinstance(url, str) else ""
    if scheme in ("http", "https"):
        return False
    if scheme.removesuffix("+sentinel") in ("redis", "rediss", "unix"):
        return True
    raise FleetUnavailable(
        "A fleet's URL starts with http:// or https:// for its API, as in http://127.0.0.1:8700, "
        "or with redis://, rediss:// or redis+sentinel:// for its Redis."
    )
