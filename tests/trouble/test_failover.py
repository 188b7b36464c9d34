"""Sentinel, and what replicas mean for a step that is not safe to repeat."""

import contextlib
import signal

import pytest

from tests.by_hand import coordinate, join, pop
from tests.fleet import shell
from tests.trouble.certificates import Authority
from tests.trouble.servers import PASSWORD, Services
from tests.trouble.test_access import check, refusal
from tests.waiting import wait_until
from wfq.ledger import attempts
from wfq.ledger.endpoint import Endpoint
from wfq.model.errors import FleetUnavailable

UNSAFE = {"side_effects": ["write"]}


def sentinel_url(*ports, scheme="redis", name="main", password=PASSWORD):
    hosts = ",".join(f"127.0.0.1:{port}" for port in ports)
    return f"{scheme}+sentinel://:{PASSWORD}@{hosts}/{name}/0?sentinel_password={password}"


def claimer(fleet, name, **fields):
    """Dispatches a step, and gives what asks for its claim."""
    fleet.deploy(name, {"a": shell(**fields)})
    fleet.client.enqueue(name)
    coordinate(fleet).leave()
    attempt, worker = pop(fleet), join(fleet)
    return lambda: attempts.claim(fleet.store, attempt, "token", worker)


def alone_alerts(fleet):
    return [alert["kind"] for alert in fleet.alerts()].count("redis_alone")


def test_every_service_and_the_client_follow_a_failover(servers):
    primary = servers.redis()
    replica = servers.replica(primary)
    dead, sentinel = servers.sentinel(primary.port), servers.sentinel(primary.port)
    dead.kill()
    fleet = servers.fleet(sentinel_url(dead.port, sentinel.port))
    fleet.periods(service_lease="2s")
    fleet.deploy("w", {"a": shell(**UNSAFE)})
    fleet.deploy("long", {"a": fleet.noted(gated=True, **UNSAFE), "b": shell(needs=["a"])})
    services = Services(fleet).ready()
    run = fleet.client.enqueue("long")
    wait_until(fleet.notes)
    wait_until(lambda: sentinel.call("SENTINEL", "REPLICAS", "main"))

    primary.kill()
    sentinel.call("SENTINEL", "SET", "main", "down-after-milliseconds", 1000)
    fleet.open_gate()
    assert (run.result(60), len(fleet.notes())) == ({"b": {}}, 1)
    assert replica.info()["role"] == "master"
    services.prove("w")
    assert alone_alerts(fleet) == 1


def test_sentinels_work_over_tls_and_their_slips_are_named(servers, tmp_path):
    certificate = Authority(tmp_path).issue("redis")
    primary = servers.redis(certificate=certificate)
    port = servers.sentinel(
        primary.tls_port, "tls-replication yes", certificate=certificate
    ).tls_port
    trust = f"&ssl_ca_certs={certificate.ca}"
    check(sentinel_url(port, scheme="rediss") + trust)
    assert "cannot be trusted" in refusal(sentinel_url(port, scheme="rediss"))
    assert "probably a sentinel" in refusal(f"rediss://:{PASSWORD}@127.0.0.1:{port}/0?{trust[1:]}")
    wrong = sentinel_url(port, scheme="rediss", password=f"{PASSWORD}x") + trust
    assert "sentinel_password" in refusal(wrong)
    unknown = sentinel_url(port, scheme="rediss", name="other") + trust
    assert "a live primary for other" in refusal(unknown, kind=FleetUnavailable)


def test_a_closed_connection_asks_the_sentinels_before_it_dials(servers):
    primary, former = servers.redis(), servers.redis()
    url = sentinel_url(servers.sentinel(primary.port).port)
    with contextlib.closing(Endpoint(url).pool()) as pool:
        connection = pool.get_connection()
        connection.disconnect()
        connection.port = former.port
        connection.send_command("SET", "here", 1)
        connection.read_response()
    assert (primary.call("GET", "here"), former.call("GET", "here")) == ("1", None)


def test_an_unsafe_claim_stands_only_once_the_replica_has_it(servers):
    primary = servers.redis()
    replica, fleet = servers.replica(primary), servers.fleet(primary.url)
    safe, unsafe = claimer(fleet, "safe"), claimer(fleet, "unsafe", **UNSAFE)
    replica.process.send_signal(signal.SIGSTOP)
    with pytest.raises(FleetUnavailable, match="are behind"):
        unsafe()
    assert safe()
    replica.process.send_signal(signal.SIGCONT)

    def confirmed():
        with contextlib.suppress(FleetUnavailable):
            return unsafe()

    wait_until(confirmed)
    assert {replica.call("HGET", k, "state") for k in replica.call("KEYS", "*attempt:*")} == {
        "claimed"
    }


def test_without_its_last_replica_a_primary_holds_unsafe_steps_and_then_goes_on(servers):
    primary = servers.redis()
    replica, fleet = servers.replica(primary), servers.fleet(primary.url)
    safe, unsafe = claimer(fleet, "safe"), claimer(fleet, "unsafe", **UNSAFE)
    replica.kill()
    wait_until(lambda: primary.info()["connected_slaves"] == 0)
    assert (unsafe(), bool(safe()), alone_alerts(fleet)) == (None, True, 0)
    fleet.periods(attempt_lease="500ms")
    wait_until(unsafe)
    assert unsafe()
    assert alone_alerts(fleet) == 1
