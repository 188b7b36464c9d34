import logging
import re

from fastapi.routing import APIRoute, iter_route_contexts

from wfq.ledger import tokens
from wfq.model.tokens import SCOPES
from wfq.web.pages.routing import PageRoute
from wfq.web.rates import Rates
from wfq.web.routing import Route

# A webhook is let in by its signature.
WITHOUT_A_TOKEN = re.compile(r"/health|/openapi\.json|/v1/(web)?hooks/.*")
# The walk believes each route's own word for its scopes, so these are held to the manual.
SCOPES_OF = {
    "start_run start_runs emit_event stop_run retry_run release_result": {"enqueue"},
    "list_runs get_metrics": {"read"},
    "decide_step": {"approve"},
    "list_approvals list_approvals_of_run": {"read", "approve"},
    "get_run take_result follow_run await_endings": {"read", "enqueue", "approve"},
}


def test_every_route_refuses_no_token_a_revoked_one_and_each_wrong_scope(fleet, api):
    fleet.configure("[ceilings]\nfailed_logins_per_minute = 10000")
    revoked = api.caller("admin", name="old")
    assert revoked.get("/v1/runs").status_code == 200
    tokens.revoke(fleet.store, "old")
    nobody, scoped = api.bearer(None), {scope: api.caller(scope) for scope in SCOPES}
    before, walked = fleet.keys(), {}

    for context in iter_route_contexts(api.app.routes):
        route = context.original_route
        if route.endpoint.__module__.startswith("wfq.web.pages."):
            assert isinstance(route, PageRoute) or route.name == "get_asset", "use page_router"
            continue  # tests/pages walks these.
        assert isinstance(route, Route) or not isinstance(route, APIRoute), "use router_for"
        if not getattr(route, "needs", None):
            assert WITHOUT_A_TOKEN.fullmatch(route.path)
            continue
        walked[route.name] = set(route.needs.scopes)
        for method in route.methods:
            # The body is malformed, so a caller that is let in changes nothing.
            ask = {"method": method, "url": re.sub(r"{.*?}", "x", route.path), "content": b"{"}
            for stranger in (nobody, revoked):
                reply = stranger.request(**ask)
                assert (reply.status_code, reply.json()["code"]) == (401, "unauthorized"), ask
                assert reply.headers["www-authenticate"] == "Bearer"
            for scope in set(SCOPES) - {*route.needs.scopes, "admin"}:
                reply = scoped[scope].request(**ask)
                assert (reply.status_code, reply.json()["code"]) == (403, "forbidden"), ask
        if route.methods != {"GET"} and not route.path.endswith(("/result", "/endings")):
            assert "read" not in route.needs.scopes, route.path
    for names, scopes in SCOPES_OF.items():
        assert all(walked[name] == scopes for name in names.split()), names
    assert fleet.keys() == before
    assert nobody.get("/health").json() == {"ok": True}
    assert nobody.head("/health").status_code == 200


def test_each_token_has_a_rate_and_failed_logins_shut_no_good_token_out(fleet, api, caplog):
    fleet.configure("[ceilings]\nrequests_per_minute = 1\nfailed_logins_per_minute = 1")
    eager, stranger = api.caller(), api.bearer("wfq_guess")
    for caller, first in ((eager, 200), (stranger, 401)):
        assert caller.get("/v1/runs").status_code == first
        reply = caller.get("/v1/runs")
        assert (reply.status_code, reply.json()["code"]) == (429, "rate-limited")
        assert 0 < int(reply.headers["retry-after"]) <= 60
    assert api.caller().get("/v1/runs").status_code == 200
    assert stranger.get("/v1/runs", headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 401
    assert [r.getMessage() for r in caplog.records if r.levelno == logging.WARNING] == [
        f"A request from {address} had no valid token." for address in ("127.0.0.1", "192.0.2.1")
    ]


def test_an_allowance_is_earned_back_evenly_and_is_not_saved_up():
    rates = Rates()
    assert [rates.spend("a", 3, now=0) for _ in range(5)] == [0, 0, 0, 20, 20]
    assert [rates.spend("a", 3, now=now) for now in (19.5, 20, 20)] == [1, 0, 20]
    assert [rates.spend("a", 3, now=9999) for _ in range(4)] == [0, 0, 0, 20]
