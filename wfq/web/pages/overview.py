"""The Overview: what needs attention, and the fleet as it stands."""

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from wfq.web.access import Onlooker
from wfq.web.pages.rendering import link, page
from wfq.web.pages.routing import page_router

router = page_router()


@router.get("/")
def show_overview(token: Onlooker, request: Request) -> Response:
    if not token.has("read"):
        return RedirectResponse(link(request, "/approvals"), 303)
    return page(request, "overview.html")
