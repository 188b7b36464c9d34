"""Workers as real Celery processes."""

import json
import os
import signal

import pytest

from tests.fleet import shell, step_is
from tests.waiting import is_alive, wait_until
from wfq import RunFailed

UNSAFE = {"side_effects": ["write"]}
ECHO = "def execute(input, ctx):\n    return input\n"


def test_a_worker_in_an_empty_folder_runs_deployed_actions_and_scripts(fleet):
    fleet.action("A_DOUBLE", "import sums\ndef execute(input, ctx):\n    return sums.double(input)")
    fleet.write("actions/A_DOUBLE/sums.py", "def double(n):\n    return 2 * n")
    fleet.write("billing/rate.sh", "#!/bin/sh\ncat rate.json").chmod(0o755)
    fleet.write("billing/rate.json", "21")
    steps = {
        "rate": shell(argv=["./rate.sh"]),
        "double": {"uses": "A_DOUBLE", "needs": ["rate"], "with": {"$ref": "steps.rate.output"}},
    }
    fleet.deploy("billing/total", steps, files=["rate.json"])
    fleet.home.root.rename(fleet.folder / "moved")
    empty = fleet.folder / "empty"
    empty.mkdir()
    fleet.start("coordinator")
    fleet.start("worker", cwd=empty)

    assert fleet.client.enqueue("billing/total").result(30) == {"double": 42}
    assert list(empty.iterdir()) == []
    cached = [*(fleet.folder / "cache/bundles").glob("*/**/*")]
    assert len(cached) > 5
    assert not any(path.stat().st_mode & 0o222 for path in cached)


def test_a_step_with_two_needs_runs_only_on_a_worker_that_offers_both(fleet):
    fleet.serve("--name", "server")
    fleet.start("worker", "--name", "files", "--offers", "mac.files")
    fleet.start("worker", "--name", "gpu", "--offers", "worker.gpu", "--general")
    steps = {
        "one": fleet.noted(needs=["mac.files"]),
        "two": fleet.noted(needs=["one", "mac.files", "worker.gpu"]),
    }
    fleet.deploy("w", steps)
    run = fleet.client.enqueue("w")
    wait_until(step_is(run, "two", "waiting"))
    shown = fleet.json("inspect", run.id[:8])
    assert shown["status"] == "waiting"
    assert shown["steps"]["two"]["waiting_for"] == "a worker that offers mac.files and worker.gpu"

    fleet.start("worker", "--name", "both", "--offers", "worker.gpu,mac.app:Mail,mac.files")
    run.result(30)
    assert [note[0] for note in fleet.notes()] == ["files", "both"]


def test_a_worker_with_offers_leaves_general_steps_alone_unless_told(fleet):
    fleet.deploy("general")
    fleet.deploy("mac", {"a": shell(needs=["mac.app:Google Chrome"])})
    fleet.serve("--offers", "mac.app:Google Chrome")
    run = fleet.client.enqueue("general")
    fleet.client.enqueue("mac").result(30)
    assert (run.inspect()["status"], len(fleet.hints())) == ("waiting", 1)
    fleet.start("worker", "--offers", "mac.files", "--general")
    run.result(30)


def test_a_worker_takes_needs_first_deployed_after_it_started(fleet):
    fleet.serve("--offers", "mac.files,mac.lan,mac.browser")
    fleet.deploy("w", {"a": shell(needs=["mac.lan", "mac.browser"])})
    assert fleet.client.enqueue("w").result(30) == {"a": {}}


@pytest.mark.parametrize("fault", ["doubled", "deleted"])
def test_a_step_runs_once_whatever_happens_to_its_message(fleet, fault):
    fleet.deploy("w", {"a": fleet.noted(**UNSAFE)})
    fleet.start("coordinator")
    run = fleet.client.enqueue("w")
    [hint] = wait_until(fleet.hints)
    queue = fleet.store.key("queue:general")
    fleet.store.call(*(("LPUSH", queue, hint) if fault == "doubled" else ("DEL", queue)))
    worker = fleet.start("worker")
    assert run.result(30) == {"a": "done"}
    wait_until(lambda: not fleet.hints())
    worker.terminate()
    assert (worker.wait(30), len(fleet.notes()), len(fleet.ledger())) == (0, 1, 1)


