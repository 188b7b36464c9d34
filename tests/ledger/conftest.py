import pytest

from tests.ledger.ended_runs import Keeper, retain


@pytest.fixture
def keeper(fleet):
    retain(fleet)
    fleet.deploy("w")
    return Keeper(fleet)
