"""The inventory as people and programs read it, and what a take costs."""

import os
import re
import sys
from pathlib import Path

import pytest

from tests.fleet import shell
from tests.inventory.desk import HOURLY, counted, cron
from tests.inventory.test_jobs import report
from wfq.inventory import checkout
from wfq.inventory.stocktaker import Stocktaker
from wfq.ledger.store import Store
from wfq.model.settings import Settings


def test_a_definition_fills_its_card_and_links_go_both_ways(fleet, desk):
    fleet.write("how.md", "")
    fleet.deploy("first", triggers=HOURLY)
    fleet.deploy(
        "second",
        {
            "ask": {"kind": "human", "prompt": "?"},
            "nap": {"kind": "wait", "duration": "1s"},
            "do": shell(),
        },
        triggers=[{"type": "after", "workflow": "first", "into": {}}],
        description="Follow.",
        input={"type": "object", "properties": {"a": {}, "b": {}}},
        output={"description": "A receipt"},
        result={},
        sop="how.md",
        destination="Mail",
    )
    first, second = desk.json("list")["records"]
    assert (first["started_by"], first["expected_gap_ms"]) == ("schedule", 3_600_000)
    assert first["next_run"].endswith(":00:00.000Z")
    assert first["links"] == [{"relation": "followed-by", "id": "second"}]
    assert second["links"] == [{"relation": "after", "id": "first"}]
    steps = [(each["id"], each["executor"]) for each in second["card"].pop("steps")]
    assert steps == [("ask", "human"), ("nap", None), ("do", "code")]
    slots = ["Follow.", "an object with a and b", "how.md", "A receipt", "Mail"]
    assert list(second["card"].values()) == slots
    everything = desk.json("json")
    assert everything["summary"]["full_cards"] == 1
    assert [(f["kind"], f["record"]) for f in everything["findings"]] == [("no-sop", "first")]


def test_text_fits_80_columns_and_sums_up_a_long_list(fleet, desk):
    for number in range(9):
        fleet.define(f"billing/invoice-{number}", triggers=HOURLY, description="word " * 40)
    id = report(fleet)
    for words in ("summary", "list", "attention", "show billing/invoice-1", f"show {id}"):
        said = desk.wfq("inventory", *words.split(), exits=None)
        assert all(len(line) <= 80 or str(fleet.folder) in line for line in said.splitlines()), said
    assert "and 4 more" in desk.wfq("inventory", "attention", exits=1)
    assert "invoice-8 is not deployed" in desk.wfq("inventory", "attention", "--all", exits=1)


def test_the_list_says_when_each_starts(offline, alone):
    offline.define("often", triggers=[{"type": "interval", "minutes": 1}])
    offline.define("weekdays", triggers=cron("0 9 * * 1-5"))
    _, often, weekdays = alone.wfq("inventory", "list", "--no-scan").splitlines()
    assert " every minute " in often
    assert " at 09:00, Mon-Fri " in weekdays
    assert "No record matches" in alone.wfq("inventory", "list", "--no-scan", "--namespace=none")


@pytest.mark.parametrize(
    ("words", "exits", "said"),
    [
        ("show", 2, "Name a record"),
        ("show digets", 1, "Did you mean digest?"),
        ("list digest", 2, "takes no id"),
        ("acknowledge --namespace a", 2, "--namespace goes with"),
        ("attention --fail-on drfit", 2, "Did you mean drift?"),
        ("acknowledge --dir nowhere", 1, "There is no home"),
    ],
)
def test_a_wrong_command_gets_its_mend(offline, alone, words, exits, said):
    offline.define("digest")
    assert said in alone.json(*words.split(), exits=exits)["error"]


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS allows no such name")
def test_a_file_whose_name_is_not_utf_8_is_an_invalid_record(fleet, api):
    fleet.write(os.fsdecode(b"caf\xe9.workflow.yaml"), "")
    [record] = api.caller().get("/v1/inventory").json()["records"]
    assert not record["valid"]