def test_after_a_kill_a_safe_step_moves_on_and_an_unsafe_one_does_not(fleet):
    """With the default lease."""
    fleet.deploy("safe", {"a": fleet.noted(gated=True)})
    fleet.deploy("unsafe", {"a": fleet.noted(gated=True, **UNSAFE)})
    doomed = fleet.serve("--name", "doomed")
    safe, unsafe = fleet.client.enqueue("safe"), fleet.client.enqueue("unsafe")
    wait_until(lambda: len(fleet.notes()) == 2)
    fleet.start("worker", "--name", "heir")
    doomed.send_signal(signal.SIGKILL)
    wait_until(lambda: not any(is_alive(int(note[3])) for note in fleet.notes()))
    fleet.open_gate()

    assert safe.result(60) == {"a": "done"}
    wait_until(step_is(unsafe, "a", "unknown"))
    *before, again = fleet.notes()
    assert (len(before), again[:2]) == (2, ["heir", "2"])
    assert again[2] in [note[2] for note in before]

    fleet.start("worker", "--name", "doomed")
    report = unsafe.wait(30)
    assert (report["status"], report["steps"]["a"]["outcome_unknown"]) == ("abandoned", True)
    assert [alert["kind"] for alert in fleet.alerts()] == ["outcome_unknown"]
    assert len(fleet.notes()) == 3
    assert fleet.client.enqueue("unsafe").result(30) == {"a": "done"}


def test_a_step_that_outlasts_many_leases_runs_once(fleet):
    fleet.periods(attempt_lease="2s")
    fleet.deploy("w", {"a": fleet.noted(gated=True)})
    fleet.serve()
    run = fleet.client.enqueue("w")
    wait_until(fleet.notes)
    assert not run.has_ended(7)
    fleet.open_gate()
    assert (run.result(30), len(fleet.notes())) == ({"a": "done"}, 1)


def test_a_mac_that_slept_through_an_unsafe_step_finishes_it(fleet):
    fleet.periods(attempt_lease="2s")
    fleet.deploy("w", {"a": fleet.noted(gated=True, needs=["mac.files"], **UNSAFE)})
    mac = fleet.serve("--offers", "mac.files")
    run = fleet.client.enqueue("w")
    wait_until(fleet.notes)
    mac.send_signal(signal.SIGSTOP)
    wait_until(step_is(run, "a", "unknown"))
    fleet.open_gate()
    mac.send_signal(signal.SIGCONT)
    assert (run.result(30), len(fleet.notes())) == ({"a": "done"}, 1)


def test_a_worker_that_wakes_ends_the_step_that_was_given_away(fleet):
    fleet.periods(attempt_lease="2s")
    fleet.deploy("w", {"a": fleet.noted(gated=True)})
    sleeper = fleet.serve()
    run = fleet.client.enqueue("w")
    [[*_, pid]] = wait_until(fleet.notes)
    sleeper.send_signal(signal.SIGSTOP)
    fleet.start("worker", "--name", "heir")
    wait_until(lambda: len(fleet.notes()) == 2)
    sleeper.send_signal(signal.SIGCONT)
    wait_until(lambda: not is_alive(int(pid)))
    fleet.open_gate()
    assert run.wait(30)["steps"]["a"]["worker"] == "heir"


@pytest.mark.parametrize(
    ("step", "top", "status"),
    [
        ({}, {}, "stopped"),
        ({"timeout_ms": 1500}, {}, "failed"),
        ({}, {"deadline_ms": 3000}, "timed_out"),
    ],
)
def test_a_step_that_is_cut_off_loses_its_processes(fleet, step, top, status):
    fleet.deploy("w", {"a": fleet.noted(gated=True, **UNSAFE, **step)}, **top)
    fleet.serve()
    run = fleet.client.enqueue("w")
    [[*_, pid]] = wait_until(fleet.notes)
    if status == "stopped":
        assert fleet.json("stop", run.id)["status"] == "stopped"
    report = run.wait(30)
    wait_until(lambda: not is_alive(int(pid)))
    assert (report["status"], report["steps"]["a"]["outcome_unknown"]) == (status, True)
    assert report["steps"]["a"]["timed_out"] == bool(step)


