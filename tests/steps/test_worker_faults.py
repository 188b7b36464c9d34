"""A process that holds an Executors is killed or frozen."""

import os
import signal
import time

import psutil
import pytest

from tests.steps.workbench import shell
from tests.waiting import is_alive, wait_until

STUBBORN = """
    import os, signal, subprocess, time
    {} execute(name, ctx):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        escaped = subprocess.Popen(["sleep", "100"], start_new_session=True)
        (ctx.workdir / name).write_text(str(escaped.pid))
        {}
"""

FINISHES_WHEN_TOLD = """
    import os, time
    {} execute(size, ctx):
        (ctx.workdir / "step").write_text(str(os.getpid()))
        while not (ctx.workdir / "go").exists():
            time.sleep(0.01)
        return "x" * size
"""


@pytest.fixture
def start_worker(start_python, tmp_path):
    return lambda *lines: start_python(
        "\n".join(
            [
                "import signal",
                "from pathlib import Path",
                "from tests.steps.workbench import Workbench",
                "from wfq.model.plan import Action, Command",
                "from wfq.steps.job import Cancel",
                f"bench = Workbench(Path({str(tmp_path)!r}))",
                "bench.executors.start()",
                *lines,
            ]
        )
    )


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_every_step_process_ends_when_the_worker_is_killed(bench, start_worker, kill):
    awaits = "await __import__('asyncio').sleep(100)"
    works = {
        "command": shell("trap '' TERM; sleep 100 & echo $! > \"$WFQ_WORKDIR/command\"; wait"),
        "plain": bench.action(STUBBORN.format("def", "time.sleep(100)"), "A_PLAIN"),
        "async": bench.action(STUBBORN.format("async def", awaits), "A_ASYNC"),
    }
    worker = start_worker(
        *(f"bench.begin({w!r}, {name!r})" for name, w in works.items()), "input()"
    )
    grandchildren = bench.pids(*works)
    family = [process.pid for process in psutil.Process(worker.pid).children(recursive=True)]
    assert set(grandchildren) < set(family)
    kill(worker.pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, family)))


def test_command_ends_though_the_worker_dies_as_it_starts(bench, start_worker):
    command = shell('kill -9 $PPID; echo $$ > "$WFQ_WORKDIR/pid"; exec sleep 100')
    start_worker(f"bench.run({command!r})")
    [pid] = bench.pids("pid")
    wait_until(lambda: not is_alive(pid))


@pytest.mark.parametrize("meanwhile", ["deadline", "cancel"])
@pytest.mark.parametrize(
    ("kind", "size"), [("command", 1), ("def", 1), ("def", 3_000_000), ("async def", 3_000_000)]
)
def test_step_that_finished_while_the_worker_was_frozen_succeeds(
    bench, start_worker, kind, size, meanwhile
):
    if kind == "command":
        script = 'cd "$WFQ_WORKDIR"; echo $$ > step; until [ -e go ]; do sleep 0.01; done; echo 1'
        work = shell(script)
    else:
        work = bench.action(FINISHES_WHEN_TOLD.format(kind))
    timeout = 3 if meanwhile == "deadline" else 600
    worker = start_worker(
        "cancel = Cancel()",
        "signal.signal(signal.SIGUSR1, lambda *_: cancel.set())",
        f"print(bench.run({work!r}, {size}, timeout={timeout}, cancel=cancel).status, flush=True)",
        "bench.close()",
    )
    [step] = bench.pids("step")
    deadline = time.monotonic() + timeout
    worker.send_signal(signal.SIGSTOP)
    wait_until(lambda: psutil.Process(worker.pid).status() == psutil.STATUS_STOPPED)
    (bench.workdir / "go").touch()
    wait_until(lambda: not is_alive(step) if kind == "command" else has_settled(step))
    if meanwhile == "deadline":
        wait_until(lambda: time.monotonic() > deadline)
    else:
        worker.send_signal(signal.SIGUSR1)
    worker.send_signal(signal.SIGCONT)
    assert worker.stdout.readline() == "succeeded\n"
    worker.wait()


def has_settled(pid):
    """Whether an action's process has stopped polling and computing, so has nothing left to do."""
    process = psutil.Process(pid)
    before = process.num_ctx_switches()
    time.sleep(0.1)
    return process.num_ctx_switches() == before and process.status() == psutil.STATUS_SLEEPING
