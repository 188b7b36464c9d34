"""The results as tables, for a terminal or in Markdown, and as a chart."""

import json
import os
import platform
import subprocess
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from ops.benchmarks.peers.duel import Comparison
from ops.benchmarks.peers.installing import VERSIONS, installed
from ops.benchmarks.peers.roster import Peer
from ops.benchmarks.peers.side import PROGRAMS, ROOT
from ops.benchmarks.peers.workloads import significant
from wfq.cli.output import table
from wfq.local.private_redis import find_server


class Table(NamedTuple):
    title: str
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]
    missed: bool = False
    bars: Sequence[Comparison] = ()

    def text(self) -> str:
        return f"{self.title}\n{table(self.rows, self.heading, '  ')}\n"

    def markdown(self) -> str:
        head, *rows = (f"| {' | '.join(row)} |" for row in (self.heading, *self.rows))
        return "\n".join([f"{self.title}:", "", head, "|---" * len(self.heading) + "|", *rows, ""])


def beside(peer: Peer, comparisons: Sequence[Comparison]) -> Table:
    return Table(
        f"{peer.title}, beside wfq with `appendfsync {peer.fsync}`",
        ("Workload", "wfq", "The peer", "wfq's speed", "By round", "Target"),
        [_row(each) for each in comparisons],
        any(each.missed for each in comparisons),
        [each for each in comparisons if each.by_round],
    )


def setting(packages: Sequence[str]) -> str:
    said = subprocess.check_output([find_server(), "--version"], text=True).split()
    parts = [f"{os.cpu_count()} {platform.machine()} cores", f"Python {platform.python_version()}"]
    parts += [f"{said[0]} {said[2].removeprefix('v=')}", f"Celery {version('celery')}"]
    return ", ".join([*parts, *(f"{package} {VERSIONS[package]}" for package in packages)]) + "."


def write(folder: Path, setting: str, tables: Sequence[Table]) -> None:
    (folder / "peers.md").write_text("\n".join([f"{setting}\n", *(t.markdown() for t in tables)]))
    panels = {
        each.title.replace("`", ""): [b._asdict() | {"label": times(b.speed)} for b in each.bars]
        for each in tables
        if each.bars
    }
    if panels:
        argv = [installed("matplotlib"), "-m", f"{PROGRAMS}.chart", folder.resolve() / "peers.svg"]
        subprocess.run(argv, input=json.dumps(panels), text=True, cwd=ROOT, check=True)


def times(ratio: float) -> str:
    return f"{significant(ratio)}\N{MULTIPLICATION SIGN}"


def verdict(target: str, missed: bool) -> str:
    return f"{target}, {'MISSED' if missed else 'met'}"


def _row(each: Comparison) -> tuple[str, ...]:
    spread = target = ""
    if len(each.by_round) > 1:
        spread = f"{significant(min(each.by_round))} to {significant(max(each.by_round))}"
    if each.target:
        target = verdict(f"{each.target:g}\N{MULTIPLICATION SIGN}", each.missed)
    return each.title, each.ours, each.theirs, times(each.speed), spread, target
