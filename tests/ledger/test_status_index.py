"""Finding the runs that did not succeed, without reading those that did."""

import json

from tests.ledger.ended_runs import FAILURE, a_line, retain
from tests.waiting import wait_until
from wfq.ledger import lines, run_search, taking_in
from wfq.model.times import HOUR, format_instant


def add(fleet, numbers, **fields):
    later = format_instant(fleet.store.now() + HOUR)  # so that only its entry dates a line
    made = [a_line(number, finished_at=later, **fields) for number in numbers]
    list(taking_in.send(fleet.store, (taking_in.offer_of(e, [], with_line=True) for e in made)))


def numbers(found):
    return [int(line["run_id"][:8], 16) for line in found]


def test_the_same_runs_are_found_however_far_the_index_has_come(fleet, keeper):
    statuses = ("succeeded", "failed", "stopped")
    for start in range(0, 360, 20):
        workflow = "w" if start % 40 else "other"
        add(fleet, range(start, start + 20), status=statuses[start % 3], workflow=workflow)
    [(middle, _)] = fleet.store.call("XRANGE", fleet.store.key("ledger"), "-", "+")[150:151]
    asked = [
        (wanted, workflow, since)
        for wanted in ({"failed"}, {"failed", "stopped"}, {"succeeded"}, {"dropped"})
        for workflow in (None, "w")
        for since in (0, lines.order_of(middle)[0])
    ]
    passes, more = 0, True
    while True:
        for wanted, *which in asked:
            read = [e for e in lines.newest_first(fleet.store, *which) if e["status"] in wanted]
            assert list(run_search.with_status(fleet.store, wanted, *which)) == read
        if not more:
            break
        passes, more = passes + 1, keeper.pruner.prune()
    assert passes > 1


def test_an_old_failure_is_found_without_reading_the_successes_since(fleet, keeper, monkeypatch):
    add(fleet, [0], status="failed", error='a "status":"succeeded" in its text')
    add(fleet, range(1, 1000))
    keeper.prune()
    add(fleet, [1000], status="failed")
    read, loads = [], json.loads
    monkeypatch.setattr(json, "loads", lambda text: read.append(text) or loads(text))

    assert numbers(run_search.with_status(fleet.store, {"failed"})) == [1000, 0]
    assert len(read) == 2


def test_the_index_goes_with_its_lines(fleet, keeper):
    keeper.end(outcome=FAILURE)
    keeper.copy().prune()
    assert fleet.keys("ledger-by:*") == ["ledger-by:failed"]
    retain(fleet, values=0, failed_values=0, ledger=0)
    wait_until(lambda: keeper.prune() and not fleet.ledger())
    assert fleet.keys("ledger-by:*") == []
