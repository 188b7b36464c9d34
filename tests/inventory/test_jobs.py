"""Hosts' own jobs in the inventory, and the overlay."""

from dataclasses import replace

import pytest

from tests.fleet import shell
from tests.inventory.desk import HOURLY
from wfq.inventory.hosts.scanning import scan
from wfq.ledger import host_jobs
from wfq.local.follower import publish
from wfq.model.times import DAY, HOUR

BACKUP = "0 * * * * cd /srv && /usr/bin/python3 /srv/backup.py --full >>/var/log/b.log 2>&1\n"
PLIST = """<plist version="1.0"><dict><key>Label</key><string>com.me.tunnel</string>
<key>Program</key><string>/bin/tunnel</string><key>KeepAlive</key><true/></dict></plist>"""


def scanned(fleet, **files):
    folder = fleet.folder / "jobs"
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)
    return scan([folder], system=False)


def report(fleet, crontab=BACKUP, ago=0, **changes):
    """As a worker sends it. Gives the first job's id."""
    found = scanned(fleet, crontab=crontab)
    jobs = tuple(replace(job, **changes) for job in found.jobs)
    host_jobs.write(fleet.store, replace(found, at=found.at - ago, jobs=jobs, problems=()))
    return jobs and jobs[0].id


def test_a_cron_line_is_outside_whatever_is_acknowledged(offline, alone):
    [job] = scanned(offline, crontab=BACKUP).jobs
    files = ("--jobs-from", offline.folder / "jobs")
    kinds = [kind for kind, _ in alone.findings(*files)]
    assert kinds == ["outside-workflows", "orphan", "no-run-record"]
    alone.json("acknowledge", *files)
    assert alone.json("attention", *files, exits=1)["blocking"] == 1
    assert alone.findings(*files)["outside-workflows", job.id]["severity"] == "high"
    assert alone.json("list", "--runtime", "crontab", *files)["records"][0]["id"] == job.id
    assert alone.json("list", "--runtime", "workflow", *files)["records"] == []


def test_a_service_is_low_and_a_line_that_is_commented_out_is_nothing(offline, alone):
    jobs = scanned(offline, crontab="#" + BACKUP, tunnel_plist=PLIST).jobs
    [service] = [job.id for job in jobs if job.runtime == "launchd"]
    offline.write("inventory.yaml", f"cards:\n  {service}:\n")
    [finding] = alone.json("attention", "--jobs-from", offline.folder / "jobs")["findings"]
    assert (finding["kind"], finding["severity"]) == ("outside-workflows", "low")


def test_a_timer_of_the_system_fails_no_build(fleet, desk):
    id = report(fleet, source="/usr/lib/systemd/system/fstrim.timer")
    [finding] = desk.json("attention")["findings"]
    assert (finding["record"], finding["severity"]) == (id, "low")


def test_a_known_job_that_is_gone_is_missing(fleet, desk):
    id = report(fleet)
    desk.json("acknowledge")
    report(fleet, "")
    assert list(desk.findings()) == [("missing", id)]
    desk.json("acknowledge")
    assert desk.findings("--all") == {}

    fleet.write("inventory.yaml", f"cards:\n  {id}:\n  elsewhere:crontab:job:\n")
    assert list(desk.findings()) == [("missing", id)]
    report(fleet, installed=False)
    assert list(desk.findings()) == [("missing", id)]


def test_two_users_of_a_host_each_keep_their_jobs(fleet, desk, monkeypatch):
    def report_as(user, own="@daily mine"):
        monkeypatch.setenv("LOGNAME", user)
        found = scanned(fleet, own_cron=own, crontab="@daily root shared\nunreadable")
        host_jobs.write(fleet.store, found)
        return found

    host, bobs = report_as("alice").host, report_as("bob").jobs[-1].id
    assert desk.json("acknowledge")["entries"] == 3
    report_as("alice")
    summary = desk.json("summary")
    assert (summary["hosts"], summary["summary"]["records"]) == ([host], 3)
    assert [summary["summary"]["findings"][kind] for kind in ("missing", "invalid")] == [0, 1]
    report_as("bob", "")
    assert [id for kind, id in desk.findings() if kind == "missing"] == [bobs]
    desk.json("forget", host)
    assert desk.json("list")["records"] == []


def test_a_line_that_cannot_be_read_is_listed_with_the_jobs_and_not_the_workflows(offline, alone):
    host = scanned(offline, crontab="unreadable").host
    files = ("--jobs-from", offline.folder / "jobs")
    assert list(alone.findings("--runtime", "crontab", *files)) == [("invalid", host)]
    assert alone.findings("--runtime", "workflow", *files) == {}


