"""Every router of the pages, and the page for an address that none of them has."""

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from wfq.web.pages import (
    activity,
    approval,
    approvals,
    assets,
    canvas,
    login,
    overview,
    retry_form,
    run_page,
    scheduled,
    start,
    workflows,
)
from wfq.web.pages.editing import changing, creating
from wfq.web.pages.rendering import link, problem_page
from wfq.web.problems import Problem, reply_to

_ROUTERS = (
    assets.router,
    canvas.router,
    changing.router,
    creating.router,
    login.router,
    start.router,
    approvals.router,
    approval.router,
    overview.router,
    workflows.router,
    activity.router,
    run_page.router,
    retry_form.router,
    scheduled.router,
)


def add_pages(app: FastAPI) -> None:
    for router in _ROUTERS:
        app.include_router(router)
    for status in (404, 405):
        app.add_exception_handler(status, _no_such_page)


async def _no_such_page(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    is_browsing = request.method == "GET" and "text/html" in request.headers.get("accept", "")
    if not is_browsing or request.url.path.startswith(link(request, "/v1/")):
        return await reply_to(request, error)
    problem = Problem(error.status_code, "not-found", "There is no page at this address.")
    return problem_page(request, problem)