def test_retries_wait_as_timers_and_keep_one_idempotency_key(fleet):
    flaky = fleet.noted(retries=2, retry_delay_ms=300)
    flaky["argv"][2] += '; [ "$WFQ_ATTEMPT" = 3 ]'
    fleet.deploy("w", {"a": flaky})
    fleet.serve()
    step = fleet.client.enqueue("w").wait(30)["steps"]["a"]
    assert (step["status"], step["attempts"]) == ("succeeded", 3)
    assert step["duration_ms"] >= 600
    assert len({note[2] for note in fleet.notes()}) == 1


def test_one_signal_drains_a_worker(fleet):
    fleet.deploy("w", {"a": fleet.noted(gated=True, **UNSAFE), "b": shell(needs=["a"])})
    worker = fleet.serve()
    run = fleet.client.enqueue("w")
    wait_until(fleet.notes)
    worker.terminate()
    wait_until(lambda: "Waiting for 1 step" in fleet.log())
    fleet.open_gate()
    assert worker.wait(30) == 0
    wait_until(step_is(run, "a", "succeeded"))
    assert fleet.json("status")["workers"] == []
    fleet.start("worker")
    assert run.result(30) == {"b": {}}


def test_a_second_signal_drops_the_steps_and_says_so(fleet):
    fleet.deploy("w", {"a": fleet.noted(gated=True, **UNSAFE)})
    worker = fleet.serve()
    run = fleet.client.enqueue("w")
    wait_until(fleet.notes)
    worker.send_signal(signal.SIGINT)
    wait_until(lambda: "Waiting for 1 step" in fleet.log())
    worker.send_signal(signal.SIGINT)
    assert (worker.wait(30), run.wait(30)["status"]) == (0, "abandoned")


@pytest.mark.parametrize("machine_shuts_down", [True, False])
def test_a_signalled_step_is_lost_with_its_worker_and_else_failed(fleet, machine_shuts_down):
    fleet.deploy("w", {"a": fleet.noted(gated=True)})
    worker = fleet.serve()
    run = fleet.client.enqueue("w")
    [[*_, pid]] = wait_until(fleet.notes)
    if machine_shuts_down:
        worker.terminate()
    os.kill(int(pid), signal.SIGTERM)
    wait_until(lambda: not is_alive(int(pid)))
    fleet.open_gate()
    fleet.start("worker", "--name", "heir")
    assert run.wait(30)["status"] == ("succeeded" if machine_shuts_down else "failed")


def test_a_damaged_copy_of_a_bundle_is_fetched_again(fleet):
    fleet.write("answer.json", "42")
    fleet.deploy("w", {"a": shell(argv=["cat", "answer.json"])})
    worker = fleet.serve()
    fleet.client.enqueue("w").result(30)
    worker.terminate()
    worker.wait(30)
    [copy] = (fleet.folder / "cache").rglob("answer.json")
    copy.chmod(0o644)
    copy.write_text("")
    fleet.start("worker")
    assert fleet.client.enqueue("w").result(30) == {"a": 42}


def test_a_full_worker_leaves_the_rest_in_the_queue(fleet):
    fleet.deploy("w", {f"s{n}": fleet.noted(gated=True) for n in range(5)}, concurrency=5)
    fleet.serve("--concurrency", "2")
    run = fleet.client.enqueue("w")
    wait_until(lambda: len(fleet.notes()) == 2)
    assert not run.has_ended(0.5)
    assert (len(fleet.notes()), len(fleet.hints())) == (2, 3)
    fleet.open_gate()
    assert len(run.result(30)) == 5


def test_the_fleet_outlives_a_restart_of_redis_and_keeps_the_result(fragile_fleet):
    fleet = fragile_fleet
    fleet.deploy("w", {"a": fleet.noted(gated=True, **UNSAFE), "b": shell(needs=["a"])})
    services = [fleet.serve(), fleet.coordinator, fleet.start("clock")]
    run = fleet.client.enqueue("w")
    [[*_, pid]] = wait_until(fleet.notes)
    fleet.redis.process.kill()
    fleet.redis.end(10)
    fleet.open_gate()
    wait_until(lambda: not is_alive(int(pid)) and fleet.log().count("does not answer") >= 3)
    fleet.redis.start()
    assert (run.result(60), len(fleet.notes())) == ({"b": {}}, 1)
    assert [service.poll() for service in services] == [None] * 3
    assert "Traceback" not in fleet.log()


