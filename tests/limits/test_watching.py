from tests.fleet import shell
from tests.limits.hands import MAC, Hands
from tests.monitor.examining import says
from wfq.monitor.doctor import limiting
from wfq.monitor.metrics import FleetCollector

DB = "[limits.db]\nconcurrency = 1\n"


def test_status_metrics_and_the_doctor_blame_the_limit_and_not_the_workers(fleet, wfq):
    hands = Hands(fleet, '[periods]\nsilent_after = "500ms"\n' + DB)
    run = hands.start("a", 6, limit="db")
    hands.take()
    then = fleet.store.now()
    hands.until(lambda: fleet.store.now() > then + 500)
    says(fleet, limiting.limits, "warning", "db has 5 steps waiting", f"a0 in run {run.id[:8]}")
    hands.end("a0")
    hands.take()

    hands.start("mac", 3, limit="db", needs=[MAC])
    said = wfq("status")
    assert "general 0 1 mac.files 3 0 LIMIT CONCURRENCY RATE RUNNING WAITING db 1 1 4" in said
    samples = {s.name: s.value for m in FleetCollector(fleet.store).collect() for s in m.samples}
    assert [samples[f"wfq_limit_steps_{each}"] for each in ("running", "waiting")] == [1, 4]
    assert fleet.alerts() == []


def test_a_deploy_needs_the_limit_on_the_fleet(fleet, wfq, monkeypatch):
    fleet.write("wfq.toml", DB)
    path = fleet.define("w", {"a": shell(limit="db")})
    monkeypatch.setenv("WORKFLOWS_DEPLOY_APPROVED", "w")
    assert "has [limits.db], with --all" in wfq("deploy w --confirm w", exits=1)
    monkeypatch.setenv("WORKFLOWS_DEPLOY_APPROVED", "all")
    wfq("deploy --all --confirm all")
    says(fleet, limiting.limits, "ok")

    path.unlink()
    fleet.define("other")
    fleet.write("wfq.toml", "")
    assert "Nothing limits the steps of w" in wfq("deploy --all --confirm all")
    says(fleet, limiting.limits, "warning", "Nothing limits the steps of w")
