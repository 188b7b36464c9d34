import pytest

from tests.pages.editing.filling import DIGEST, Author


@pytest.fixture
def digest(fleet):
    return fleet.write("digest.workflow.yaml", DIGEST)


@pytest.fixture
def author(site):
    return Author(site.visitor("read", "deploy"))
