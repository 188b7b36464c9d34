import os
import shutil

import pytest

from tests.inventory.hosts.machines import SAMPLES
from wfq.inventory.hosts import survey
from wfq.model.host_jobs import MASK
from wfq.model.times import DAY, HOUR, MINUTE, to_datetime


def test_a_users_crontab_gives_a_job_for_each_line(machine):
    jobs = machine.scan(SAMPLES / "alice.crontab")
    assert {name: (job.line, job.timing.crons, job.enabled) for name, job in jobs.items()} == {
        "rotate": (7, ("0 0 * * *",), True),
        "backup": (8, ("30 2 * * mon-fri",), True),
        "poll": (9, ("*/15 9-17 * jan,jul 7",), True),
        "mail": (10, ("0 8 1 * *",), True),
        "prune": (11, ("0 4 * * *",), False),
        "tunnel": (12, (), True),
        "parked": (13, (), True),
        "lucky": (18, ("0 9 13 * 5",), True),
    }
    backup, lucky = jobs["backup"], jobs["lucky"]
    assert backup.command.endswith('--to "db #1" > /var/log/backup-$(date +%F).log')
    assert (backup.user, backup.timing.timezone) == ("alice", "America/New_York")
    assert backup.timing.words == "at 02:30, Monday through Friday"
    assert backup.launch.environment == {
        "PATH": "/opt/bin:/usr/bin:/bin",
        "SHELL": "/bin/sh",
        "API_TOKEN": MASK,
    }
    assert jobs["mail"].command == f"mail -s Rent bob@example.com%{MASK}"
    assert (jobs["tunnel"].timing.started_by, jobs["parked"].timing.words) == ("event", "never")
    assert (lucky.timing.timezone, lucky.launch.calls[0].argv[0]) == ("Asia/Tokyo", "/bin/bash")
    assert to_datetime(lucky.timing.next_run).hour == 0
    assert jobs["prune"].timing.next_run is None
    assert machine.problems == [("alice.crontab", 14), ("alice.crontab", 15)]
    assert "no minute '61'" in machine.report.problems[0].cause


@pytest.mark.parametrize(
    ("times", "gap"),
    [
        ("*/25 * * * *", 25 * MINUTE),
        ("0 9-17 * * *", 16 * HOUR),
        ("0 9 * * 1-5", 3 * DAY),
        ("0 9 * * Sunday", 7 * DAY),
        ("0 9 13 * 5", 7 * DAY),
        ("0 0 31 * *", 61 * DAY),
        ("0 0 29 2 *", 1461 * DAY),
    ],
)
def test_the_expected_gap_is_the_longest_between_two_runs(machine, times, gap):
    assert machine.scan(machine.write("tab", f"{times} job"))["job"].timing.expected_gap == gap


def test_no_secret_is_anywhere_in_a_report(machine):
    assert len(machine.scan(SAMPLES)) == 15
    assert "hunter2" not in repr(machine.report)


def test_an_id_outlasts_moving_a_line_and_commenting_it_out(machine):
    lines = ["0 1 * * * a", "0 2 * * * a", "0 1 * * * a --token=x", "0 1 * * * a --token=y"]

    def ids(text):
        machine.scan(machine.write("tab", "\n".join(text)))
        return [job.id for job in machine.report.jobs]

    before = ids(lines)
    assert len(set(before)) == 4
    assert before[0] == f"{machine.report.host}:crontab:a-bdb402"
    assert ids(f"# {line}" if "x" in line else line for line in lines[::-1]) == before[::-1]
    assert ids(["0 1 * * * a --token=other"]) == before[2:3]


