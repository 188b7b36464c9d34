import os
import plistlib
import subprocess
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from oncalendar import OnCalendar

from tests.inventory.hosts.machines import SAMPLES
from tests.waiting import wait_until
from wfq.definition.editing.commit import commit
from wfq.definition.validate import validate
from wfq.inventory.adopting import adopt, adoption_of
from wfq.inventory.hosts.scanning import scan
from wfq.ledger import deployments, host_jobs
from wfq.model.errors import WfqError
from wfq.model.times import to_instant
from wfq.scheduler.timetable import Timetable, upcoming


def adopted(home, path, name):
    job = next(job for job in scan([path], system=False).jobs if job.name == name)
    adoption = adoption_of(job)
    commit(adopt(home, job, adoption))
    return adoption, validate(home, home.path_of(adoption.name), home.config())


def run_here(adoption, **secrets):
    step = adoption.definition["steps"]["job"]
    return subprocess.run(step["argv"], cwd=step["cwd"], env=secrets, capture_output=True)


def test_a_reported_cron_job_is_adopted_and_does_on_a_worker_what_it_did(offline):
    work, crontab = offline.folder / "work", offline.folder / "jobs.cron"
    work.mkdir()
    crontab.write_text(
        f"SHELL=/bin/bash\nHOME={work}\nBUCKET=hunter2-bucket\nLANG=C\n"
        "0 0 1 1 * cat > seen; printf '<\\%s>' \"$BUCKET\" $LANG$LOGNAME {a,b} --token='hunter2 x' "
        ">> seen; printf 'no JSON \\377'%hunter2%input\n"
    )
    (job,) = scan([crontab], system=False).jobs
    secrets = {
        "YEARLY_SECRET_1": "hunter2 x",
        "YEARLY_BUCKET": "hunter2-bucket",
        "YEARLY_STDIN": "hunter2\ninput",
    }
    offline.env |= secrets
    need = f"worker.{job.host}-{job.user}"
    offline.up("--no-flower", "--no-web", f"--offers={need}", f"--jobs-from={crontab}")
    wait_until(lambda: host_jobs.every(offline.store))

    reply = offline.json("inventory", "adopt", job.id, "--name=yearly", f"--jobs-from={crontab}")
    assert list(reply["secrets"]) == list(secrets)
    assert not any("--offers" in sentence for sentence in reply["to_do"])
    assert "hunter2" not in offline.home.path_of("yearly").read_text() + str(reply)
    wait_until(lambda: deployments.deployed_bundle(offline.store, "yearly"))
    assert deployments.is_paused(offline.store, "yearly")

    offline.json(*reply["switch_over"][-1].split()[1:])
    assert not deployments.is_paused(offline.store, "yearly")
    assert offline.json("run", "yearly")["status"] == "succeeded"
    seen = f"hunter2\ninput\n<hunter2-bucket><C{job.user}><a><b><--token=hunter2 x>"
    assert (work / "seen").read_text() == seen


def test_an_adopted_timer_fires_when_the_timer_did(offline):
    _, verdict = adopted(offline.home, SAMPLES / "system", "report")
    start = datetime(2031, 3, 1, tzinfo=ZoneInfo("UTC"))
    written = "Mon..Fri 08:30 Europe/Paris\nSat,Sun *-*-* 10,16:00:00 Europe/Paris"
    timetables = [Timetable("report", each) for each in verdict.time_triggers]
    ours = list(upcoming(timetables, to_instant(start), 400))
    assert ours == list(map(to_instant, islice(OnCalendar(written, start), 400)))
    assert {each.trigger.missed_run for each in timetables} == {"once"}


def test_every_sample_is_adopted_paused_and_valid_or_refused_with_a_reason(offline):
    refused = {}
    for job in scan([SAMPLES], system=False).jobs:
        try:
            adoption, verdict = adopted(offline.home, SAMPLES, job.name)
        except WfqError as error:
            refused[job.name] = str(error)
            continue
        assert (verdict.draft.top.enabled, list(verdict.issues)) == (False, [])
        assert "hunter2" not in offline.home.path_of(adoption.name).read_text()
    assert set(refused) == {"tunnel", "parked", "close-books"}
    assert "from the end of the month" in refused["close-books"]


