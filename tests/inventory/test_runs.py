"""Late, failing and no run record, and the alert for the first."""

import json
from datetime import UTC, datetime

import pytest

from tests.by_hand import coordinate
from tests.fleet import shell
from tests.inventory.desk import FAILURE, HOURLY, counted, cron
from tests.waiting import wait_until
from wfq.inventory.late_alerts import Lookout
from wfq.inventory.lateness import expected_gap, overdue
from wfq.ledger import schedules, snapshots, standings
from wfq.model.times import DAY, HOUR, MINUTE, format_instant, local_now, to_instant
from wfq.model.triggers import TimeTrigger

LATE = ("late", "w")


def at(month, day, hour=9, minute=0):
    return to_instant(datetime(2026, month, day, hour, minute, tzinfo=UTC))


def timed(*crons):
    return [TimeTrigger("schedule", each, "UTC") for each in crons]


def test_a_workflow_is_late_after_twice_its_gap_though_its_lines_are_pruned(fleet, desk):
    fleet.deploy("w", triggers=HOURLY)
    assert desk.findings() == {}
    run = desk.run("w")
    assert desk.record("w")["last_run_id"] == run
    desk.age("w", 2 * HOUR)
    assert desk.findings() == {}
    record = desk.record("w")
    assert (record["run_count"], record["last_status"]) == (1, "succeeded")
    desk.age("w", 2 * MINUTE)
    assert "last ran 2 hours ago" in desk.findings()[LATE]["message"]
    desk.run("w")
    assert desk.findings() == {}


def test_one_that_has_been_due_has_no_run_record_and_is_then_late(fleet, desk):
    fleet.deploy("w", triggers=HOURLY)
    desk.age("w", HOUR + 2 * MINUTE)
    assert list(desk.findings()) == [("no-run-record", "w")]
    desk.age("w", HOUR)
    assert "has never run" in desk.findings()[LATE]["message"]


@pytest.mark.parametrize(
    ("stop", "go"),
    [
        ("pause w", "resume w"),
        ("pause --all", "resume --all"),
        ("hold w", "release w"),
        ("hold --all", "release --all"),
    ],
)
def test_time_under_a_pause_or_a_hold_does_not_count(fleet, desk, stop, go):
    fleet.deploy("w", triggers=HOURLY)
    desk.age("w")
    assert LATE in desk.findings()
    desk.wfq(*stop.split())
    desk.age("w")
    assert desk.findings() == {}
    desk.wfq(*go.split())
    assert desk.findings() == {}
    desk.age("w")
    assert LATE in desk.findings()


def test_nor_does_time_with_a_schedule_paused_disabled_or_not_yet_deployed(fleet, desk):
    fleet.deploy("w", triggers=HOURLY)
    [schedule] = schedules.every(fleet.store)
    changes = [
        lambda: schedules.set_paused(fleet.store, schedule.id, True),
        lambda: schedules.set_paused(fleet.store, schedule.id, False),
        lambda: fleet.deploy("w", triggers=HOURLY, enabled=False),
        lambda: fleet.deploy("w", triggers=HOURLY),
        lambda: fleet.deploy("w", triggers=cron("0 * * * *")),
    ]
    for change in changes:
        desk.age("w")
        change()
        assert desk.findings() == {}
    desk.age("w")
    fleet.deploy("w", triggers=cron("0 * * * *"), description="The same schedule.")
    assert LATE in desk.findings()


def test_what_does_not_recur_or_is_still_going_is_never_late(fleet, desk):
    once = {"type": "once", "at": format_instant(local_now() - DAY)}
    kinds = {"once": [once], "manual": [{"type": "manual"}], "going": HOURLY}
    kinds["after"] = [{"type": "after", "workflow": "manual"}]
    for name, triggers in kinds.items():
        fleet.deploy(name, triggers=triggers)
    fleet.client.enqueue("going")
    coordinate(fleet)
    for name in kinds:
        desk.age(name, 90 * DAY)
    assert desk.findings() == {}


def test_a_workflow_that_begins_on_a_laptop_may_wait_for_it(fleet, desk):
    fleet.deploy("w", {"a": shell(needs=["mac.files"])}, triggers=HOURLY)
    desk.age("w", 20 * HOUR)
    assert desk.findings() == {}
    desk.age("w", 7 * HOUR)
    assert LATE in desk.findings()


@pytest.mark.parametrize(
    ("crons", "last", "late", "gap"),
    [
        (["0 9 * * 1-5"], at(10, 2), at(10, 6), 3 * DAY),  # from a Friday to a Tuesday
        (["0 9 1 * *"], at(1, 1), at(3, 1), 31 * DAY),
        (["0 9-17 * * *"], at(10, 2, 17), at(10, 3, 10), 16 * HOUR),
        (["0 9 * * *"], at(10, 2, 8, 59), at(10, 4, 8, 59), DAY),  # a run by hand
        (["0 9 * * *", "0 21 * * *"], at(10, 2), at(10, 3), 12 * HOUR),
        (["0 9 * * 1", "0 9 1 * *"], at(10, 5), at(10, 19), 7 * DAY),
        (["0 9 29 2 *"], at(1, 1), None, 1461 * DAY),
    ],
)
def test_an_uneven_schedule_is_judged_by_its_own_times(crons, last, late, gap):
    twice = overdue("w", timed(*crons), last).twice
    assert twice == late if late else twice > last + 6 * 365 * DAY
    assert expected_gap(timed(*crons)) == gap


