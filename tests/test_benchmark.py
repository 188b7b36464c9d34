import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from ops.benchmarks import main
from ops.benchmarks.peers import report
from ops.benchmarks.peers.duel import compare
from ops.benchmarks.peers.programs import steps
from ops.benchmarks.peers.programs.trials import Trial, seconds
from ops.benchmarks.peers.roster import PEERS
from ops.benchmarks.peers.side import ROOT
from ops.benchmarks.peers.workloads import WORKLOADS
from tests.waiting import is_alive, wait_until

TIMES = "\N{MULTIPLICATION SIGN}"


def table(name, ours, theirs, target=None):
    comparisons = list(compare(name, WORKLOADS[name].trial, ours, theirs, target))
    return report.beside(PEERS["celery"], comparisons)


@pytest.mark.parametrize(("target", "verdict"), [(3, "met"), (3.01, "MISSED")])
def test_the_middle_round_decides_a_target(target, verdict):
    shown = table("load", [[1.0], [2.0], [4.0]], [[9.0], [6.0], [4.0]], target)
    [(_, *figures)] = shown.rows
    assert figures[:4] == ["750 steps/s", "250 steps/s", f"3.00{TIMES}", "1.00 to 9.00"]
    assert figures[4] == f"{target}{TIMES}, {verdict}"
    assert shown.missed == (verdict == "MISSED")


def test_the_tail_is_of_all_rounds_and_has_no_target():
    ours = [[n / 1000 for n in range(first, first + 100)] for first in (1, 101)]
    shown = table("step", ours, [[0.099] * 100] * 2, target=0.8)
    assert shown.rows[1] == ("One step, p99 of 200", "198 ms", "99.0 ms", f"0.50{TIMES}", "", "")
    assert not shown.missed


def test_the_manual_has_the_targets_that_are_enforced():
    page = (ROOT / "docs/performance.md").read_text()
    first_table = page.partition("| Peer |")[2].partition("\n\n")[0]
    shown = re.findall(rf"(?m)\| ([\d.]+){TIMES}[^|]* \|$", first_table)
    peers = [PEERS[name] for name in ("celery", "temporal", "dbos")]
    assert shown == [f"{target:g}" for peer in peers for target in peer.targets.values()]


class InProcess:
    def __init__(self, spoil=lambda result: result):
        self.result = spoil

    def start(self, flow, length, value):
        if flow == "fan-out":
            return steps.total([steps.add_one(each) for each in value])
        for _ in range(length):
            value = steps.add_one(value)
        return value


@pytest.mark.parametrize(
    ("trial", "spoil"),
    [
        (Trial("chain", 5, repeats=2), steps.add_one),
        (Trial("fan-out", 20), lambda result: {"n": result["n"] - 1}),
        (Trial("chain", 5, runs=3), lambda result: {"n": 5}),  # the first run's, each time
        (Trial("chain", 2, size=1000), lambda result: result | {"text": result["text"][:-1]}),
    ],
)
def test_a_wrong_result_ends_the_benchmark(trial, spoil):
    assert len(seconds(InProcess(), trial)) == trial.repeats
    with pytest.raises(SystemExit, match=r"gave .*, and not"):
        seconds(InProcess(spoil), trial)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--peers celery,airflow", "'airflow' is not one of celery, "),
        ("--workloads step,", "'' is not one of step, "),
        ("--rounds 0", "'0' is not a whole number from 1 up"),
        ("--write pyproject.toml", "is not a folder that you can write to"),
    ],
)
def test_bad_arguments_are_refused(words, said, capsys):
    with pytest.raises(SystemExit, match="2"):
        main.main(words.split())
    assert said in capsys.readouterr().err


def test_it_runs_beside_celery_and_an_interrupt_leaves_nothing_behind():
    words = ["--peers", "celery", "--workloads", "chain,step", "--brief", "--rounds", "1000000"]
    with tempfile.TemporaryDirectory() as folder:  # A socket's path has to be short.
        bench = subprocess.Popen(
            [sys.executable, "-m", main.__name__, *words],
            cwd=ROOT,
            env=os.environ | {"TMPDIR": folder},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            # A shell has a job in the background ignore it.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        seen, frozen = set(), set()

        def each_side_has_had_a_turn():
            assert bench.poll() is None, bench.stderr.read()
            for process in psutil.Process(bench.pid).children(recursive=True):
                seen.add(process.pid)
                with contextlib.suppress(psutil.Error):
                    if process.status() == psutil.STATUS_STOPPED:
                        frozen.update(word.rpartition(".")[2] for word in process.cmdline())
            return {"on_wfq", "on_celery"} <= frozen

        try:
            wait_until(each_side_has_had_a_turn, 90)
        finally:
            bench.send_signal(signal.SIGINT)
            _, said = bench.communicate()
        assert (bench.returncode, said) == (130, "Interrupted.\n")
        assert not any(map(is_alive, seen))
        assert not any(Path(folder).iterdir())
