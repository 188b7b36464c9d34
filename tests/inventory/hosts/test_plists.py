import os
import plistlib
import shutil

import pytest

from tests.inventory.hosts.machines import SAMPLES
from wfq.cli.launchctl import LABEL
from wfq.model.host_jobs import MASK
from wfq.model.times import DAY

PHOTOS = SAMPLES / "LaunchAgents/org.example.photos.plist"


def agent(machine, label, **keys):
    content = plistlib.dumps({"Label": label, "Program": "/opt/job", **keys})
    return machine.write(f"home/alice/Library/LaunchAgents/{label}.plist", content)


@pytest.mark.parametrize("binary", [False, True])
def test_a_list_of_calendar_times_gives_a_cron_for_each(machine, binary):
    content = plistlib.dumps(plistlib.loads(PHOTOS.read_bytes()), fmt=plistlib.FMT_BINARY)
    (job,) = machine.scan(machine.write("a.plist", content) if binary else PHOTOS).values()
    assert (job.timing.crons, job.timing.expected_gap) == (("15 7 * * *", "0 19 * * 7"), DAY)
    assert job.launch.calls[0].argv == ("/opt/photos", "My Library", "--api-key", MASK)
    assert (job.user, job.launch.environment["BUCKET"]) == ("alice", MASK)


@pytest.mark.parametrize(
    ("keys", "started_by", "words"),
    [
        ({"StartCalendarInterval": {"Minute": 5}}, "schedule", "at 5 minutes past the hour"),
        ({"StartCalendarInterval": {}}, "schedule", "every minute"),
        ({"StartInterval": 45}, "schedule", "every 45 seconds"),
        ({"StartInterval": 3600}, "schedule", "every hour"),
        ({"StartInterval": 9000}, "schedule", "every 150 minutes"),
        (
            {"StartCalendarInterval": [{"Hour": 9, "Minute": 0, "Weekday": n} for n in (3, 1, 2)]},
            "schedule",
            "at 09:00, Monday through Wednesday",
        ),
        ({"WatchPaths": ["/in"]}, "event", "when /in changes"),
        ({"RunAtLoad": True}, "event", "when it is loaded"),
        ({"KeepAlive": True, "StartInterval": 60}, "always-on", "always on"),
        ({"KeepAlive": {"SuccessfulExit": False}}, "always-on", "always on"),
        ({"KeepAlive": False, "MachServices": {"a": True}}, "on-demand", "on demand"),
    ],
)
def test_the_keys_say_what_starts_a_job(machine, keys, started_by, words):
    timing = machine.scan(agent(machine, "job", **keys))["job"].timing
    assert (timing.started_by, timing.words) == (started_by, words)


def test_launchd_says_what_is_loaded_disabled_and_failing(machine, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 501)
    shutil.copytree(SAMPLES / "LaunchDaemons", machine.root / "Library/LaunchDaemons")
    for label in ("fails", "turned-off", "com.apple.own", LABEL):
        agent(machine, label, StartInterval=60)
    agent(machine, "stays", RunAtLoad=True)
    agent(machine, "off", Disabled=True)
    machine.program(
        "launchctl",
        r"""case $1 in
        list) printf 'PID\tStatus\tLabel\n-\t78\tfails\n412\t-15\tstays\n';;
        print-disabled) printf 'disabled services = {\n\t"turned-off" => disabled\n}\n';;
        esac""",
    )
    jobs = machine.scan()
    assert {k: (v.enabled, v.installed, v.last_result) for k, v in jobs.items()} == {
        "fails": (True, True, "failed"),
        "stays": (True, True, None),
        "turned-off": (False, False, None),
        "off": (False, False, None),
        "org.example.sync": (True, None, None),
    }
    assert jobs["stays"].timing.started_by == "always-on"
    assert (jobs["org.example.sync"].user, jobs["org.example.sync"].timing.minutes) == ("_sync", 15)


def test_a_bad_plist_is_named_with_its_fault(machine):
    agent(machine, "good")
    agent(machine, "hour", StartCalendarInterval={"Hour": 24})
    agent(machine, "type", ProgramArguments="hunter2")
    agent(machine, "cut").write_bytes(PHOTOS.read_bytes()[:400])
    assert list(machine.scan()) == ["good"]
    cut, hour, kind = (problem.cause for problem in machine.report.problems)
    assert "plutil" in cut
    assert "no hour '24'" in hour
    assert "ProgramArguments" in kind
    assert "hunter2" not in kind
