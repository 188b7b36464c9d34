"""What every page's route does first: find the session, and guard what changes anything.

A GET is answered with a page, even if it fails. A POST comes from a form by `static/forms.js`,
with a JSON body. It is answered by `rendering.done`, or with a problem that the form then shows.
The API's routes never take the cookie, nor these a bearer token.
"""

import logging
from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from wfq.web.access import admit
from wfq.web.pages import visitors
from wfq.web.pages.rendering import link, problem_page
from wfq.web.problems import Problem, problem_of
from wfq.web.routing import Route

log = logging.getLogger(__name__)


def page_router() -> APIRouter:
    return APIRouter(route_class=PageRoute, include_in_schema=False)


class PageRoute(Route):
    """One that names no scope needs no login."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def posted(request: Request) -> Response:
            if self.needs and not await _recognise(request):
                cause = "Your login has ended. Log in again in another tab, and send this again."
                raise Problem(401, "unauthorized", cause)
            visitors.require_own_page(request, logged_in=bool(self.needs))
            return await handle(request)

        async def shown(request: Request) -> Response:
            try:
                if self.needs and not await _recognise(request):
                    return RedirectResponse(link(request, "/login", then=_here(request)), 303)
                return await handle(request)
            except Exception as error:
                if (problem := problem_of(error, "Try again shortly.")).status == 500:
                    log.exception("The page %s failed.", self.path_format)
                return problem_page(request, problem)

        return shown if "GET" in (self.methods or ()) else posted

    def check_query(self, request: Request) -> None:
        """Mail and chat programs add parameters of their own to links."""


async def _recognise(request: Request) -> bool:
    token, limits = await run_in_threadpool(visitors.visitor, request)
    if token:
        admit(request, token, limits, is_page=request.method != "POST")
    return token is not None


def _here(request: Request) -> str:
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    query = request.scope["query_string"].decode("latin-1")
    return quote(path) + (f"?{query}" if query else "")