def test_a_renamed_workflow_keeps_its_runs(fleet, desk):
    fleet.deploy("old", triggers=HOURLY)
    run = desk.run("old")
    desk.wfq("rename", "old", "w")
    fleet.json("deploy", "--all", "--confirm", "all", env={"WORKFLOWS_DEPLOY_APPROVED": "all"})
    assert desk.findings() == {}
    [record] = desk.json("list")["records"]
    assert (record["id"], record["last_run_id"], record["run_count"]) == ("w", run, 1)
    desk.age("old", 1)
    assert desk.record("w")["run_count"] == 1


def test_failing_lasts_until_a_run_succeeds(fleet, desk):
    fleet.deploy("w", triggers=HOURLY)
    run = desk.run("w", FAILURE)
    assert f"`wfq inspect {run[:8]}`" in desk.findings()["failing", "w"]["message"]
    desk.age("w", MINUTE)
    assert desk.findings()["failing", "w"]["severity"] == "high"
    desk.run("w")
    assert desk.findings() == {}


def test_with_no_fleet_runs_come_from_the_file(offline, alone):
    for name in ("w", "never", "bad", "off"):
        steps = {"a": shell("exit 1")} if name == "bad" else None
        offline.define(name, steps, triggers=HOURLY, enabled=name != "off")
    then = format_instant(local_now() - DAY)
    line = {"run_id": "r", "occurrence_key": "k", "status": "succeeded"}
    line |= {"started_at": then, "finished_at": then}
    lines = (json.dumps(line | {"workflow": name}) for name in ("w", "off"))
    offline.write(".wfq/runs.jsonl", "\n".join(["not json", *lines, ""]))
    offline.json("run", "bad", exits=1)
    assert list(alone.findings()) == [LATE, ("failing", "bad"), ("no-run-record", "never")]
    alone.wfq("rename", "w", "renamed")
    assert alone.record("renamed")["run_count"] == 1


def late_alerts_of(fleet):
    return [
        (each["workflow"], each["severity"]) for each in fleet.alerts() if each["kind"] == "late"
    ]


def test_an_episode_raises_one_alert_and_a_relapse_another(fleet, desk):
    def look(times=1):
        for _ in range(times):
            fleet.store.call("DEL", fleet.store.key("late-turn"))
            Lookout(fleet.store).look(0)
        return len(late_alerts_of(fleet))

    fleet.deploy("w", triggers=HOURLY, alert="critical")
    assert look(2) == 0
    desk.age("w")
    assert [look(), look(), look(3)] == [0, 1, 1]
    fleet.client.enqueue("w").stop()
    look()
    coordinate(fleet)
    assert look(2) == 1
    desk.age("w")
    fleet.store.call("HINCRBY", fleet.store.key("totals", "w"), "ended_at:stopped", -DAY)
    assert look(3) == 2
    assert set(late_alerts_of(fleet)) == {("w", "critical")}


def test_a_look_reads_only_the_workflows_that_could_be_late_by_now(fleet, desk, monkeypatch):
    for name in ("fine", "late", "paused", "one-paused"):
        fleet.deploy(name, triggers=HOURLY, enabled=name != "paused")
    fleet.deploy("manual")
    schedules.set_paused(fleet.store, schedules.of_workflow(fleet.store, "one-paused")[0].id, True)
    for name in ("late", "paused"):
        desk.age(name)
    lookout, reads = Lookout(fleet.store), counted(monkeypatch, standings, "read")

    def read_after(ahead):
        fleet.store.call("DEL", fleet.store.key("late-turn"))
        monkeypatch.setattr(fleet.store, "now", lambda: local_now() + ahead)
        lookout.look(0)
        return reads[-1][1]

    assert len(read_after(0)) == 5
    assert read_after(HOUR) == ["late", "one-paused"]
    assert read_after(3 * HOUR) == ["fine", "late", "one-paused", "paused"]


def test_coordinators_with_no_clock_alert_once_and_record_the_day(fleet, desk):
    fleet.periods(inventory="1s")
    for day in range(snapshots.KEPT):
        fleet.store.call("HSET", fleet.store.key("snapshots"), format_instant(day * DAY)[:10], "?")
    for name in ("w", "x"):
        fleet.deploy(name, triggers=HOURLY)
    desk.age("w")
    for _ in range(2):
        fleet.start("coordinator")
    wait_until(lambda: late_alerts_of(fleet))
    desk.age("x")
    fleet.deploy("x", triggers=HOURLY, alert="high")
    wait_until(lambda: ("x", "high") in late_alerts_of(fleet))
    assert late_alerts_of(fleet) == [("w", "normal"), ("x", "high")]

    [today] = wait_until(lambda: desk.json("snapshot")["snapshots"])
    assert (today["format"], today["summary"]["records"], today["has_home"]) == (1, 2, True)
    assert today["date"] in desk.wfq("inventory", "snapshot")
    wait_until(lambda: len(snapshots.every(fleet.store)) == snapshots.KEPT)