def test_awkward_values_reach_the_next_step_unchanged(fleet):
    value = [
        12345678901234567890,
        0.1,
        1e300,
        [],
        {},
        "",
        None,
        "😀",
        "\0",
        {"": [{}]},
        "x" * 2**20,
    ]
    fleet.action("A_ECHO", ECHO)
    second = {"uses": "A_ECHO", "needs": ["a"], "with": {"$ref": "steps.a.output"}}
    fleet.deploy("w", {"a": shell("cat"), "b": second}, result={"$ref": "steps.b.output"})
    fleet.serve()
    assert json.dumps(fleet.client.enqueue("w", value).result(30)) == json.dumps(value)


def test_a_run_finishes_on_the_version_that_it_started_with(fleet):
    steps = {"a": fleet.noted(gated=True), "b": {"uses": "A_VERSION", "needs": ["a"]}}
    fleet.action("A_VERSION", "def execute(input, ctx):\n    return 1")
    fleet.deploy("w", steps)
    fleet.serve()
    old = fleet.client.enqueue("w")
    fleet.action("A_VERSION", "def execute(input, ctx):\n    return 2")
    fleet.deploy("w", steps)
    new = fleet.client.enqueue("w")
    fleet.open_gate()
    assert (old.result(30), new.result(30)) == ({"b": 1}, {"b": 2})


def test_import_sets_up_each_action_process_and_registers_hooks(fleet):
    (fleet.folder / "setup_app.py").write_text(
        "import wfq\nseen = []\n@wfq.around_step\ndef note(ctx):\n  seen.append(ctx.step)\n  yield"
    )
    fleet.action("A_SEEN", "import setup_app\ndef execute(input, ctx):\n    return setup_app.seen")
    fleet.deploy("w", {"a": {"uses": "A_SEEN"}, "b": {"uses": "A_SEEN", "needs": ["a"]}})
    fleet.serve("--import", "setup_app")
    assert fleet.client.enqueue("w").result(30) == {"b": ["a", "b"]}
    assert "no_such_module" in fleet.json("worker", "--import", "no_such_module", exits=1)["error"]


def test_celery_variables_are_left_to_the_users_own_app(fleet):
    own = {
        "CELERY_BROKER_URL": "memory://",
        "CELERY_RESULT_BACKEND": "no-such-backend://",
        "CELERY_CONFIG_MODULE": "no_such_module",
    }
    fleet.action("A_ENV", "import os\nasync def execute(input, ctx):\n    return os.environ[input]")
    fleet.deploy("w", {"a": {"uses": "A_ENV"}})
    fleet.start("coordinator")
    fleet.start("worker", env=own)
    assert fleet.client.enqueue("w", "CELERY_BROKER_URL").result(30) == {"a": "memory://"}


def test_steps_of_a_run_share_a_scratch_folder_that_goes_with_the_run(fleet):
    steps = {
        "a": shell('echo 7 > "$WFQ_WORKDIR/n"; echo 1'),
        "b": shell('cat "$WFQ_WORKDIR/n"', needs=["a"]),
    }
    fleet.deploy("w", steps)
    fleet.serve()
    run = fleet.client.enqueue("w")
    assert run.result(30) == {"b": 7}
    wait_until(lambda: not list((fleet.folder / "cache").rglob(run.id)))


def test_workers_on_one_machine_get_distinct_names(fleet):
    fleet.start("worker"), fleet.start("worker")
    first, second = (worker["name"] for worker in fleet.json("status")["workers"])
    assert second == f"{first}-2"
    assert "already running" in fleet.json("worker", "--name", first, exits=1)["error"]


def test_a_failure_shows_its_caller_what_the_ledger_and_the_logs_leave_out(fleet):
    fleet.action(
        "A_FAIL", "def execute(input, ctx):\n    raise ValueError(input + ctx.secrets['K'])"
    )
    fleet.deploy("w", {"a": {"uses": "A_FAIL"}}, secrets=["K"])
    fleet.start("coordinator")
    fleet.start("worker", env={"K": "planted-secret"})
    with pytest.raises(RunFailed, match="ValueError: planted-value") as failure:
        fleet.client.enqueue("w", "planted-value ").result(30)
    assert "planted-secret" not in str(failure.value)
    assert "A_FAIL raised ValueError" in fleet.ledger()[0]["steps"]["a"]["error"]
    wait_until(lambda: "A_FAIL raised ValueError" in fleet.log())
    assert "planted" not in json.dumps([fleet.ledger(), fleet.alerts()]) + fleet.log()
