import pytest

from tests.children.kin import Kin
from tests.commands import wfq  # noqa: F401


@pytest.fixture
def kin(fleet):
    return Kin(fleet)
