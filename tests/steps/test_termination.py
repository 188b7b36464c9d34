import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.waiting import is_alive
from wfq.steps.termination import terminate


def test_many_threads_share_their_scans_of_the_process_table(monkeypatch):
    sleepers = [subprocess.Popen(["sleep", "100"], start_new_session=True) for _ in range(50)]
    scans = []
    pids = psutil.pids
    monkeypatch.setattr(psutil, "pids", lambda: scans.append(1) or pids())
    together = threading.Barrier(len(sleepers))

    def end(sleeper):
        together.wait()
        terminate([sleeper.pid])
        return sleeper.wait()

    with ThreadPoolExecutor(len(sleepers)) as threads:
        assert set(threads.map(end, sleepers)) == {-15}
    assert len(scans) < len(sleepers)


def test_orphan_in_another_group_of_the_session_is_ended():
    script = "set -m; sleep 100 > /dev/null & echo $!"
    with subprocess.Popen(
        ["bash", "-c", script], stdout=subprocess.PIPE, start_new_session=True
    ) as leader:
        orphan = int(leader.stdout.read())
    assert is_alive(orphan)
    terminate([leader.pid])
    assert not is_alive(orphan)
