"""Times wfq beside its peers, in one sitting on the same cores. Exits 1 on a missed target."""

import argparse
import os
from collections.abc import Callable, Collection, Iterator

from ops.benchmarks.peers import report
from ops.benchmarks.peers.commands import command_cost
from ops.benchmarks.peers.duel import duel
from ops.benchmarks.peers.roster import PEERS
from ops.benchmarks.peers.workloads import WORKLOADS

_WORKLOADS = (*WORKLOADS, "commands")


def main() -> int:
    args = _parser().parse_args()
    tables = []
    for table in _measure(args):
        print(table.text(), flush=True)
        tables.append(table)
    return int(any(table.missed for table in tables))


def _measure(args: argparse.Namespace) -> Iterator[report.Table]:
    if WORKLOADS.keys() & args.workloads:
        for name in args.peers:
            yield report.beside(PEERS[name], list(duel(PEERS[name], args)))
    if "commands" in args.workloads:
        yield command_cost(args)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("ops/bench", description=__doc__)
    add = parser.add_argument
    for flag, names in (("--peers", PEERS), ("--workloads", _WORKLOADS)):
        add(flag, type=_some_of(names), default=list(names), metavar="A,B", help=", ".join(names))
    add("--rounds", type=_count, metavar="N", help="of each workload (2 to 5, by the peer)")
    add("--brief", action="store_true", help="small counts, only to see that everything runs")
    add("--celery-pool", choices=("solo", "prefork", "threads"), default="prefork")
    add("--celery-workers", type=_count, metavar="N", default=1)
    add("--celery-concurrency", type=_count, metavar="N", default=os.cpu_count())
    add("--celery-prefetch", type=_count, metavar="N", default=4)
    return parser


def _some_of(known: Collection[str]) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        for name in text.split(","):
            if name not in known:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(known)}")
        return list(dict.fromkeys(text.split(",")))

    return names


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


if __name__ == "__main__":
    raise SystemExit(main())
