import contextlib
import gc
import os

import pytest

from tests.children.kin import Kin
from tests.fleet import Fleet
from wfq.local.private_redis import find_server, start_redis
from wfq.steps.watcher import Watcher


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """A test with a time limit of its own is a long one, and must not be left until last."""
    items.sort(key=lambda item: not item.get_closest_marker("timeout"))


def pytest_collection_finish():
    gc.freeze()  # The tests and their modules stay, so searching them for garbage is wasted.


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path_factory):
    """No test may reach the fleet, home or cache of whoever runs it."""
    for name in list(os.environ):
        if name.startswith(("WFQ_", "LIFEOS_", "WORKFLOWS_", "CELERY_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("WFQ_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="session")
def watcher():
    with contextlib.closing(Watcher()) as watcher:
        yield watcher


@contextlib.contextmanager
def _redis(folder, watcher):
    server, url = start_redis(find_server(), folder, watcher)
    yield server, url
    server.ask_to_end()
    server.end(10)


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory, watcher):
    with _redis(tmp_path_factory.mktemp("redis"), watcher) as (_, url):
        yield url


@pytest.fixture
def fleet(shared_redis, tmp_path, watcher):
    """A fleet with no services yet, under a prefix of its own."""
    with contextlib.closing(Fleet(shared_redis, tmp_path, watcher)) as fleet:
        yield fleet


@pytest.fixture
def fragile_fleet(tmp_path, watcher):
    """A fleet whose Redis, `fleet.redis`, the test may kill."""
    with (
        _redis(tmp_path / "redis", watcher) as (server, url),
        contextlib.closing(Fleet(url, tmp_path, watcher)) as fleet,
    ):
        fleet.redis = server
        yield fleet


@pytest.fixture
def offline(tmp_path, watcher):
    """A home and the command line, with no WFQ_REDIS_URL."""
    with contextlib.closing(Fleet(None, tmp_path, watcher)) as fleet:
        yield fleet


@pytest.fixture
def kin(fleet):
    return Kin(fleet)


@pytest.fixture
def api(fleet):
    from tests.serving import serving  # Slow to import, and most tests need no web stack.

    with serving(fleet) as served:
        yield served
