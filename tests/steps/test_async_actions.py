import pytest

from tests.steps.workbench import output_of
from tests.waiting import is_alive
from wfq.steps.job import Cancel

WAITS_FOR_FILE = """
    import asyncio, os
    async def execute(name, ctx):
        (ctx.workdir / name).write_text(str(os.getpid()))
        while not (ctx.workdir / "go").exists():
            await asyncio.sleep(0.01)
        return os.getpid()
"""


def test_two_hundred_wait_together_in_one_process_and_print_apart(bench):
    action = bench.action("""
        import asyncio, os
        everyone = asyncio.Barrier(200)
        async def execute(number, ctx):
            print("before", number)
            await everyone.wait()
            await asyncio.to_thread(ctx.logger.info, "after %s", number)
            return os.getpid()
    """)
    outcomes = [each.result() for each in [bench.begin(action, n) for n in range(200)]]
    assert len(set(map(output_of, outcomes))) == 1
    assert [each.stderr for each in outcomes] == [
        f"before {n}\nINFO after {n}\n" for n in range(200)
    ]


def test_imported_async_execute_shares_the_process_too(bench):
    source = "import os\nasync def execute(input, ctx): return os.getpid()"
    written = bench.action(source, "A_ONE")
    imported = bench.action("from work import execute", "A_TWO", work=source)
    assert output_of(bench.run(imported)) == output_of(bench.run(written))


@pytest.mark.parametrize("ending", ["timed_out", "dropped"])
def test_interruption_ends_one_task_and_its_subprocess_and_spares_the_rest(bench, ending):
    bystander = bench.begin(bench.action(WAITS_FOR_FILE, "A_WAIT"), "bystander")
    [shared] = bench.pids("bystander")
    action = bench.action("""
        import asyncio
        async def execute(input, ctx):
            child = await asyncio.create_subprocess_exec("sleep", "600")
            (ctx.workdir / "child").write_text(str(child.pid))
            try:
                await child.wait()
            except asyncio.CancelledError:
                print("cleaned")
                return "too late"
    """)
    cancel = Cancel()
    running = bench.begin(action, cancel=cancel, timeout=2 if ending == "timed_out" else 600)
    [child] = bench.pids("child")
    if ending == "dropped":
        cancel.set()
    assert (running.result().status, running.result().stderr) == (ending, "cleaned\n")
    assert not is_alive(child)
    (bench.workdir / "go").touch()
    assert output_of(bystander.result()) == shared


def test_blocked_loop_is_killed_dropping_what_had_started_and_resending_the_rest(bench):
    waits = bench.action(WAITS_FOR_FILE, "A_WAIT")
    bystander = bench.begin(waits, "bystander")
    [shared] = bench.pids("bystander")
    blocks = bench.action("""
        import os, time
        async def execute(input, ctx):
            print("blocking")
            (ctx.workdir / "blocker").write_text(str(os.getpid()))
            time.sleep(600)
    """)
    blocker = bench.begin(blocks, timeout=2)
    bench.pids("blocker")
    latecomer = bench.begin(waits, "latecomer")
    assert (blocker.result().status, blocker.result().stderr) == ("timed_out", "blocking\n")
    assert bystander.result().status == "dropped"
    assert not is_alive(shared)
    (bench.workdir / "go").touch()
    assert output_of(latecomer.result()) != shared


def test_crash_among_several_blames_none(bench):
    bystander = bench.begin(bench.action(WAITS_FOR_FILE, "A_WAIT"), "bystander")
    bench.pids("bystander")
    crash = bench.run(bench.action("import os\nasync def execute(input, ctx): os._exit(3)"))
    assert (crash.status, bystander.result().status) == ("dropped", "dropped")
    assert crash.error == "the process that async actions share exited with status 3"


def test_exit_in_an_inner_task_fails_that_attempt_alone(bench):
    bystander = bench.begin(bench.action(WAITS_FOR_FILE, "A_WAIT"), "bystander")
    [shared] = bench.pids("bystander")
    action = bench.action("""
        import asyncio, sys
        async def leave(): sys.exit(1)
        async def execute(input, ctx): await asyncio.create_task(leave())
    """)
    assert bench.run(action).error.startswith("A_X raised SystemExit")
    (bench.workdir / "go").touch()
    assert output_of(bystander.result()) == shared
