"""Missing, orphan, drift and invalid: the home's files against what is deployed."""

import json
import shutil

import pytest

from tests.fleet import shell
from tests.inventory.desk import HOURLY, cron
from wfq.inventory.stocktaker import Stocktaker
from wfq.model.settings import Settings

CHILD = {"call": {"kind": "workflow", "workflow": "child"}}
FREE = "usd_per_million_in = 0\nusd_per_million_out = 0"  # Redis gives these back as 0.0
SCRIPT = {"go": {"kind": "command", "side_effects": ["none"], "argv": ["sh", "go.sh"]}}


def test_missing_and_orphan_fail_a_build_until_they_are_acknowledged(fleet, desk):
    fleet.deploy("fine")
    fleet.define("new", triggers=HOURLY)
    fleet.deploy("old")
    fleet.home.path_of("old").unlink()
    found = desk.findings()
    assert list(found) == [("missing", "new"), ("orphan", "old")]
    assert "`wfq deploy new`" in found["missing", "new"]["message"]
    assert desk.json("attention", exits=1)["blocking"] == 2
    baseline = fleet.home.root / "inventory-baseline.json"
    assert not baseline.exists()

    assert len(desk.json("acknowledge")["added"]) == 2
    assert json.loads(baseline.read_text()) == {"format": 1, "missing": ["new"], "orphan": ["old"]}
    assert desk.json("attention")["acknowledged"] == 2
    assert all(each["acknowledged"] for each in desk.findings("--all").values())

    fleet.define("newer")
    assert desk.json("attention", exits=1)["blocking"] == 1
    fleet.deploy("new")
    assert desk.json("acknowledge")["removed"] == [{"kind": "missing", "record": "new"}]


def test_acknowledging_with_no_fleet_keeps_what_only_a_fleet_shows(fleet, desk, monkeypatch):
    fleet.define("new")
    desk.json("acknowledge")
    monkeypatch.delenv("WFQ_REDIS_URL")
    assert desk.json("acknowledge")["entries"] == 1


def test_the_last_file_of_a_home_leaves_an_orphan(fleet, desk):
    fleet.deploy("only")
    fleet.home.path_of("only").unlink()
    assert list(desk.findings()) == [("orphan", "only")]


def test_with_no_home_cards_come_from_the_bundles_and_nothing_is_an_orphan(fleet, desk):
    fleet.deploy("child")
    fleet.deploy("w", CHILD, description="Call it.", destination="Nowhere", triggers=HOURLY)
    at_home = desk.record("w")
    shutil.rmtree(fleet.home.root)
    assert desk.record("w") == at_home | {
        "declared": None,
        "next_run": desk.record("w")["next_run"],
    }
    assert desk.findings() == {}
    (fleet.home.root / ".wfq").mkdir(parents=True)
    assert desk.findings() == {}


def test_a_workflow_that_is_only_a_step_of_another_needs_no_deployment(fleet, desk):
    fleet.define("child")
    fleet.deploy("parent", CHILD, triggers=HOURLY)
    assert desk.findings() == {}
    assert desk.record("child")["links"] == [{"relation": "called-by", "id": "parent"}]


def test_an_invalid_file_is_a_record_with_a_finding(fleet, desk):
    fleet.deploy("broken", description="As deployed.")
    fleet.write("broken.workflow.yaml", "steps: [")
    fleet.define("typo", triggers=cron("61 * * * *"), description="As written.")
    found = desk.findings()
    assert list(found) == [("invalid", "broken"), ("invalid", "typo")]
    assert "typo.workflow.yaml:8: " in found["invalid", "typo"]["message"]
    records = desk.json("list")["records"]
    assert [(r["valid"], r["card"]["purpose"]) for r in records] == [
        (False, "As deployed."),
        (False, "As written."),
    ]
    assert desk.json("attention", exits=1)["blocking"] == 2


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("go.sh", "echo 2", "in go.sh."),
        ("actions/A_X/action.py", "def execute(input, ctx): return 2", "actions/A_X/action.py"),
        ("actions/A_X/more.py", "", "actions/A_X/more.py"),
        ("data/2.txt", "", "data/2.txt"),
        ("kid.sh", "echo 2", "a workflow that it calls"),
        ("ask.md", "Really?", "a prompt"),
        ("w.workflow.yaml", None, "its definition"),
    ],
)
def test_drift_names_what_changed_even_to_a_long_lived_reader(fleet, desk, file, text, words):
    for name in ("go.sh", "kid.sh", "data/1.txt", "ask.md"):
        fleet.write(name, "echo 1")
    fleet.action("A_X", "def execute(input, ctx): return 1", side_effects=["none"])
    fleet.define("child", {"go": SCRIPT["go"] | {"argv": ["sh", "kid.sh"]}})
    more = {"act": {"uses": "A_X"}, "ask": {"kind": "human", "prompt_file": "ask.md"}}
    fleet.deploy("w", SCRIPT | CHILD | more, files=["data/*"] * file.startswith("data"))
    kept = Stocktaker(fleet.store, Settings.read())
    assert not kept.take().summary.findings["drift"]

    path = fleet.home.root / file
    before = path.read_text() if path.exists() else None
    fleet.write(file, before + "\n# more" if text is None else text)
    assert list(found := desk.findings()) == [("drift", "w")]
    assert words in found["drift", "w"]["message"]
    assert found["drift", "w"]["message"] in [each.message for each in kept.take().findings]
    desk.json("attention")
    desk.json("attention", "--fail-on", "late,drift", exits=1)

    path.unlink() if before is None else path.write_text(before)
    assert not kept.take().summary.findings["drift"]


def test_a_schedule_edited_on_the_fleet_is_drift_until_it_is_pulled(fleet, desk, api):
    fleet.deploy("w", triggers=cron("0 8 * * *"))
    shutil.move(fleet.home.root, away := fleet.folder / "away")
    caller = api.caller()
    [schedule] = caller.get("/v1/schedules").json()["schedules"]
    assert caller.patch(f"/v1/schedules/{schedule['id']}", json={"cron": "0 9 * * 1"}).is_success
    shutil.move(away, fleet.home.root)
    assert "`wfq pull w`" in desk.findings()["drift", "w"]["message"]
    assert desk.record("w")["starts"] == ["at 09:00, only on Monday, in UTC"]
    desk.wfq("pull", "w")
    assert desk.findings() == {}


def test_pause_edits_the_file_and_is_no_drift_but_the_same_by_hand_is(fleet, desk):
    fleet.deploy("child")
    fleet.deploy("w", CHILD, triggers=HOURLY)
    for name in ("w", "child"):
        desk.wfq("pause", name)
    assert desk.findings() == {}
    desk.wfq("resume", "w")
    fleet.define("w", CHILD, triggers=HOURLY, enabled=False)
    assert "whether it is enabled" in desk.findings()["drift", "w"]["message"]


def test_a_changed_or_broken_configuration_is_found(fleet, desk):
    fleet.configure('[lanes.sol]\nurl = "http://localhost"\nmodel = "m"\n' + FREE)
    fleet.deploy("w", {"a": shell()})
    assert desk.findings() == {}
    fleet.write("wfq.toml", '[periods]\non_time = "2m"')
    assert list(desk.findings()) == [("drift", "wfq.toml")]
    fleet.write("wfq.toml", "[periods")
    assert list(desk.findings()) == [("invalid", "wfq.toml")]