def test_a_job_that_sends_waits_for_approval_and_says_so(offline):
    adoption, _ = adopted(offline.home, SAMPLES / "alice.crontab", "mail")
    job = adoption.definition["steps"]["job"]
    assert (job["needs"][0], job["side_effects"]) == ("approve", ["write", "outbound"])
    assert any("waits for approval" in sentence for sentence in adoption.to_do)


def test_a_services_commands_run_in_turn_until_one_fails_that_may_not(offline):
    folder = offline.folder
    (folder / "job.timer").write_text("[Timer]\nOnCalendar=daily")
    (folder / "job.service").write_text(
        f"[Service]\nWorkingDirectory={folder}\nStandardOutput=append:{folder}/out\n"
        'Environment="WORDS=a b"\nExecStartPre=-false\n'
        "ExecStart=printf <%%s> $WORDS ${WORDS} '$$HOME;' \"c\\x21\" --key=k ; sh -c 'exit 3'\n"
        "ExecStartPost=echo never\n"
    )
    adoption, _ = adopted(offline.home, folder / "job.timer", "job")
    assert run_here(adoption, JOB_WORDS="a b", JOB_SECRET_1="x; y").returncode == 3
    assert (folder / "out").read_text() == "<a><b><a b><$HOME;><c!><--key=x; y>"


def test_a_launchd_job_keeps_its_arguments_and_files(offline):
    folder = offline.folder
    (folder / "in").write_text("read")
    keys = {
        "Label": "job",
        "ProgramArguments": ["awk", "-v", "token=hunter2", '{ print $0, token, "it\'s" }'],
        "StandardInPath": str(folder / "in"),
        "StandardOutPath": str(folder / "out"),
        "StartInterval": 600,
    }
    (folder / "job.plist").write_bytes(plistlib.dumps(keys))
    adoption, verdict = adopted(offline.home, folder / "job.plist", "job")
    assert run_here(adoption, JOB_SECRET_1="given").returncode == 0
    assert (folder / "out").read_text() == "read given it's\n"
    assert [each.minutes for each in verdict.time_triggers] == [10]


@pytest.mark.parametrize("name", ["poll", "rotate"])
def test_the_printed_commands_turn_a_crontab_line_off_and_on_unless_it_has_moved(offline, name):
    crontab, text = offline.folder / "my tab", (SAMPLES / "alice.crontab").read_text()
    crontab.write_text(text)
    adoption, _ = adopted(offline.home, crontab, name)

    def off_after(command):
        status = subprocess.run(command, shell=True, env={"PATH": os.defpath}).returncode
        return status, {job.name for job in scan([crontab], system=False).jobs if not job.enabled}

    assert off_after(adoption.switch_over[1]) == (0, {name, "prune"})
    assert off_after(adoption.switch_back[-1]) == (0, {"prune"})
    assert crontab.read_text() == text
    crontab.write_text(f"\n{text}")
    status, off = off_after(adoption.switch_over[1])
    assert (status != 0, off) == (True, {"prune"})
    crontab.write_text(text.replace(name, "another"))
    status, off = off_after(adoption.switch_over[1])
    assert (status != 0, off) == (True, {"prune"})


def test_the_command_names_the_mend_for_a_wrong_id_or_a_name_in_use(offline):
    adopt = ("inventory", "adopt", f"--jobs-from={SAMPLES}")
    near = offline.json(*adopt, "systemd:report", exits=1)["error"]
    id = near.rpartition("Did you mean ")[2].removesuffix("?")
    assert "To switch back:\n  wfq pause report" in offline.wfq(*adopt, id).stdout
    assert "--name" in offline.json(*adopt, id, exits=1)["error"]
