"""`wfq inventory` in the test's own process, and ways to make a fleet look older."""

import json

import pytest

from tests.by_hand import SUCCESS, coordinate, perform_next, settle
from wfq.cli.main import main
from wfq.model.outcome import Outcome
from wfq.model.times import DAY

FAILURE = Outcome("failed", error="no")
HOURLY = [{"type": "interval", "minutes": 60}]


def cron(text, **more):
    return [{"type": "schedule", "cron": text, "timezone": "UTC", **more}]


def counted(monkeypatch, owner, name):
    real, calls = getattr(owner, name), []
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or real(*given))
    return calls


class Desk:
    def __init__(self, fleet, capsys):
        self.fleet, self._capsys, self._coordinator = fleet, capsys, None

    def wfq(self, *words, exits=0):
        code = main(list(map(str, words)))
        out, err = self._capsys.readouterr()
        assert exits in (None, code), out + err
        return out or err

    def json(self, *words, exits=0):
        scan = () if "--jobs-from" in words else ("--no-scan",)
        return json.loads(self.wfq("inventory", *words, *scan, "--json", exits=exits))

    def findings(self, *words):
        """By kind and record, all but `no-sop`."""
        found = self.json("attention", *words, exits=None)["findings"]
        return {(f["kind"], f["record"]): f for f in found if f["kind"] != "no-sop"}

    def record(self, id):
        return self.json("show", id)["record"]

    def run(self, name, outcome=SUCCESS):
        self._coordinator = self._coordinator or coordinate(self.fleet)
        run = self.fleet.client.enqueue(name)
        perform_next(self.fleet, settle(self._coordinator), outcome=outcome)
        return run.id

    def age(self, name, by=3 * DAY):
        """As if all had happened so much earlier, and its ledger lines had been pruned."""
        store = self.fleet.store
        times = {store.key("workflow", name): ["expected_from", "created_at"]}
        times[store.key("totals", name)] = ["ended_at:succeeded", "ended_at:failed"]
        times[store.key("meta")] = ["expected_from"]
        for key, fields in times.items():
            for field in fields:
                if store.call("HEXISTS", key, field):
                    store.call("HINCRBY", key, field, -by)
        store.call("DEL", store.key("ledger", name))


@pytest.fixture
def desk(fleet, monkeypatch, capsys):
    monkeypatch.setenv("WFQ_REDIS_URL", fleet.url)
    monkeypatch.setenv("WFQ_PREFIX", fleet.prefix)
    monkeypatch.chdir(fleet.folder)
    return Desk(fleet, capsys)


@pytest.fixture
def alone(offline, monkeypatch, capsys):
    monkeypatch.chdir(offline.folder)
    return Desk(offline, capsys)
