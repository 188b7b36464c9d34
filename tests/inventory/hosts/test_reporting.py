from dataclasses import replace

from tests.inventory.hosts.machines import SAMPLES
from tests.waiting import wait_until
from wfq.inventory.hosts.scanning import scan
from wfq.ledger import host_jobs


def test_a_worker_reports_its_hosts_jobs_only_when_told_to(fleet):
    crontab = fleet.folder / "bin/crontab"
    crontab.parent.mkdir()
    crontab.write_text("#!/bin/sh\necho '@daily mysqldump -phunter2'")
    crontab.chmod(0o755)
    env = {"PATH": str(crontab.parent)}
    fleet.start("worker", "--name=quiet", env=env)
    assert host_jobs.every(fleet.store) == []

    flags = ("--name=told", "--offers=worker.db", "--report-jobs", f"--jobs-from={SAMPLES}")
    fleet.start("worker", *flags, env=env)
    (report,) = wait_until(lambda: host_jobs.every(fleet.store))
    assert (report.worker, report.offers) == ("told", ("worker.db",))
    assert {"mysqldump", "report", "org.example.photos"} <= {job.name for job in report.jobs}
    (stored,) = fleet.store.call("HVALS", fleet.store.key("host-jobs"))
    assert b"hunter2" not in stored
    assert "hunter2" not in fleet.log()


def test_a_report_is_stored_whole_until_its_host_is_forgotten(fleet):
    report = replace(scan([SAMPLES], system=False), host="a")
    host_jobs.write(fleet.store, report)
    fleet.store.call("HSET", fleet.store.key("host-jobs"), "b", '{"format": 2, "report": 1}')
    stored, newer = host_jobs.every(fleet.store)
    assert stored == report
    assert "newer wfq" in newer.problems[0].cause

    assert fleet.json("inventory", "forget", "b")["host"] == "b"
    assert "no report from b" in fleet.json("inventory", "forget", "b", exits=1)["error"]
    assert host_jobs.every(fleet.store) == [report]
