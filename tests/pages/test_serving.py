"""The pages as a browser, a link checker or a proxy meets them, and with Redis in trouble."""

import re

from tests.pages.test_login import ANY_PAGE, routes
from tests.pages.visiting import Site, words_of
from tests.serving import serving
from wfq.ledger import sessions

BROWSER = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}


def test_a_browser_gets_a_page_for_a_wrong_address_and_a_program_a_problem(site):
    visitor = site.visitor()
    for path, status in (("/nowhere", 404), ("/activity/", 404), ("/logout", 405)):
        reply = visitor.get(path, headers=BROWSER)
        assert (reply.status_code, "no page at this address" in reply.text) == (status, True)
        assert "default-src 'none'" in reply.headers["content-security-policy"]
        assert visitor.get(path).json()["status"] == status
    assert visitor.get("/v1/nowhere", headers=BROWSER).json()["code"] == "not-found"


def test_head_is_answered_as_get_is(site):
    for client in (site.visitor(), site.api.bearer(None)):
        style = re.search('stylesheet" href="(.*?)"', client.get("/login").text)[1]
        for path in ("/login", style, *routes(site, "GET")):
            assert client.head(path).status_code == client.get(path).status_code, path


def test_open_pages_do_not_use_up_the_requests_of_their_token(site, fleet):
    fleet.deploy("one")
    run, secret = fleet.client.enqueue("one"), site.api.token()
    visitor = site.log_in(secret)
    fleet.configure("[ceilings]\nrequests_per_minute = 3\n")
    assert 429 in {visitor.get("/approvals").status_code for _ in range(10)}
    assert visitor.post(f"/runs/{run.id}/stop").status_code == 200
    assert site.api.bearer(secret).get("/v1/runs").status_code == 200


def test_a_token_keeps_only_its_newest_logins(site, fleet, monkeypatch):
    monkeypatch.setattr(sessions, "MOST_FOR_A_TOKEN", 2)
    other, secret = site.visitor(), site.api.token()
    visitors = [other, *(site.log_in(secret) for _ in range(3))]
    assert [each.get("/approvals").status_code for each in visitors] == [200, 303, 200, 200]
    assert len(fleet.keys("session:*")) == 3


def test_behind_a_proxy_every_address_has_the_root_path_and_the_cookie_needs_tls(fleet):
    fleet.deploy("one")
    run = fleet.client.enqueue("one")
    with serving(fleet, root_path="/wfq") as api:
        proxy, body = api.bearer(None), {"token": api.token(), "then": "/activity?find=x"}
        proxy.headers.update({"X-Forwarded-Proto": "https", "Host": "ops.example.test"})
        sent_on = proxy.get("/activity?find=x").headers["location"]
        assert sent_on == "/wfq/login?then=%2Factivity%3Ffind%3Dx"
        reply = proxy.post("/login", json=body, headers=ANY_PAGE)
        assert reply.json()["go"] == "/wfq/activity?find=x"
        cookie, *terms = reply.headers["set-cookie"].split("; ")
        assert {"Secure", "Path=/wfq"} <= set(terms)
        paths = [*routes(Site(api), "GET"), "/canvas?workflow=one", f"/runs/{run.id}", "/nowhere"]
        for path in paths:
            text = proxy.get(path, headers=BROWSER | {"Cookie": cookie}).text
            starts = re.findall('(?:href|src|action)="(/[^/"]*)', text)
            assert set(starts) == {"/wfq"}, path


def test_a_full_redis_still_shows_pages_and_a_dead_one_is_told_of(fragile_fleet):
    fleet = fragile_fleet
    fleet.deploy("one")
    with serving(fleet) as api:
        site, secret = Site(api), api.token()
        fleet.store.call("CONFIG", "SET", "maxmemory", 1)
        visitor = site.log_in(secret)
        assert max(visitor.get(path).status_code for path in routes(site, "GET")) < 500
        fleet.redis.process.kill()
        fleet.redis.process.wait()
        reply = visitor.get("/")
        assert (reply.status_code, "Redis cannot serve now" in words_of(reply)) == (503, True)
        assert "same key" not in reply.text