def test_the_machines_crontabs_and_folders_are_read(machine):
    shutil.copytree(SAMPLES / "etc", machine.root / "etc", dirs_exist_ok=True)
    machine.program("cron", "")
    machine.program("crontab", '[ "$*" = -l ] && echo "@hourly mine"')
    machine.write("etc/debian_version")
    (machine.root / "etc/cron.d/shop").chmod(0o644)
    machine.write("etc/cron.d/shop.dpkg-old", "* * * * * root leftover")
    machine.write("etc/cron.d/has.dot", "* * * * * root ignored")
    machine.write("etc/cron.weekly/plain", "#!/bin/sh")
    machine.write("var/spool/cron/crontabs/alice", "@hourly twice")
    machine.write("var/spool/cron/crontabs/bob", "@weekly forgotten")
    jobs = machine.scan()
    assert {k: (v.user, v.timing.crons[0], v.enabled, v.installed) for k, v in jobs.items()} == {
        "mine": ("alice", "0 * * * *", True, True),
        "forgotten": ("bob", "0 0 * * 0", True, True),
        "expire-carts": ("www-data", "5,35 * * * *", True, True),
        "ignored": ("root", "* * * * *", True, False),
        "thumbs": ("root", "25 6 * * *", True, True),
        "plain": ("root", "0 0 * * 0", False, True),
    }
    assert machine.problems == [("shop", 2)]


@pytest.mark.parametrize(("said", "problems"), [("no crontab for alice", 0), ("not allowed", 1)])
def test_having_no_crontab_is_no_problem_but_a_refusal_is(machine, said, problems):
    machine.program("crontab", f"echo {said} >&2; exit 1")
    assert (machine.scan(), len(machine.problems)) == ({}, problems)


def test_a_bad_file_is_named_and_loses_nothing_else(machine):
    machine.write("cron.d/good", "@daily root good\n@daily root " + "x" * 9000)
    machine.write("cron.d/huge", "#" * 1_000_001)
    machine.write("cron.d/wide", "@daily root wide".encode("utf-16"))
    machine.write("cron.d/windows", b"\xef\xbb\xbf@daily root windows\r\n")
    os.mkfifo(machine.root / "cron.d/pipe")
    (machine.root / "cron.d/link").symlink_to("nowhere")
    assert set(machine.scan(machine.root / "cron.d", machine.root / "z")) == {"good", "windows"}
    named = ["good", "huge", "link", "pipe", "wide", "windows", "z"]
    assert [name for name, _ in machine.problems] == named


def test_a_report_is_bounded(machine, monkeypatch):
    monkeypatch.setattr(survey, "MAX_JOBS", 5)
    jobs = machine.scan(machine.write("tab", "".join(f"@daily j{n}\n" for n in range(500))))
    assert (len(jobs), len(machine.problems)) == (5, survey.MAX_PROBLEMS + 1)


def test_a_users_job_has_one_id_and_line_whether_that_user_or_root_reads_it(machine, monkeypatch):
    machine.program("crontab", '[ $LOGNAME = alice ] && echo "@daily job"; true')
    header = "# DO NOT EDIT THIS FILE - edit the master.\n# (- installed)\n# (Cron version -- 2)\n"
    machine.write("var/spool/cron/crontabs/alice", f"{header}@daily job\n")
    own = machine.scan()["job"]
    monkeypatch.setenv("LOGNAME", "root")
    roots = machine.scan()["job"]
    assert (roots.id, roots.line, roots.source) == (own.id, 1, "crontab -u alice -l")


def test_a_file_that_debians_cron_passes_over_is_not_loaded(machine):
    machine.program("cron", "")
    machine.write("etc/debian_version")
    machine.write("etc/cron.d/a", "@daily root sound\n# The end").chmod(0o644)
    machine.write("etc/cron.d/b", "@daily root unended").chmod(0o644)
    machine.write("etc/cron.d/c", "@daily root writable\n").chmod(0o664)
    loaded = {name: job.installed for name, job in machine.scan().items()}
    assert loaded == {"sound": True, "unended": False, "writable": False}


def test_a_date_whose_percent_is_not_escaped_is_pointed_out(machine):
    lines = ["a > $(date +%F)", "b `date -u '+%F'`", r"c $(date +\%F)%input", "date | mail d%hi"]
    jobs = machine.scan(machine.write("tab", "".join(f"@daily {line}\n" for line in lines)))
    assert (len(jobs), machine.problems) == (4, [("tab", 1), ("tab", 2)])
