import os
import re
import shutil
import subprocess
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from oncalendar import TzIterator

from tests.inventory.hosts.machines import SAMPLES
from wfq.model.host_jobs import MASK, Call
from wfq.model.times import DAY, parse_instant, to_datetime, to_instant
from wfq.model.triggers import TimeTrigger
from wfq.scheduler.timetable import Timetable, upcoming

ANALYZE = shutil.which("systemd-analyze")
CALENDARS = [
    *("minutely", "weekly", "quarterly", "*:0/20", "*:5/20", "1/6:30", "Sat..Sun 9..17/4:10"),
    *("*-*-1/2 12:00", "*-1/3-15,31 6:00 UTC", "Mon,Wed..Fri *-12-* 23:59 Asia/Kolkata"),
]


def timing(machine, settings):
    machine.write("units/job.service", "[Service]\nExecStart=/bin/true")
    return machine.scan(machine.write("units/job.timer", f"[Timer]\n{settings}"))["job"].timing


def test_a_timer_is_read_with_its_service_and_their_drop_ins(machine):
    job = machine.scan(SAMPLES / "system")["report"]
    assert (job.id.partition(":")[2], job.user) == ("systemd:report", "sales")
    assert job.description == "Sales report"
    assert job.timing.crons == ("30 8 * * 1-5", "0 10,16 * * 0,6")
    assert (job.timing.timezone, job.timing.catches_up) == ("Europe/Paris", True)
    assert job.timing.differences == ()
    script = f"/opt/report --title 'Sales, 100%' --token {MASK} --lang=\"${{LANG}}\""
    assert job.launch.calls == (
        Call(("/usr/bin/mkdir", "out"), may_fail=True),
        Call(("/bin/sh", "-c", script)),
    )
    assert (job.launch.folder, job.launch.environment["DB_PASSWORD"]) == ("/srv/sales", MASK)
    assert job.launch.left_out == ("These settings are not carried over: Nice.",)
    assert machine.problems == []


@pytest.mark.parametrize("calendar", CALENDARS)
def test_a_calendars_crons_fire_when_it_does(machine, calendar):
    found, now = timing(machine, f"OnCalendar={calendar}"), parse_instant("2031-04-01T00:00:30Z")
    triggers = (TimeTrigger("schedule", cron, found.timezone) for cron in found.crons)
    ours = list(upcoming([Timetable("job", each) for each in triggers], now, 40))
    start = to_datetime(now).astimezone(ZoneInfo("America/New_York"))
    assert ours == list(map(to_instant, islice(TzIterator(calendar, start), 40)))
    if ANALYZE:
        argv = [ANALYZE, "calendar", "--iterations=40", f"--base-time=@{now // 1000}", calendar]
        said = subprocess.check_output(argv, env={"TZ": "America/New_York"}, text=True)
        times = re.findall(r"\(in UTC\): \w+ (\S+) (\S+)", said)
        assert ours == [parse_instant(f"{day}T{time}Z") for day, time in times]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ("OnCalendar=*-*~01", "end of the month"),
        ("OnCalendar=Sun *-*-1..7", "both the weekday and the date"),
        ("OnCalendar=*:*:0/30", "more than once a minute"),
        ("OnCalendar=2090-*-01", "some years"),
        ("OnCalendar=*-02-30", "never comes"),
        ("OnCalendar=1:00 UTC\nOnCalendar=2:00 Asia/Tokyo", "several zones"),
        ("OnCalendar=daily\nOnCalendar=now and then", "cannot read"),
        ("OnCalendar=daily\nOnUnitActiveSec=90", "whole minutes"),
        ("OnUnitActiveSec=2 fortnights", "cannot read"),
        ("OnBootSec=1min", "1m after boot"),
    ],
)
def test_times_that_wfq_cannot_say_give_no_triggers_and_a_reason(machine, settings, reason):
    found = timing(machine, settings)
    assert (found.crons, found.minutes) == ((), None)
    assert reason in found.inexpressible


@pytest.mark.parametrize(
    ("settings", "difference"),
    [
        ("OnCalendar=12:00:30", "on the minute"),
        ("OnCalendar=5/5:30", "does not divide"),
        ("OnCalendar=2:30", "the clocks jump over"),
        ("OnCalendar=12:00\nRandomizedDelaySec=1h", "up to 1h late"),
        ("OnCalendar=12:00\nOnBootSec=60", "also ran 1m after boot"),
        ("OnUnitInactiveSec=2h", "from its last end"),
    ],
)
def test_times_that_wfq_can_nearly_say_state_the_difference(machine, settings, difference):
    (stated,) = timing(machine, settings).differences
    assert difference in stated


def test_a_calendar_with_no_cron_still_has_a_gap_and_a_next_run(machine):
    found = machine.scan(SAMPLES / "system/close-books.timer")["close-books"].timing
    assert found.expected_gap == 31 * DAY
    assert to_datetime(found.next_run).day == 1  # 23:00 in New York


@pytest.fixture
def packaged(machine):
    shutil.copytree(SAMPLES / "system", machine.root / "usr/lib/systemd/system")
    wants = machine.root / "etc/systemd/system/timers.target.wants"
    wants.mkdir(parents=True)
    for name in ("report.timer", "dump@shop.timer", "close-books.timer"):
        (wants / name).symlink_to(f"/usr/lib/systemd/system/{name}")
    return machine


def test_links_say_what_is_enabled_where_systemd_does_not_answer(packaged):
    packaged.program("systemctl", "exit 1")
    (packaged.root / "etc/systemd/system/close-books.timer").symlink_to(os.devnull)
    packaged.write("home/alice/.config/systemd/user/mine.timer", "[Timer]\nOnCalendar=daily\n?")
    packaged.write("home/alice/.config/systemd/user/mine.service", "[Service]\nExecStart=%h/run")
    jobs = packaged.scan()
    enabled = {"report": True, "dump@shop": True, "close-books": False, "mine": False}
    assert {name: job.enabled for name, job in jobs.items()} == enabled
    assert {(job.installed, job.records_runs) for job in jobs.values()} == {(None, False)}
    assert (jobs["dump@shop"].command, jobs["dump@shop"].timing.minutes) == ("/opt/dump shop", 90)
    assert (jobs["mine"].user, jobs["mine"].command) == ("alice", f"{os.environ['HOME']}/run")
    assert packaged.problems == [("mine.timer", 3)]


def test_systemd_says_what_is_loaded_and_how_it_last_went(packaged):
    packaged.program(
        "systemctl",
        """[ "$1 $2" = "--system show" ] && cat <<END
LastTriggerUSec=Mon 2031-03-03 07:30:02 UTC
Result=success
Id=report.timer
ActiveState=active

Result=exit-code
ExecMainExitTimestamp=Mon 2031-03-03 07:30:09 UTC
Id=report.service
ActiveState=failed

LastTriggerUSec=n/a
Id=dump@shop.timer
ActiveState=active

Result=success
ExecMainExitTimestamp=
Id=dumper@shop.service
END""",
    )
    assert {k: (v.installed, v.last_run, v.last_result) for k, v in packaged.scan().items()} == {
        "report": (True, parse_instant("2031-03-03T07:30:02Z"), "failed"),
        "dump@shop": (True, None, None),
        "close-books": (False, None, None),
    }
