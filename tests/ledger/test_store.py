import pytest

from wfq import WfqError
from wfq.ledger.store import Store


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("redis://localhost:6379/0", "redis://localhost:6379/0"),
        ("redis://:p@ss@localhost:6379/0", "redis://localhost:6379/0"),
        ("rediss://me:pass@localhost?password=pass", "rediss://localhost"),
        ("unix://:pass@/run/redis.sock", "unix:///run/redis.sock"),
    ],
)
def test_the_address_for_messages_has_no_credentials(url, address):
    assert Store(url, "wfq:").address == address


@pytest.mark.parametrize("url", ["localhost:6379", "redis://:pa/ss@localhost", "me:pass@localhost"])
def test_a_malformed_url_is_refused_without_its_password(url):
    with pytest.raises(WfqError, match="is not a Redis URL") as refusal:
        Store(url, "wfq:")
    assert "ss@" not in str(refusal.value)


def test_a_wrong_password_is_named(fleet):
    with pytest.raises(WfqError, match="refused the login"):
        Store(fleet.url.replace("://:", "://:x"), fleet.prefix).check_format()


def test_data_of_a_newer_format_is_left_alone(fleet):
    fleet.deploy("w")
    assert fleet.store.call("HINCRBY", fleet.store.key("meta"), "format", 1) == 3
    for command in (["coordinator"], ["run", "w"]):
        assert "Upgrade wfq" in fleet.json(*command, exits=1)["error"]


def test_a_redis_that_could_lose_work_is_pointed_out(fragile_fleet):
    store = fragile_fleet.store
    assert store.check_server() == []
    store.call("CONFIG", "SET", "appendonly", "no", "maxmemory-policy", "allkeys-lru")
    assert ["noeviction" in each or "appendonly" in each for each in store.check_server()] == [1, 1]
