import os

import pytest

from tests.steps.workbench import output_of
from tests.waiting import is_alive
from wfq.steps.job import Cancel

WAITS_FOR_FILE = """
    import os, time
    def execute(name, ctx):
        (ctx.workdir / name).write_text(str(os.getpid()))
        while not (ctx.workdir / f"{name}.go").exists():
            time.sleep(0.01)
        return os.getpid()
"""


def test_each_has_a_process_to_itself_and_the_last_used_is_next(bench):
    action = bench.action(WAITS_FOR_FILE)
    running = {name: bench.begin(action, name) for name in "ab"}
    a, b = bench.pids("a", "b")
    assert a != b
    for name in "ba":
        (bench.workdir / f"{name}.go").touch()
        running[name].result()
    assert [output_of(bench.run(action, "a")) for _ in range(2)] == [a, a]


@pytest.mark.parametrize("ending", ["timed_out", "dropped"])
def test_interruption_ends_the_process_and_its_descendants(bench, ending):
    action = bench.action("""
        import os, signal, subprocess
        def execute(spin, ctx):
            if spin:
                signal.signal(signal.SIGTERM, signal.SIG_IGN)
                print("spinning", end="")
                escaped = subprocess.Popen(["sleep", "600"], start_new_session=True)
                (ctx.workdir / "escaped").write_text(str(escaped.pid))
                (ctx.workdir / "action").write_text(str(os.getpid()))
                escaped.wait()
    """)
    output_of(bench.run(action, False))
    cancel = Cancel()
    running = bench.begin(action, True, cancel=cancel, timeout=2 if ending == "timed_out" else 600)
    pids = bench.pids("action", "escaped")
    if ending == "dropped":
        cancel.set()
    assert (running.result().status, running.result().stderr) == (ending, "spinning")
    assert not any(map(is_alive, pids))
    output_of(bench.run(action, False))


def test_cancel_after_the_end_does_not_touch_the_next_attempt(bench):
    action = bench.action(WAITS_FOR_FILE)
    bench.workdir.mkdir(parents=True)
    (bench.workdir / "a.go").touch()
    cancel = Cancel()
    pid = output_of(bench.run(action, "a", cancel=cancel))
    running = bench.begin(action, "b")
    bench.pids("b")
    cancel.set()
    (bench.workdir / "b.go").touch()
    assert output_of(running.result()) == pid


def test_subprocess_output_reaches_the_attempt(bench):
    action = bench.action("import os\ndef execute(input, ctx): os.system('echo a; echo b >&2')")
    assert bench.run(action).stderr == "a\nb\n"


def test_what_is_printed_between_attempts_reaches_neither(bench):
    action = bench.action("""
        import subprocess
        def execute(leave, ctx):
            script = "until [ -e go ]; do sleep 0.01; done; echo late; echo $$ > printed"
            if leave:
                subprocess.Popen(["sh", "-c", script], cwd=ctx.workdir)
    """)
    assert bench.run(action, True).stderr == ""
    (bench.workdir / "go").touch()
    bench.pids("printed")
    assert bench.run(action, False).stderr == ""


def test_next_attempt_starts_in_the_workers_folder_again(bench):
    action = bench.action("""
        import os
        def execute(input, ctx):
            before = os.getcwd()
            os.chdir(ctx.workdir)
            return before
    """)
    assert [output_of(bench.run(action)) for _ in range(2)] == [os.path.realpath(".")] * 2


def test_crash_is_noticed_though_a_forked_child_holds_the_pipes(bench):
    action = bench.action("""
        import os, time
        def execute(input, ctx):
            if os.fork() == 0:
                time.sleep(600)
            os._exit(4)
    """)
    assert bench.run(action, timeout=600).error == "the process of A_X exited with status 4"


def test_coroutine_from_a_plain_wrapper_is_awaited(bench):
    action = bench.action("""
        async def double(number): return number * 2
        def execute(input, ctx): return double(input)
    """)
    assert output_of(bench.run(action, 2)) == 4


def test_process_imports_no_heavy_module(bench):
    action = bench.action("import sys\ndef execute(input, ctx): return list(sys.modules)")
    heavy = {"asyncio", "celery", "jsonschema", "psutil", "pydantic", "redis", "subprocess"}
    assert heavy.isdisjoint(output_of(bench.run(action)))
