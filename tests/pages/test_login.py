import re

import pytest
from fastapi.routing import iter_route_contexts
from playwright.sync_api import expect

from tests.pages.visiting import browsing
from wfq.ledger import tokens
from wfq.web.pages.routing import PageRoute

ANY_PAGE = {"X-CSRF-Token": "none"}


def routes(site, method):
    """The path of each page or form, but for the login's."""
    found = [
        re.sub("{.*?}", "x", context.path_format)
        for context in iter_route_contexts(site.api.app.routes)
        if isinstance(context.original_route, PageRoute) and method in context.methods
    ]
    found.remove("/login")
    assert found
    return found


def test_no_page_or_form_answers_without_a_login(site):
    for stranger in (site.api.bearer(None), site.api.caller("admin")):
        stranger.cookies.set(f"wfq-{stranger.base_url.port}", "made-up")
        for path in routes(site, "GET"):
            reply = stranger.get(path)
            assert (reply.status_code, reply.text) == (303, ""), path
            assert reply.headers["location"].startswith("/login?then=")
        for path in routes(site, "POST"):
            assert stranger.post(path, json={}, headers=ANY_PAGE).status_code == 401, path


def test_the_cookie_opens_no_route_or_stream_of_the_api(site):
    visitor = site.visitor()
    assert visitor.get("/").status_code == 200
    for path in ("/v1/runs", "/v1/runs/x/events", "/metrics"):
        assert visitor.get(path).status_code == 401


def test_no_form_is_taken_from_another_site(site):
    visitor, other = site.visitor(), site.visitor()
    own = {"X-CSRF-Token": visitor.headers.pop("X-CSRF-Token")}
    forged = [{}, {"X-CSRF-Token": other.headers["X-CSRF-Token"]}, {"X-CSRF-Token": b"\xff"}]
    for path in routes(site, "POST"):
        for headers in (*forged, own | {"Sec-Fetch-Site": "same-site"}):
            assert visitor.post(path, json={}, headers=headers).json()["code"] == "csrf", path
    assert visitor.post("/login", json={"token": site.api.token()}).json()["code"] == "csrf"
    assert visitor.post("/logout", headers=own).status_code == 200


def test_every_page_forbids_inline_and_foreign_code(site):
    visitor = site.visitor()
    for path in ["/login", *routes(site, "GET")]:
        reply = visitor.get(path, follow_redirects=True)
        policy = reply.headers["content-security-policy"]
        assert reply.status_code < 500, path
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert not re.search(r"unsafe|\*|http|data:", policy)
        assert reply.headers["cache-control"] == "no-store"


def test_a_login_ends_with_its_token_or_on_logging_out(site, fleet):
    revoked, leaving = site.visitor("read", name="ada"), site.visitor("read")
    copied = dict(leaving.cookies)
    assert revoked.get("/").status_code == leaving.get("/").status_code == 200
    tokens.revoke(fleet.store, "ada")
    site.api.token("read", name="ada")
    leaving.post("/logout")
    leaving.cookies.update(copied)
    assert revoked.get("/").status_code == leaving.get("/").status_code == 303


def test_redis_holds_neither_the_cookie_nor_the_token_and_scripts_cannot_read_them(site, fleet):
    secret = site.api.token()
    reply = site.api.bearer(None).post("/login", json={"token": secret}, headers=ANY_PAGE)
    ((_, cookie),) = reply.cookies.items()
    (key,) = fleet.keys("session:*")
    stored = key + fleet.store.call("GET", fleet.prefix + key).decode()
    assert cookie not in stored
    assert secret not in stored + reply.headers["set-cookie"]
    assert fleet.store.call("TTL", fleet.prefix + key) > 0
    assert "HttpOnly" in reply.headers["set-cookie"]


@pytest.mark.parametrize(
    ("then", "go"),
    [
        ("/activity?status=failed", "/activity?status=failed"),
        *((bad, "/") for bad in ("//x.test", "/\\x.test", "/\t/x.test", "https://x.test", "")),
    ],
)
def test_a_login_leads_only_to_our_own_pages(site, then, go):
    body = {"token": f" {site.api.token()}\n", "then": then}
    assert site.api.bearer(None).post("/login", json=body, headers=ANY_PAGE).json()["go"] == go


def test_guessing_is_limited_and_a_token_for_no_page_is_told_so(site, fleet):
    fleet.configure("[ceilings]\nfailed_logins_per_minute = 2\n")
    stranger = site.api.bearer(None)

    def tried(secret):
        return stranger.post("/login", json={"token": secret}, headers=ANY_PAGE)

    assert [tried(guess).status_code for guess in ("", "b", "c")] == [401, 401, 429]
    assert "--scope read" in tried(site.api.token("enqueue")).json()["detail"]
    assert tried(site.api.token("read")).status_code == 200


def test_a_person_logs_in_by_keyboard_and_arrives_where_they_were_going(chromium, site):
    with browsing(chromium, site.url) as tab:
        tab.goto("/?from=mail")
        tab.keyboard.type("wrong\n")
        expect(tab.get_by_role("alert")).to_contain_text("unknown or revoked")
        tab.get_by_label("Token").fill(site.api.token("read"))
        tab.keyboard.press("Enter")
        expect(tab).to_have_url("/?from=mail")
        tab.get_by_role("button", name="Log out").press("Enter")
        expect(tab).to_have_url("/login")


def test_the_link_from_wfq_up_logs_in_with_one_click(chromium, offline):
    _, ready = offline.up("--no-flower", "--workers", "0")
    with browsing(chromium, ready["web_url"]) as tab:
        tab.goto(ready["login_url"])
        expect(tab.get_by_role("heading", level=1)).to_have_text("Overview")
        assert "#" not in tab.url
    assert ready["login_url"] in offline.wfq("status").stdout
    assert ready["login_url"].partition("#")[2] not in offline.log()
