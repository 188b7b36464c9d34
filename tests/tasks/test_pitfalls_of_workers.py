"""Failures that other engines are known for, where a real worker's process is what is at stake."""

import psutil

from tests.fleet import shell
from tests.waiting import is_alive, wait_until

MEGABYTE = 2**20


def test_the_only_slot_comes_free_though_its_killed_worker_never_returns(fleet):
    fleet.periods(attempt_lease="2s")
    step = fleet.noted(gated=True, side_effects=["write"], timeout_ms=3000)
    fleet.deploy("w", {"a": step}, max_concurrent_runs=1)
    doomed = fleet.serve("--name", "doomed")
    held, waiting = fleet.client.enqueue("w"), fleet.client.enqueue("w")
    [[*_, pid]] = wait_until(fleet.notes)
    doomed.kill()
    wait_until(lambda: not is_alive(int(pid)))
    assert waiting.inspect()["status"] == "queued"
    fleet.open_gate()
    fleet.start("worker", "--name", "heir")
    assert (waiting.result(60), held.wait(0)["status"]) == ({"a": "done"}, "abandoned")
    assert [note[0] for note in fleet.notes()] == ["doomed", "heir"]


def test_endless_stderr_fills_neither_the_worker_nor_redis_and_a_stop_ends_it_all(fleet):
    """The program ignores SIGTERM, and has a grandchild that does too."""
    flood = f'yes | head -c {300 * MEGABYTE} >&2; echo $$ $! > "{fleet.journal}"; yes >&2'
    script = f"trap '' TERM; sh -c 'sleep 600 & echo $! > \"{fleet.gate}\"; wait' & {flood}"
    fleet.deploy("w", {"a": shell(script, timeout_ms=600_000)})
    fleet.forks = False
    worker = psutil.Process(fleet.serve().pid)
    before = worker.memory_info().rss
    run = fleet.client.enqueue("w")
    [pids] = wait_until(fleet.notes)
    assert worker.memory_info().rss < before + 30 * MEGABYTE
    run.stop()
    assert run.wait(30)["status"] == "stopped"
    wait_until(lambda: not any(is_alive(int(pid)) for pid in [*pids, fleet.gate.read_text()]))
    log = fleet.store.key("log", run.id)
    assert 0 < fleet.store.call("MEMORY", "USAGE", log, "SAMPLES", 0) < MEGABYTE
    assert fleet.store.call("TTL", log) > 0
