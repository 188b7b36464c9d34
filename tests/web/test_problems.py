import contextlib
import logging
import re
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from tests.serving import serving
from tests.waiting import wait_until
from wfq.web import bodies, routing, server
from wfq.web.access import Admin
from wfq.web.shapes import Body


def refusal(reply):
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == reply.status_code
    return reply.status_code, reply.json()["code"]


def status_of_unfinished(api, token, rest):
    """Of the reply to a request whose end is never sent."""
    with socket.create_connection(("127.0.0.1", urlsplit(api.url).port), 45) as connection:
        start = f"POST /v1/small HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {token}\r\n"
        connection.sendall(start.encode() + rest)
        return int(connection.recv(100).split()[1])


@pytest.fixture
def small(api):
    router = routing.router_for("small")

    @router.post("/small", max_body_size=10)
    def fail(token: Admin, body: Body) -> None:
        raise ValueError("a private value")

    api.app.include_router(router)


def test_what_no_route_raises_is_a_problem_too(api, small):
    caller = api.caller()
    assert refusal(caller.get("/v1/runs/")) == (404, "not-found")
    wrong = caller.delete("/v1/runs/a/stop")
    assert (*refusal(wrong), wrong.headers["allow"]) == (405, "wrong-method", "POST")
    assert refusal(caller.post("/v1/small", content=b"[]")) == (422, "invalid")
    assert refusal(caller.post("/v1/small", content=b"{}" + b" " * 9)) == (413, "too-large")
    crowded = dict.fromkeys(map(str, range(99)))
    assert (
        "99 members, and takes input, id and key" in caller.post("/v1/events/a", json=crowded).text
    )
    assert refusal(caller.request("GET", "/health", content=b" " * 20_000)) == (413, "too-large")
    zipped = {"Content-Encoding": "gzip"}
    assert refusal(caller.post("/v1/small", content=b"{}", headers=zipped)) == (415, "invalid")
    fault = caller.post("/v1/small", content=b"{}" + b" " * 8)
    assert refusal(fault) == (500, "internal")
    assert "private" not in fault.text


def test_a_body_is_refused_without_waiting_for_its_end(api, small, monkeypatch):
    token, chunked = api.token(), b"Transfer-Encoding: chunked\r\n\r\n"
    assert status_of_unfinished(api, "wrong", chunked) == 401
    assert status_of_unfinished(api, token, b"Content-Length: 11\r\n\r\n") == 413
    assert status_of_unfinished(api, token, chunked + b"6\r\n123456\r\n" * 2) == 413
    monkeypatch.setattr(bodies, "STALL_SECONDS", 0.01)
    assert status_of_unfinished(api, token, chunked) == 408


def drip(api, start):
    """What a caller is told that never stops sending, a byte at a time, before it is cut off."""
    with socket.create_connection(("127.0.0.1", urlsplit(api.url).port), 45) as connection:
        connection.sendall(start.encode())
        told = b""
        with contextlib.suppress(ConnectionError):
            for _ in range(3000):
                if not select.select([connection], [], [], 0.01)[0]:
                    connection.sendall(b"a" if start else b"")
                elif more := connection.recv(1000):
                    told += more
                else:
                    break
            else:
                pytest.fail("It was never cut off.")
        return told[9:12]


def test_a_slow_caller_is_cut_off_but_a_long_wait_is_not(fleet, api, monkeypatch):
    monkeypatch.setattr(server, "IDLE_SECONDS", 0.3)
    monkeypatch.setattr(bodies, "STALL_SECONDS", 0.3)
    fleet.deploy("one")
    head = "HTTP/1.1\r\nHost: a\r\nContent-Length: 9999\r\n"
    wait = "POST /v1/workflows/one/runs?wait=1s HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer"
    told = {
        "": b"",
        f"GET /health {head}X-Slow: ": b"",
        f"POST /v1/events/a {head}\r\n": b"401",
        f"GET /health {head}\r\n": b"408",
        f"{wait} {api.token()}\r\n\r\n": b"202",
    }
    with ThreadPoolExecutor(len(told)) as pool:
        assert list(pool.map(lambda start: drip(api, start), told)) == list(told.values())


def test_strangers_fill_neither_the_memory_nor_the_log(api, caplog):
    caplog.set_level(logging.INFO, "wfq.successes")
    room, stranger = api.app.state.served.strangers, api.bearer(None)
    room.free, large = 150_000, b" " * 100_000
    with socket.create_connection(("127.0.0.1", urlsplit(api.url).port), 45) as connection:
        connection.sendall(
            b"POST /v1/webhooks/a HTTP/1.1\r\nHost: a\r\nContent-Length: 999999\r\n\r\n"
        )
        connection.sendall(large)
        wait_until(lambda: room.free == 50_000)
        assert refusal(stranger.post("/v1/webhooks/a", content=large)) == (503, "unavailable")
        assert stranger.post("/v1/webhooks/a", content=b"{}").status_code == 401
        assert api.caller().post("/v1/events/a", content=b"{}" + large).status_code == 202
    wait_until(lambda: room.free == 150_000)
    caplog.clear()
    assert (
        stranger.request(
            "ANYTHING", "/v1/runs", headers={"Connection": "upgrade", "Upgrade": "h2c"}
        ).status_code
        == 405
    )
    assert not caplog.records


def test_a_full_redis_and_a_lost_run_do_not_say_where_redis_is(fragile_fleet):
    fleet = fragile_fleet
    triggers = [{"type": "event", "name": "a"}, {"type": "queue", "queue": "a"}]
    fleet.deploy("one", triggers=triggers, runs_on="cloud", queue_size=9)
    with serving(fleet) as api:
        caller, lost = api.caller(), fleet.client.enqueue("one").id
        fleet.store.call("DEL", fleet.store.key("run", lost))
        replies = [caller.get(f"/v1/runs/{lost}")]
        fleet.store.call("CONFIG", "SET", "maxmemory", 1)
        replies += [
            caller.post("/v1/workflows/one/runs"),
            caller.post("/v1/workflows/one/runs/batch", json={"runs": [{}]}),
            caller.post("/v1/events/a"),
            caller.post("/v1/queues/a/messages", json={"body": 1}),
        ]
    for reply in replies:
        assert re.search("Redis (is nearly out of memory|no longer has)", reply.text), reply.text


def test_an_outage_is_a_503_that_does_not_say_where_redis_is(fragile_fleet, caplog):
    fleet = fragile_fleet
    fleet.deploy("one")
    with serving(fleet) as api, ThreadPoolExecutor() as pool:
        caller = api.caller()
        run_id = caller.post("/v1/workflows/one/runs").json()["run_id"]
        starting = pool.submit(caller.post, "/v1/workflows/one/runs?wait=1m")
        following = pool.submit(caller.get, f"/v1/runs/{run_id}?wait=1m")
        wait_until(lambda: len(api.watch) == 2)
        fleet.redis.process.kill()
        assert (starting.result().status_code, starting.result().json()["duplicate"]) == (
            202,
            False,
        )
        for reply in (following.result(), caller.post("/v1/workflows/one/runs")):
            assert (*refusal(reply), reply.headers["retry-after"]) == (503, "unavailable", "1")
            assert "127.0.0.1" not in reply.text
        assert caller.get("/health").status_code == 200
    assert f"Redis at {fleet.store.address} does not answer" in caplog.text
