"""Who is at the browser, and whether it was one of our pages that sent a request."""

import hmac
from typing import Annotated

from fastapi import Depends, Request, Response

from wfq.ledger import sessions, tokens
from wfq.model.config import Ceilings
from wfq.model.tokens import Token
from wfq.web.access import Needs, require_scope
from wfq.web.fleet import Served
from wfq.web.problems import Problem

OWNER = Token("owner", ("admin",))


class _AlsoReads(Needs):
    async def __call__(self, request: Request) -> Token:  # type: ignore[override]
        require_scope(token := await super().__call__(request), "read")
        return token


# The forms that start and retry runs tell of definitions, which `enqueue` alone is never shown.
Operator = Annotated[Token, Depends(_AlsoReads("enqueue"))]


def token_of(fleet: Served, hashed: str) -> tuple[Token | None, Ceilings]:
    token, limits = tokens.find_by_hash(fleet.store, hashed)
    if fleet.owner_key and hmac.compare_digest(hashed, tokens.hash_of(fleet.owner_key)):
        return OWNER, limits
    return token, limits


def visitor(request: Request) -> tuple[Token | None, Ceilings]:
    fleet: Served = request.app.state.served
    cookie = cookie_of(request)
    hashed = sessions.opened_with(fleet.store, cookie) if cookie else None
    return token_of(fleet, hashed) if hashed else (None, Ceilings())


def cookie_of(request: Request) -> str:
    return request.cookies.get(_cookie_name(request), "")


def set_cookie(request: Request, response: Response, cookie: str) -> None:
    """An empty one removes it. It is Lax so that a link in a notification arrives logged in."""
    response.set_cookie(
        _cookie_name(request),
        cookie,
        max_age=sessions.LIFE_SECONDS if cookie else 0,
        path=request.scope.get("root_path") or "/",
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="lax",
    )


def csrf_token(request: Request) -> str:
    return hmac.new(cookie_of(request).encode(), b"csrf", "sha256").hexdigest()


def require_own_page(request: Request, *, logged_in: bool) -> None:
    """SameSite is not enough, since every port of a host is one site.

    Another origin cannot send the header at all, for no reply here allows it. That is what
    guards the login itself, which has no session to make a token from.
    """
    given = request.headers.get("x-csrf-token", "")
    foreign = request.headers.get("sec-fetch-site", "same-origin") != "same-origin"
    right = hmac.compare_digest(given.encode(), csrf_token(request).encode())
    if foreign or not (right if logged_in else given):
        cause = "This did not come from one of wfq's pages, or that page is from an earlier login"
        raise Problem(403, "csrf", f"{cause}. Load the page again.")


def _cookie_name(request: Request) -> str:
    """Browsers share cookies among a host's ports, and each port may be another fleet."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"wfq-{port}" if port.isascii() and port.isdigit() else "wfq"
