import json
from itertools import accumulate, pairwise

from tests.fleet import shell


def test_two_workers_and_two_workflows_keep_a_concurrency_and_a_rate(fleet):
    fleet.configure('[limits.db]\nconcurrency = 2\n[limits.api]\nrate = "10/s"')
    script = f'echo 1 >> "{fleet.journal}"; sleep 0.02; echo -1 >> "{fleet.journal}"; echo 0'
    each = {"for_each": {"$ref": "input"}}
    for name in "ab":
        fleet.deploy(name, {"each": shell(script, limit="db", **each)})
    fleet.deploy("paced", {"each": shell(limit="api", **each)})
    fleet.spawn("worker", "--name", "other")
    fleet.serve()
    runs = [fleet.client.enqueue(name, [0] * 6) for name in ("a", "b", "paced")]
    assert all(run.wait(60)["success"] for run in runs)

    counts = list(accumulate(int(change) for [change] in fleet.notes()))
    assert (len(counts), max(counts) <= 2) == (24, True)
    history = fleet.store.call("LRANGE", fleet.store.key("history", runs[2].id), 0, -1)
    starts = sorted(filter(None, (json.loads(entry).get("claimed_at") for entry in history)))
    assert [after - before >= 100 for before, after in pairwise(starts)] == [True] * 5