def test_the_overlay_in_the_docs_is_valid(offline, alone):
    page = (Path(__file__).parents[2] / "docs/inventory.md").read_text()
    offline.write("inventory.yaml", re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    offline.define("daily-digest")
    assert alone.findings() == {}
    assert alone.record("daily-digest")["card"]["destination"] == "The team's channel"


def test_a_token_with_a_namespace_hears_of_nothing_outside_it(fleet, desk, api):
    fleet.deploy("secret")
    triggers = [*HOURLY, {"type": "after", "workflow": "secret"}]
    fleet.deploy("shop/backup", triggers=triggers)
    report(fleet, name="backup")
    whole = api.caller("read").get("/v1/inventory").json()
    assert whole["summary"] == desk.json("summary")["summary"]
    assert (whole["summary"]["records"], whole["summary"]["findings"]["possible-duplicate"]) == (
        3,
        1,
    )

    fleet.define("shop/slip", {"call": {"kind": "workflow", "workflow": "secrte"}})
    assert "Did you mean secret" in desk.findings()["invalid", "shop/slip"]["message"]
    reply = api.caller("read", namespace="shop").get("/v1/inventory")
    assert (reply.json()["summary"]["records"], reply.json()["hosts"]) == (2, [])
    assert "secret" not in reply.text
    assert ":crontab:" not in reply.text
    assert api.caller("enqueue").get("/v1/inventory").status_code == 403


def test_a_repeated_take_validates_only_what_changed_in_as_few_round_trips(
    fleet, desk, monkeypatch
):
    def cost():
        trips.clear()
        validations.clear()
        kept.take()
        return len(trips), len(validations)

    trips = counted(monkeypatch, Store, "_exchange")
    validations = counted(monkeypatch, checkout, "validate")
    kept = Stocktaker(fleet.store, Settings.read())
    costs = []
    for numbers in (range(2), range(2, 12)):
        for number in numbers:
            fleet.deploy(f"w{number}", triggers=HOURLY)
            desk.run(f"w{number}")
        kept.take()
        costs.append(cost())
    assert costs[0] == costs[1] == (costs[0][0], 0)
    fleet.deploy("w3", description="Changed.")
    fleet.write("notes.txt", "")
    assert cost()[1] == 1


def test_a_later_process_knows_a_large_home_and_sees_what_has_changed(offline, alone, monkeypatch):
    monkeypatch.setattr(checkout, "_WORTH_KEEPING", 2)
    offline.write("go.sh", "")
    offline.define("plain", triggers=HOURLY)
    offline.define("child", triggers=[])
    offline.define("parent", {"call": {"kind": "workflow", "workflow": "child"}})
    offline.define("script", {"go": shell(argv=["sh", "go.sh"])}, files=["go.sh"])
    first = alone.json("list")
    validations = counted(monkeypatch, checkout, "validate")
    assert alone.json("list") == first
    assert [path.name for _, path, _ in validations if "plain" in path.name] == []

    offline.define("child")
    (offline.home.root / "go.sh").unlink()
    assert [each["id"] for each in alone.json("list")["records"] if not each["valid"]] == ["script"]
    for path in (Settings.read().cache_dir / "inventory").iterdir():
        path.write_bytes(path.read_bytes()[:100])
    assert len(alone.json("list")["records"]) == 4


def test_a_take_after_a_warm_up_validates_nothing(fleet, monkeypatch):
    fleet.deploy("one")
    taker = Stocktaker(fleet.store, Settings.read(fleet.home.root))
    taker.warm_up()
    validations = counted(monkeypatch, checkout, "validate")
    assert [each.id for each in taker.take().records] == ["one"]
    assert not validations


def test_with_no_fleet_the_series_of_snapshots_is_today(offline):
    offline.define("one")
    [today] = offline.json("inventory", "snapshot")["snapshots"]
    assert today["summary"]["runtimes"]["workflow"] == 1
