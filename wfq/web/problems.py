"""Errors, as `application/problem+json`."""

import logging
import re
import time
from collections.abc import Mapping
from functools import lru_cache
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException

from wfq.ledger.store import Store
from wfq.model.errors import (
    FleetUnavailable,
    RedisFull,
    Refused,
    UnknownLetter,
    UnknownRun,
    WfqError,
)

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

_REFUSALS = {"invalid": 422, "input": 422, "busy": 429}
_MOST_MISTAKES = 5
_LONGEST_PLACE = 100


class Problem(Exception):
    """`code` is for programs and `detail` for people. `more` adds members to the reply."""

    def __init__(
        self,
        status: int,
        code: str,
        detail: str,
        headers: Mapping[str, str] | None = None,
        **more: object,
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.headers = ({"Retry-After": "1"} if status in (429, 503) else {}) | dict(headers or {})
        title = HTTPStatus(status).phrase
        self.body = {"title": title, "status": status, "code": code, "detail": detail, **more}

    def told(self, store: Store) -> dict[str, object]:
        return self.body | {"detail": without_address(store, str(self))}


def without_address(store: Store, text: str) -> str:
    """Errors are worded for an operator, but where Redis is, is no caller's business."""
    return text.replace(f" at {store.address}", "")


def explain_errors(app: FastAPI) -> None:
    for kind in (Problem, WfqError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, reply_to)


async def reply_to(request: Request, error: Exception) -> JSONResponse:
    problem = _unrouted(request, error) if isinstance(error, HTTPException) else problem_of(error)
    body = problem.told(request.app.state.served.store)
    return JSONResponse(body, problem.status, problem.headers, MEDIA_TYPE)


def problem_of(error: Exception, mend: str = "Try again, with the same key.") -> Problem:
    """`mend` is for an outage."""
    match error:
        case Problem():
            return error
        case RedisFull():
            return Problem(503, error.reason, str(error), {"Retry-After": "10"})
        case Refused():
            more = {"run_id": error.run_id} if error.run_id else {}
            status = _REFUSALS.get(error.reason, 409)
            return Problem(status, error.reason, str(error), None, **more)
        case UnknownRun():
            return Problem(404, "unknown-run", str(error))
        case UnknownLetter():
            return Problem(404, "unknown-letter", str(error))
        case FleetUnavailable():
            # Its own words say where Redis is, and without Redis any caller may be a stranger.
            _log_once(str(error), time.monotonic() // 60)
            cause = "The fleet's Redis cannot serve now, and the web server's log says why."
            return Problem(503, "unavailable", f"{cause} {mend}")
        case WfqError():
            return Problem(422, "invalid", str(error))
        case RequestValidationError():
            return Problem(422, "invalid", " ".join(map(_mistake, error.errors()[:_MOST_MISTAKES])))
    return Problem(500, "internal", "This is a fault in wfq. The web server's log shows where.")


@lru_cache(maxsize=16)
def _log_once(cause: str, minute: float) -> None:
    log.warning("%s", cause)


def _unrouted(request: Request, error: HTTPException) -> Problem:
    if error.status_code == 404:
        return Problem(404, "not-found", "There is no such route. /openapi.json lists them.")
    if error.status_code != 405:
        return Problem(error.status_code, "invalid", error.detail, error.headers)
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    routes = (r for r in iter_route_contexts(request.app.routes) if r.path_regex.match(path))
    allowed = ", ".join(sorted({method for route in routes for method in route.methods or ()}))
    return Problem(405, "wrong-method", f"This route takes {allowed}.", {"Allow": allowed})


def _mistake(error: Mapping[str, Any]) -> str:
    """Pydantic's report would quote the value, which may be large."""
    place = ".".join(map(str, error["loc"]))[:_LONGEST_PLACE]
    match error["type"]:
        case "extra_forbidden":
            return f"{place} is unknown. /openapi.json lists what this route takes."
        case "missing":
            return f"{place} is missing."
        case "model_attributes_type" | "model_type" | "dict_type":
            return f"{place} should be a JSON object."
    cause = re.sub("^Value error,", ":", error["msg"])
    cause = re.sub("^(Input|String|List) should", " should", cause)
    return f"{place}{'' if cause[0] in ': ' else ': '}{cause.rstrip('.')}."
