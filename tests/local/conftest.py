import pytest

import wfq
from tests.local.shop import Shop


@pytest.fixture(params=["file", "memory"])
def shop(request, tmp_path):
    in_a_file = request.param == "file"
    return Shop(wfq.FileStore(tmp_path / "runs.jsonl") if in_a_file else wfq.MemoryStore())
