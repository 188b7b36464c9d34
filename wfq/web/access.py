"""Who calls. A route names the scope that it needs by the type of one parameter."""

import logging
from typing import Annotated

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer

from wfq.definition.phrases import listed
from wfq.inventory.summary import Inventory
from wfq.ledger import histories, runs, tokens
from wfq.model.config import Ceilings
from wfq.model.errors import UnknownRun
from wfq.model.tokens import Scope, Token
from wfq.web.fleet import Served
from wfq.web.problems import Problem

log = logging.getLogger(__name__)

_WHOLE_ID = 36


class Needs(HTTPBearer):
    """A token with any one of these scopes."""

    def __init__(self, *scopes: Scope) -> None:
        super().__init__(scheme_name="token", description="From `wfq token create`.")
        self.scopes = scopes

    async def __call__(self, request: Request) -> Token:  # type: ignore[override]
        if not hasattr(request.state, "token"):
            await _log_in(request)
        token: Token = request.state.token
        require_scope(token, *self.scopes)
        return token


Enqueuer = Annotated[Token, Depends(Needs("enqueue"))]
Reader = Annotated[Token, Depends(Needs("read"))]
Approver = Annotated[Token, Depends(Needs("approve"))]
Deployer = Annotated[Token, Depends(Needs("deploy"))]
Admin = Annotated[Token, Depends(Needs("admin"))]
Follower = Annotated[Token, Depends(Needs("read", "enqueue", "approve"))]  # see `run_for`
Onlooker = Annotated[Token, Depends(Needs("read", "approve"))]


def require_scope(token: Token, *scopes: Scope) -> None:
    if not any(map(token.has, scopes)):
        detail = f"The token {token.name} lacks the scope {listed(scopes, 'or')}."
        raise Problem(403, "forbidden", detail)


def require_workflow(token: Token, workflow: str) -> None:
    if not token.covers(workflow):
        detail = f"The token {token.name} reaches only the workflows under {token.namespace}/."
        raise Problem(403, "forbidden", detail)


def require_whole_fleet(token: Token) -> None:
    if token.namespace is not None:
        detail = f"This is about the whole fleet, and {token.name} is confined to a namespace."
        raise Problem(403, "forbidden", detail)


def run_for(fleet: Served, token: Token, given: str) -> str:
    """The id of a run that this token may reach.

    Without `read` it must give the whole id. That cannot be guessed, so it reaches only the runs
    that it has been told of, and still does when the token has been replaced.
    """
    if not (whole := len(given.strip()) >= _WHOLE_ID) and not token.has("read"):
        raise UnknownRun(f"The token {token.name} lacks the scope read, so give a run's whole id.")
    if token.namespace is None:
        return runs.find(fleet.store, given)
    try:
        run_id = runs.find(fleet.store, given)
        require_workflow(token, histories.workflow_of(fleet.store, run_id))
    except (UnknownRun, Problem):
        if whole:
            raise
        # Answers that differed would spell out the id of another's run, digit by digit.
        cause = f"{given!r} does not tell one run under {token.namespace}/ from the rest."
        raise UnknownRun(f"{cause} Give its whole id.") from None
    return run_id


def inventory_for(fleet: Served, token: Token) -> Inventory:
    found = fleet.stocktaker.take()
    return found if token.namespace is None else found.within(token.covers)


def require_unrevoked(fleet: Served, request: Request) -> None:
    """For a reply that comes long after its request."""
    if tokens.find(fleet.store, _secret(request))[0] is None:
        raise _unauthorized("The token has been revoked.")


async def _log_in(request: Request) -> None:
    fleet: Served = request.app.state.served
    secret = _secret(request)
    token, limits = await run_in_threadpool(tokens.find, fleet.store, secret)
    if token is None:
        count_failure(request, limits)
        raise _unauthorized("The token is unknown or revoked." if secret else "No token was sent.")
    admit(request, token, limits)


def count_failure(request: Request, limits: Ceilings) -> None:
    """A good token is let in whatever its neighbours do, since many may share an address."""
    fleet: Served = request.app.state.served
    address = request.client.host if request.client else ""
    if wait := fleet.failed_logins.spend(address, limits.failed_logins_per_minute):
        detail = "Too many requests from this address have had no valid token."
        raise Problem(429, "rate-limited", detail, {"Retry-After": str(wait)})
    log.warning("A request from %s had no valid token.", address)


def admit(request: Request, token: Token, limits: Ceilings, *, is_page: bool = False) -> None:
    """Pages renew themselves, so they are counted apart from what anybody asks for."""
    fleet: Served = request.app.state.served
    request.state.token, request.state.limits = token, limits
    rates = fleet.page_views if is_page else fleet.requests
    if wait := rates.spend(token.name, limits.requests_per_minute):
        raise Problem(
            429,
            "rate-limited",
            f"The token {token.name} has made its {limits.requests_per_minute:,} requests a "
            "minute. Wait, or raise requests_per_minute in [ceilings] of wfq.toml.",
            {"Retry-After": str(wait)},
        )


def _secret(request: Request) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def _unauthorized(cause: str) -> Problem:
    mend = "Send Authorization: Bearer with a token from `wfq token create`."
    return Problem(401, "unauthorized", f"{cause} {mend}", {"WWW-Authenticate": "Bearer"})