def test_a_job_is_judged_as_of_its_report_so_a_sleeping_host_is_not_late(fleet, desk):
    then = fleet.store.now() - 5 * DAY
    id = report(fleet, ago=5 * DAY, records_runs=True, last_run=then - HOUR)
    assert [kind for kind, _ in desk.findings()] == ["outside-workflows", "orphan"]
    report(fleet, records_runs=True, last_run=then, last_result="failed")
    assert {("late", id), ("failing", id)} < desk.findings().keys()


@pytest.mark.parametrize(
    ("name", "step", "more", "is_duplicate"),
    [
        ("w", shell("python backup.py --full"), {}, True),
        ("ops/backup", shell(), {}, True),
        ("w", shell("python backup.py --quick; cd /srv"), {}, False),
        ("w", shell("python backup.py --full"), {"enabled": False}, False),
        ("w", shell("python backup.py --full"), {"triggers": [{"type": "manual"}]}, False),
    ],
)
def test_the_same_work_on_two_runtimes(fleet, desk, name, step, more, is_duplicate):
    report(fleet)
    fleet.deploy(name, {"a": step}, **{"triggers": HOURLY} | more)
    assert (("possible-duplicate", name) in desk.findings()) is is_duplicate


def test_an_adopted_job_is_a_duplicate_only_while_both_sides_are_on(fleet, desk):
    desk.json(
        "adopt",
        report(fleet, "0 * * * * /srv/tidy --password hunter2 | tee /tmp/log\n"),
        "--name",
        "w",
    )
    assert ("possible-duplicate", "w") not in desk.findings()
    desk.wfq("resume", "w")
    assert publish(fleet.store, fleet.home, "w") is None
    assert ("possible-duplicate", "w") in desk.findings()
    report(fleet, "# 0 * * * * /srv/tidy --password hunter2 | tee /tmp/log\n")
    assert desk.findings() == {}


def test_a_timer_and_a_cron_line_can_be_duplicates_too(offline, alone):
    service = "[Service]\nExecStart=/srv/backup.py --full\n"
    scanned(offline, crontab=BACKUP, copy_timer="[Timer]\nOnCalendar=daily\n", copy_service=service)
    found = alone.findings("--jobs-from", offline.folder / "jobs")
    assert [kind for kind, _ in found].count("possible-duplicate") == 1


def test_the_overlay_fills_empty_slots_and_declares_or_ignores_jobs(fleet, desk):
    id = report(fleet)
    fleet.deploy("w", description="Its own.")
    assert desk.json("summary")["summary"]["findings"]["no-sop"] == 1
    fleet.write(
        "inventory.yaml",
        f"""
        cards:
          w: {{ purpose: Another., sop: how.md }}
          {id}:
            steps: {{ dump: code, check: human }}
        """,
    )
    card = desk.record("w")["card"]
    assert (card["purpose"], card["sop"], card["output"]) == ("Its own.", "how.md", "")
    summary = desk.json("summary")["summary"]
    assert summary["executors"] == {"code": 2, "judgment": 0, "model": 0, "human": 1}
    assert (summary["findings"]["no-sop"], summary["findings"]["orphan"]) == (0, 0)
    fleet.write("inventory.yaml", "ignore: ['*:crontab:*']\ncards: {ww: {sop: how.md}}")
    assert list(desk.findings()) == [("missing", "ww")]


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("inventory.yaml", "cards:\n  w:\n    purpse: x", ":3:5: cards.w has the unknown key"),
        ("inventory.yaml", "cards: {w: {steps: {a: cod}}}", "Did you mean code?"),
        ("inventory.yaml", "cards: {w: {sop: [a]}}", "cards.w.sop must be text"),
        ("inventory.yaml", "cards: [w]", "cards must be a mapping"),
        ("inventory.yaml", "ignore: apt", "Write a list"),
        ("inventory.yaml", "version: 2", "upgrade wfq"),
        ("inventory.yaml", "cards: {", "inventory.yaml:"),
        ("inventory-baseline.json", "<<< ours", "Restore it from git"),
        ("inventory-baseline.json", '{"format": 2}', "a newer wfq"),
    ],
)
def test_a_mistake_in_either_file_fails_a_build_and_is_not_overwritten(
    offline, alone, file, text, said
):
    path = offline.write(file, text)
    [finding] = alone.json("attention", exits=1)["findings"]
    assert (finding["kind"], finding["record"]) == ("invalid", file)
    assert said in finding["message"]
    assert said in alone.json("acknowledge", exits=1)["error"]
    assert path.read_text() == text
