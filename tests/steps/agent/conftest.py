import pytest

from tests.steps.agent.driving import Driver


@pytest.fixture
def agent(bench, provider):
    return Driver(bench, provider)
