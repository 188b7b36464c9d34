import json
import os
import re
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import psutil
import pytest
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from tests.by_hand import SUCCESS, coordinate, join, perform_next, settle
from tests.fleet import shell
from tests.monitor.hooks import configure
from tests.waiting import wait_until
from wfq.ledger import attempts, deployments, members, scripts, totals, triggers
from wfq.ledger.members import Member
from wfq.model.outcome import Outcome
from wfq.model.times import HOUR, MINUTE
from wfq.monitor.metrics import FleetCollector
from wfq.scheduler.clock import Clock

PAGE = Path(__file__).parents[2] / "docs/monitoring.md"
FAILURE = Outcome("failed", error="it broke")


def parsed(text):
    return {
        (sample.name.removeprefix("wfq_"), *(v for _, v in sorted(sample.labels.items()))): (
            sample.value
        )
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def scrape(fleet):
    """Each sample by its name and its labels' values, in the order of the labels' names."""
    return parsed(generate_latest(FleetCollector(fleet.store)).decode())


def end_runs(fleet, *outcomes):
    coordinator = coordinate(fleet)
    for outcome in outcomes:
        fleet.client.enqueue("w")
        perform_next(fleet, settle(coordinator), outcome=outcome)
    coordinator.leave()


def test_ended_runs_are_counted_by_status_from_zero(fleet):
    fleet.deploy("w")
    before = scrape(fleet)
    assert before["runs_total", "failed", "w"] == before["last_success_timestamp_seconds", "w"] == 0

    start = fleet.store.now()
    end_runs(fleet, SUCCESS, SUCCESS)
    between = fleet.store.now()
    end_runs(fleet, FAILURE)
    after = scrape(fleet)
    assert (after["runs_total", "succeeded", "w"], after["runs_total", "failed", "w"]) == (2, 1)
    assert after["run_duration_seconds_count", "w"] == 3
    assert 0 < after["run_duration_seconds_sum", "w"] <= (fleet.store.now() - start) / 1000
    assert start / 1000 <= after["last_success_timestamp_seconds", "w"] <= between / 1000
    assert after["alerts_total",] == 1
    assert after.keys() == before.keys()


def test_a_duration_counts_in_its_own_bucket_and_every_longer_one(fleet):
    fleet.deploy("w")
    source = scripts.joined("shared/totals") + "\ncount_run('w', 'failed', tonumber(ARGV[1]))"
    for bound in totals.BOUNDS:
        for duration in (bound, bound + 1):
            fleet.store.call("EVAL", source, 1, fleet.prefix, duration)
    buckets = {key[1]: n for key, n in scrape(fleet).items() if key[0].endswith("_bucket")}
    wanted = {str(bound / 1000): 2 * index + 1 for index, bound in enumerate(totals.BOUNDS)}
    assert buckets == wanted | {"+Inf": 2 * len(totals.BOUNDS)}


def test_a_dropped_run_is_counted_and_has_no_duration(fleet):
    fleet.deploy("w", triggers=[{"type": "event", "name": "ping"}])
    for _ in range(2):
        fleet.client.emit("ping")
    now = scrape(fleet)
    assert (now["runs_total", "dropped", "w"], now["run_duration_seconds_count", "w"]) == (1, 0)


def test_waiting_work_shows_at_each_place_where_it_waits(fleet):
    app = "mac.app:Café Noir"
    fleet.deploy("w", {"a": shell(needs=[app])})
    for _ in range(3):
        fleet.client.enqueue("w")
    wait_until(lambda: scrape(fleet)["inbox_lag_seconds",] > 0)
    now = scrape(fleet)
    assert (now["runs_active", "w"], now["runs_queued", "w"]) == (1, 2)
    assert (now["inbox_events",], now["partitions_unheld",]) == (1, 16)

    fleet.periods(service_lease="1m")
    coordinate(fleet)
    wait_until(lambda: scrape(fleet)["queue_wait_seconds", app] > 0)
    now = scrape(fleet)
    assert now["inbox_events",] == now["inbox_lag_seconds",] == now["partitions_unheld",] == 0
    assert (now["queue_steps", app], now["queue_workers", app]) == (1, 0)
    assert [now["services", role] for role in ("coordinator", "clock", "worker")] == [1, 0, 0]

    mac = Member("worker", 'the "mac"', offers=(app,), concurrency=3)
    attempts.renew(fleet.store, mac, {})
    join(fleet, "server")
    now = scrape(fleet)
    assert (now["worker_up", mac.name], now["queue_workers", app], now["worker_slots",]) == (
        1,
        1,
        3,
    )
    assert ("worker_up", "server") not in now
    members.leave(fleet.store, mac)
    assert scrape(fleet)["worker_up", mac.name] == 0


def test_the_clocks_lag_its_occurrences_its_skips_and_pauses_show(fleet):
    fleet.deploy("w", triggers=[{"type": "schedule", "cron": "* * * * *", "timezone": "UTC"}])
    wait_until(lambda: scrape(fleet)["clock_lag_seconds",] > 0)
    [due] = triggers.due(fleet.store, fleet.store.now())
    clock, first = Clock(fleet.store), due.cursor // MINUTE * MINUTE + MINUTE
    clock.hold()
    clock.tick(first)
    clock.tick(first + MINUTE)
    deployments.set_paused(fleet.store, "w", True)
    fleet.store.call("XTRIM", fleet.store.key("skips"), "MAXLEN", 0)
    now = scrape(fleet)
    assert (now["clock_lag_seconds",], now["occurrences_waiting", "w"]) == (0, 1)
    assert (now["skips_total",], now["workflow_paused", "w"], now["fleet_paused",]) == (1, 1, 0)


def test_a_removed_workflows_series_go_once_its_last_run_has_been_seen(fleet):
    fleet.deploy("w")
    end_runs(fleet, SUCCESS)
    deployments.deploy(fleet.store, [], remove=["w"])
    now = scrape(fleet)
    assert now["runs_total", "succeeded", "w"] == 1
    assert ("last_success_timestamp_seconds", "w") not in now

    key = fleet.store.key("totals", "w")
    fleet.store.call("HINCRBY", key, "ended_at:succeeded", -HOUR)
    assert [sample for sample in scrape(fleet) if "w" in sample] == []
    assert fleet.store.call("PTTL", key) > 0


def test_the_page_lists_every_metric_and_its_rules_name_no_other(fragile_fleet):
    fleet = fragile_fleet
    fleet.deploy("w", runs_on="cloud", triggers=[{"type": "queue", "queue": "jobs"}])
    join(fleet, offers=["mac.files"])
    configure(fleet)
    fleet.store.call("HSET", fleet.store.key("config"), "limits.db.concurrency", 1)
    fleet.store.call("CONFIG", "SET", "maxmemory", "1gb")
    samples = scrape(fleet)
    names = {"wfq_" + re.sub("_(bucket|sum|count)$", "", name) for name, *_ in samples}
    assert set(re.findall(r"\bwfq_\w+", PAGE.read_text())) == names
    assert f"has {sum('w' in sample for sample in samples)} series" in PAGE.read_text()

    fleet.store.call("ACL", "SETUSER", "default", "-info")
    memory = {("redis_memory_used_bytes",), ("redis_memory_max_bytes",)}
    assert samples.keys() - scrape(fleet).keys() == memory


def test_the_server_outlasts_an_outage_and_ends_when_asked(fragile_fleet):
    fleet = fragile_fleet
    fleet.deploy("w")
    end_runs(fleet, SUCCESS)
    server = fleet.spawn("metrics", "--port", "0", "--json", stdout=subprocess.PIPE)
    url = json.loads(server.stdout.readline())["metrics_url"]
    assert url.startswith("http://127.0.0.1:")

    def fetch():
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
            return parsed(reply.read().decode())

    ended = {"name": "wfq_runs_total", "labels": {"workflow": "w", "status": "succeeded"}}
    assert ended | {"value": 1} in fleet.json("metrics")["samples"]
    busy = fleet.json("metrics", "--port", re.findall(r"\d+", url)[-1], exits=1)
    assert "another --port" in busy["error"]

    fleet.redis.process.kill()
    fleet.redis.end(10)
    assert fetch() == fetch() == {("up",): 0}
    once = fleet.wfq("metrics")
    assert (once.returncode, parsed(once.stdout)) == (1, {("up",): 0})
    assert "does not answer" in once.stderr

    fleet.redis.start()
    wait_until(lambda: fetch().get(("runs_total", "succeeded", "w")) == 1)
    server.send_signal(signal.SIGTERM)
    assert server.wait(30) == 0
    assert fleet.log().count("Redis answers again") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a thread's id be signalled")
def test_the_server_ends_whichever_thread_gets_the_signal(fleet):
    server = fleet.spawn("metrics", "--port", "0", stdout=subprocess.PIPE)
    assert server.stdout.readline()
    process = psutil.Process(server.pid)
    wait_until(lambda: process.cpu_percent(0.1) == 0)
    os.kill(next(each.id for each in process.threads() if each.id != server.pid), signal.SIGTERM)
    assert server.wait(20) == 0


def test_the_server_stops_at_a_newer_format(fleet):
    server = fleet.spawn("metrics", "--port", "0", stdout=subprocess.PIPE)
    assert server.stdout.readline()
    fleet.store.call("HSET", fleet.store.key("meta"), "format", scripts.FORMAT + 1)
    assert server.wait(20) == 1
    assert "Upgrade wfq" in fleet.log()
