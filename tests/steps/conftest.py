import subprocess
import sys
import textwrap

import psutil
import pytest

from tests.providers import Provider
from tests.steps.workbench import Workbench
from tests.waiting import is_alive


@pytest.fixture
def make_bench(tmp_path):
    before = set(psutil.Process().children(recursive=True))
    benches = []

    def make(imports=()):
        benches.append(Workbench(tmp_path, imports))
        return benches[-1]

    yield make
    for bench in benches:
        bench.close()
    after = set(psutil.Process().children(recursive=True))
    assert [process for process in after - before if is_alive(process.pid)] == []


@pytest.fixture
def bench(make_bench):
    return make_bench()


@pytest.fixture(params=["def", "async def"])
def define(request):
    """Runs a test with a plain action and with an async one."""
    return request.param


@pytest.fixture
def start_python(pytestconfig):
    """Starts Python source in a session of its own, and kills it when the test ends."""
    started = []

    def start(source):
        started.append(
            subprocess.Popen(
                [sys.executable, "-c", textwrap.dedent(source)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                cwd=pytestconfig.rootpath,
                start_new_session=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Provider() as provider:
        yield provider
