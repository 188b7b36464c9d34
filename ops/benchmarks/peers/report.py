"""The results as tables, for a terminal or in Markdown."""

from collections.abc import Sequence
from typing import NamedTuple

from ops.benchmarks.peers.duel import Comparison
from ops.benchmarks.peers.roster import Peer
from ops.benchmarks.peers.workloads import significant
from wfq.cli.output import table


class Table(NamedTuple):
    title: str
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]
    missed: bool = False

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
    )


def times(ratio: float) -> str:
    return f"{significant(ratio)}\N{MULTIPLICATION SIGN}"


def verdict(target: str, missed: bool) -> str:
    return f"{target}, {'MISSED' if missed else 'met'}"


def _row(each: Comparison) -> tuple[str, ...]:
    spread = target = ""
    if each.by_round:
        spread = f"{significant(min(each.by_round))} to {significant(max(each.by_round))}"
    if each.target:
        target = verdict(f"{each.target:g}\N{MULTIPLICATION SIGN}", each.missed)
    return each.title, each.ours, each.theirs, times(each.speed), spread, target
