"""Logging in with a token, or with the link that `wfq up` prints, and logging out."""

import re
from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from wfq.ledger import sessions
from wfq.ledger.tokens import hash_of
from wfq.model.tokens import SCOPES, Token
from wfq.web.access import Needs, admit, count_failure
from wfq.web.fleet import Fleet
from wfq.web.pages import visitors
from wfq.web.pages.rendering import done, link, page
from wfq.web.pages.routing import page_router
from wfq.web.problems import Problem

router = page_router()

_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")  # Browsers take //host and /\host for another site.


class Login(BaseModel):
    token: str
    then: str = ""


@router.get("/login")
def show_login(request: Request, then: str = "") -> Response:
    return page(request, "login.html", then=then)


@router.post("/login", max_body_size=16 * 1024)
async def log_in(fleet: Fleet, request: Request, body: Login) -> Response:
    secret = body.token.strip().rpartition("#")[2]  # People paste the whole link too.
    token, limits = await run_in_threadpool(visitors.token_of, fleet, hash_of(secret))
    if token is None:
        count_failure(request, limits)
        mend = "`wfq token create NAME --scope read` makes one."
        raise Problem(401, "unauthorized", f"That token is unknown or revoked. {mend}")
    admit(request, token, limits)
    if not (token.has("read") or token.has("approve")):
        cause = f"The token {token.name} has neither read nor approve, so no page is open to it."
        raise Problem(403, "forbidden", f"{cause} Make one with `--scope read`.")
    root = link(request, "/")
    response = done("", root + body.then[1:] if _OWN_PATH.fullmatch(body.then) else root)
    cookie = await run_in_threadpool(sessions.begin, fleet.store, secret)
    visitors.set_cookie(request, response, cookie)
    return response


@router.post("/logout")
def log_out(
    fleet: Fleet, token: Annotated[Token, Depends(Needs(*SCOPES))], request: Request
) -> Response:
    sessions.end(fleet.store, visitors.cookie_of(request))
    response = done("You have logged out.", link(request, "/login"))
    visitors.set_cookie(request, response, "")
    return response
