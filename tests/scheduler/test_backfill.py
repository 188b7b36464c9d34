import signal
import time

import pytest

from tests.by_hand import coordinate, join, perform_next, settle
from tests.desk import desk_fixture  # noqa: F401
from tests.scheduler.test_clock import active_clock, waiting
from tests.scheduler.test_options import ECHO, HOURLY, WITH_TIME, key, rewind
from tests.waiting import wait_until
from wfq.client.backfilling import Backfill
from wfq.client.timezone import move_to
from wfq.ledger import backfills, deployments, timezones, triggers
from wfq.model.errors import Refused
from wfq.model.times import DAY, HOUR, format_instant
from wfq.scheduler.advances import advance_of


class NoRoom(Exception):
    pass


def no_room():
    raise NoRoom


@pytest.fixture
def hours(fleet):
    """Those of the day before yesterday."""
    midnight = (fleet.store.now() // DAY - 2) * DAY
    return list(range(midnight, midnight + DAY, HOUR))


def over(first, last):
    return "backfill", "w", "--from", format_instant(first), "--to", format_instant(last)


def keys_in(reply):
    return [row["occurrence_key"] for row in reply["runs"]]


def test_an_interrupted_backfill_goes_on_and_runs_each_occurrence_once(fleet, desk, hours):
    into = WITH_TIME | {"type": {"$ref": "trigger.type"}}
    fleet.deploy("w", ECHO, triggers=[HOURLY | {"into": into}], queue_size=0)
    slow = fleet.spawn(*over(hours[0], hours[4]), "--rate", "1/h")
    fleet.serve()
    wait_until(fleet.ledger)
    slow.send_signal(signal.SIGTERM)
    assert slow.wait(30) == 1
    assert "Stopped with 4 runs to go" in fleet.log()

    reply = desk.json(*over(hours[0], hours[4]), "--rate", "1000/s")
    assert (len(reply["runs"]), reply["already_run"], reply["left"]) == (4, 1, 0)
    wait_until(lambda: len(fleet.ledger()) == 5)
    assert [fleet.client.get_run(line["run_id"]).result(0) for line in fleet.ledger()] == [
        {"a": {"at": format_instant(hour), "type": "interval"}} for hour in hours[:5]
    ]
    assert {line["trigger"] for line in fleet.ledger()} == {"interval"}
    assert "Started 0 runs. 5 occurrences had a run" in desk.text(*over(hours[0], hours[4]))


def test_its_keys_and_times_are_the_clocks(fleet, desk, hours):
    move_to(fleet.store, "Asia/Kathmandu")
    every_kind = [
        HOURLY | {"minutes": 600, "into": WITH_TIME, "stagger": "2h"},
        {"type": "schedule", "cron": "0 8 * * *", "timezone": "principal"},
        {"type": "schedule", "cron": "5 * * * *", "timezone": "principal"},
        {"type": "schedule", "cron": "0 9 * * *", "timezone": "Europe/Paris"},
    ]
    fleet.deploy("w", triggers=[each | {"missed_run": "all"} for each in every_kind])
    rewind(fleet, "w", hours[0] - 1)
    now, zones = fleet.store.now(), timezones.changes(fleet.store)
    offers = [
        o for d in triggers.due(fleet.store, now) for o in advance_of(d, now, 0, zones).offers
    ]
    expected = sorted((format_instant(o.at), o.key) for o in offers if o.at <= hours[-1])
    rows = desk.json(*over(hours[0], hours[-1]), "--dry-run")["runs"]
    assert [(row["scheduled_for"], row["occurrence_key"]) for row in rows] == expected
    assert len(rows) > 25
    assert fleet.keys("run:*") == []


def test_the_clock_and_a_backfill_that_race_start_one_run(fleet, hours):
    fleet.deploy("w", triggers=[HOURLY | {"missed_run": "once"}])
    rewind(fleet, "w", fleet.store.now() - HOUR)
    active_clock(fleet).work()
    [waits] = waiting(fleet)
    rivals = [Backfill(fleet.store, "w", fleet.store.now() - 2 * HOUR, None) for _ in range(2)]
    first, second = (list(rival.carry_out(0, no_room)) for rival in rivals)
    assert [each.duplicate for each in first + second] == [False, False, True, True]
    join(fleet)
    coordinator = coordinate(fleet)
    for _ in first:
        perform_next(fleet, settle(coordinator))
    assert [line["occurrence_key"] for line in fleet.ledger()].count(waits) == 1
    assert (fleet.hints(), waiting(fleet)) == ([], [])


def test_it_never_runs_the_future_nor_what_stagger_still_holds_back(fleet):
    trigger = {"type": "once", "at": format_instant(fleet.store.now() - DAY), "stagger": "7d"}
    fleet.deploy("w", triggers=[HOURLY, trigger])
    gaps = Backfill(fleet.store, "w", fleet.store.now() - 2 * DAY, 2**45).gaps
    assert {gap.timetable.trigger.type for gap in gaps} == {"interval"}
    assert 0 <= fleet.store.now() - gaps[-1].occurrence.at < 2 * HOUR


@pytest.mark.parametrize(("queue_size", "queued"), [(None, 10), (0, 0), (1, 0), (6, 3)])
def test_it_leaves_room_for_live_work(fleet, hours, queue_size, queued):
    limits = {} if queue_size is None else {"queue_size": queue_size}
    fleet.deploy("w", triggers=[HOURLY], max_concurrent_runs=2, **limits)
    with pytest.raises(NoRoom):
        list(Backfill(fleet.store, "w", hours[0], hours[-1]).carry_out(0, no_room))
    assert backfills.crowd(fleet.store, "w", "") == (2, queued)


def test_it_keeps_to_its_rate(fleet, desk, hours):
    fleet.deploy("w", triggers=[HOURLY])
    began = time.monotonic()
    assert keys_in(desk.json(*over(hours[0], hours[3]), "--rate", "20/s")) == list(
        map(key, hours[:4])
    )
    assert time.monotonic() - began >= 3 / 20


def test_what_may_have_lost_its_key_runs_only_by_force_though_retention_is_raised(
    fleet, desk, hours
):
    fleet.configure('[retention]\nkeys = "1d"\n')
    fleet.deploy("w", triggers=[HOURLY])
    error = desk.json(*over(hours[0], hours[1]), exits=1)["error"]
    assert "retention.keys" in error
    assert "oldest 2 of" in error
    fleet.configure("")
    assert "kept for 1d" in desk.json(*over(hours[0], hours[1]), exits=1)["error"]
    assert fleet.keys("run:*") == []
    safe = error.partition("--from ")[2].partition(",")[0]
    assert len(desk.json("backfill", "w", "--from", safe, "--dry-run")["runs"]) > 20
    assert len(desk.json(*over(hours[0], hours[1]), "--force")["runs"]) == 2
    assert desk.json(*over(hours[0], hours[1]))["already_run"] == 2


def test_it_follows_a_deployment_unless_that_changes_the_triggers(fleet, hours):
    fleet.deploy("w", triggers=[HOURLY])
    going = Backfill(fleet.store, "w", hours[0], hours[-1]).carry_out(0, no_room)
    next(going)
    fleet.deploy("w", ECHO, triggers=[HOURLY])
    assert next(going).occurrence_key == key(hours[1])
    fleet.deploy("w", triggers=[HOURLY | {"minutes": 30}])
    with pytest.raises(Refused, match="other triggers"):
        next(going)


def test_what_cannot_be_backfilled_says_why(fleet, desk, hours):
    def error(*words, exits=1):
        return desk.json(*(words or over(hours[0], hours[1])), exits=exits)["error"]

    assert "No workflow named 'w'" in error()
    fleet.deploy("w")
    assert "no enabled time trigger" in error()
    fleet.deploy("w", triggers=[{"type": "schedule", "cron": "0 8 * * *", "timezone": "principal"}])
    assert "wfq timezone" in error()
    fleet.deploy("w", triggers=[HOURLY])
    assert "later than --to" in error(*over(hours[1], hours[0]), exits=2)
    assert "up to 100,000" in error("backfill", "w", "--from", "1970-01-01")
    deployments.set_paused(fleet.store, "w", True)
    assert "wfq resume w" in error()
    assert fleet.keys("run:*") == []


def daily(hour, zone="UTC"):
    return {"type": "schedule", "cron": f"0 {hour} * * *", "timezone": zone}


def whole_day(hours):
    day = format_instant(hours[0])[:10]
    return "backfill", "w", "--from", day, "--to", day


def test_before_any_zone_was_set_todays_counts_unless_that_would_change_keys(fleet, desk, hours):
    move_to(fleet.store, "EST")
    fleet.deploy("w", triggers=[daily("*", "principal")])
    hourly_keys = keys_in(desk.json(*whole_day(hours), "--dry-run"))
    move_to(fleet.store, "Asia/Tokyo")
    assert keys_in(desk.json(*whole_day(hours), "--dry-run")) == hourly_keys
    fleet.deploy("w", triggers=[daily(10, "principal")])
    [row] = desk.json(*whole_day(hours), "--dry-run")["runs"]
    assert row["scheduled_for"] == format_instant(hours[1])
    said = f"to {format_instant(hours[0] + DAY - 1)}, with the principal in Asia/Tokyo."
    assert said in desk.text(*whole_day(hours))
    assert "a date like" in desk.text("backfill", "w", "--from", "yesterday", exits=2)


@pytest.mark.parametrize("zone", ["UTC", "principal"])
def test_days_that_ran_before_a_retiming_run_again_only_by_force(fleet, desk, hours, zone):
    move_to(fleet.store, "Europe/Paris")
    fleet.deploy("w", triggers=[daily(8, zone) | {"into": WITH_TIME}])
    [old] = keys_in(desk.json(*whole_day(hours)))
    join(fleet)
    perform_next(fleet, settle(coordinate(fleet)))
    assert desk.json(*over(hours[0], hours[-1] + DAY), "--dry-run")["warning"] is None
    fleet.deploy("w", triggers=[daily(9, zone)])
    assert old in desk.json(*whole_day(hours), "--dry-run")["warning"]
    assert "--force" in desk.json(*whole_day(hours), exits=1)["error"]
    assert len(desk.json(*over(hours[0] + DAY, hours[-1] + DAY))["runs"]) == 1
    assert len(desk.json(*whole_day(hours), "--force")["runs"]) == 1
