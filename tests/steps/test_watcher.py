import os
import signal
import subprocess

import pytest

from tests.waiting import is_alive, wait_until
from wfq.steps.watcher import Watcher


@pytest.fixture
def sleepers():
    started = [subprocess.Popen(["sleep", "600"], start_new_session=True) for _ in range(2)]
    yield [each.pid for each in started]
    for each in started:
        each.kill()
        each.wait()


def test_close_ends_watched_groups_and_spares_forgotten_ones(sleepers):
    watched, forgotten = sleepers
    watcher = Watcher()
    watcher.watch(watched)
    watcher.watch(forgotten)
    watcher.forget(forgotten)
    watcher.close()
    assert [is_alive(pid) for pid in (watched, forgotten, watcher.pid)] == [False, True, False]


def test_owners_death_ends_watched_groups_after_the_watcher_was_replaced(sleepers, start_python):
    watched, forgotten = sleepers
    owner = start_python(f"""
        from tests.steps.workbench import wait_until
        from wfq.steps.watcher import Watcher
        watcher = Watcher()
        watcher.watch({watched})
        print(first := watcher.pid, flush=True)
        wait_until(lambda: watcher.pid != first)
        watcher.watch({forgotten})
        watcher.forget({forgotten})
        print(watcher.pid, flush=True)
        input()
    """)
    os.kill(int(owner.stdout.readline()), signal.SIGKILL)
    second = int(owner.stdout.readline())
    owner.kill()
    wait_until(lambda: not is_alive(second))
    assert [is_alive(pid) for pid in sleepers] == [False, True]


def test_program_whose_pid_was_never_passed_on_is_found_by_its_marks(
    sleepers, start_python, tmp_path
):
    owner = start_python(f"""
        import subprocess
        from wfq.steps.watcher import Watcher
        marks = {{"MARK": {str(tmp_path)!r}}}
        with Watcher().expecting(marks):
            program = subprocess.Popen(["/bin/sleep", "60"], env=marks, start_new_session=True)
            print(program.pid, flush=True)
            input()
    """)
    program = int(owner.stdout.readline())
    owner.kill()
    wait_until(lambda: not is_alive(program))
    assert all(map(is_alive, sleepers))
