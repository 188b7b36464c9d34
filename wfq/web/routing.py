"""What every route does first: check the token, and only then read the body, by wfq's rules.

A route sets its own limit on size with FastAPI's `max_body_size=`.
"""

import re
from collections.abc import Callable, Coroutine, Iterator
from functools import cached_property
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute

from wfq.definition.phrases import listed, quoted
from wfq.model import values
from wfq.model.values import Json
from wfq.web.access import Needs
from wfq.web.bodies import MEGABYTE as MEGABYTE
from wfq.web.bodies import read_body
from wfq.web.problems import Problem

USUAL_BODY_SIZE = values.MAX_BYTES + MEGABYTE

# For `openapi_extra`. Such a route finds a body that is only a URL in `request.state.url`.
TAKES_URL = {
    "requestBody": {
        "content": {"text/plain": {"schema": {"type": "string", "pattern": "^https?://"}}}
    }
}

_DEEPEST = values.MAX_DEPTH + 10  # with room for what is wrapped round a value
_SMALL = 16 * 1024  # parsed sooner than a thread could be asked
_URL = re.compile(rb"(?:\xef\xbb\xbf)?\s*https?://", re.IGNORECASE)


def router_for(tag: str, prefix: str = "/v1") -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=Route)


class Route(APIRoute):
    def __init__(self, *args: Any, max_body_size: int | None = None, **options: Any) -> None:
        super().__init__(*args, **options)  # Given the size, it would refuse in plain text.
        usual = _SMALL if {"GET", "HEAD"} >= set(self.methods or ()) else USUAL_BODY_SIZE
        self.most_bytes = max_body_size or usual

    @cached_property
    def needs(self) -> Needs | None:
        calls = (dependency.call for dependency in self.dependant.dependencies)
        return next((call for call in calls if isinstance(call, Needs)), None)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            if self.needs:
                await self.needs(request)
                self.check_query(request)
            with request.app.state.served.strangers.share(exempt=bool(self.needs)) as hold:
                body = await read_body(request, self.most_bytes, hold)
                return await handle(await self._parsed(request, body))

        return guarded

    @cached_property
    def _query(self) -> list[str]:
        return list(_parameters(self.dependant))

    def check_query(self, request: Request) -> None:
        """A key, a delay or a rate that was passed over would start work that was not meant."""
        for name in request.query_params.keys() - self._query:
            takes = f"takes only {listed(self._query)}" if self._query else "takes nothing"
            mend = " Other options go in the JSON body." if self.body_field else ""
            raise Problem(
                422, "invalid", f"The query has {quoted(name)}, and here it {takes}.{mend}"
            )

    async def _parsed(self, request: Request, body: bytes) -> Request:
        if not (self.body_field and body):
            return _Read(request, body)
        if self.openapi_extra is TAKES_URL and _URL.match(body):
            request.state.url, body = body, b"{}"
        small = len(body) <= _SMALL
        value = parse_body(body) if small else await run_in_threadpool(parse_body, body)
        # Whatever the caller said, since `curl -d` calls everything a form.
        headers = [pair for pair in request.scope["headers"] if pair[0] != b"content-type"]
        request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
        return _Read(request, body, value)


def _parameters(dependant: Dependant) -> Iterator[str]:
    yield from (parameter.alias for parameter in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _parameters(inner)


class _Read(Request):
    def __init__(self, request: Request, body: bytes, value: Json = None) -> None:
        super().__init__(request.scope, request.receive)
        self._body, self._value = body, value

    async def json(self) -> Json:
        return self._value


def parse_body(body: bytes) -> Json:
    try:
        value = values.load(body)
        _check_depth(value)
        values.dump(value)
    except values.NotJson as error:
        cause = str(error)
    except UnicodeEncodeError:
        cause = "it holds text that is not valid Unicode"
    except ValueError:
        cause = "it holds a number that is too large"
    else:
        return value
    raise Problem(422, "input", f"The body is not JSON: {cause}.")


def _check_depth(value: Json) -> None:
    level = [value]
    for _ in range(_DEEPEST):
        groups = [v.values() if type(v) is dict else v for v in level if type(v) in (dict, list)]
        if not (level := [member for group in groups for member in group]):
            return
    raise values.NotJson(values.TOO_DEEP)
