"""Times wfq beside its peers, in one sitting on the same cores. Exits 1 on a missed target."""

import argparse
import os
import signal
import sys
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from ops.benchmarks.peers import alone, report
from ops.benchmarks.peers.commands import command_cost
from ops.benchmarks.peers.duel import duel
from ops.benchmarks.peers.installing import VARIABLE, installed
from ops.benchmarks.peers.roster import PEERS
from ops.benchmarks.peers.wfq_side import start_wfq
from ops.benchmarks.peers.workloads import WORKLOADS

_WORKLOADS = (*WORKLOADS, "commands", *alone.HEADINGS)
_MORE = f"Peers are installed in .peers/, or in the folder that {VARIABLE} names."


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    packages = list(dict.fromkeys(each for name in args.peers for each in PEERS[name].needs))
    for package in [*packages, *(["matplotlib"] if args.write else [])]:
        installed(package)  # before anything is timed
    setting = report.setting(packages)
    print(setting, end="\n\n", flush=True)
    tables, began = [], time.monotonic()
    for table in _measure(args):
        print(table.text(), flush=True)
        print(f"({time.monotonic() - began:.0f} s so far)\n", file=sys.stderr)
        tables.append(table)
    if args.write:
        report.write(args.write, setting, tables)
    return int(any(table.missed for table in tables))


def _measure(args: argparse.Namespace) -> Iterator[report.Table]:
    peers = [PEERS[name] for name in args.peers]
    if WORKLOADS.keys() & args.workloads:
        for peer in peers:
            yield report.beside(peer, list(duel(peer, args)))
    if "commands" in args.workloads:
        yield command_cost(args)
    if heading := [
        h for name, own in alone.HEADINGS.items() if name in args.workloads for h in own
    ]:
        starts = [lambda rig, _: start_wfq(rig, [1]), *filter(None, (p.by_itself for p in peers))]
        rows = [alone.by_itself(start, args) for start in starts]
        yield report.Table("Each by itself", ("", *heading), rows)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("ops/bench", description=__doc__, epilog=_MORE)
    add = parser.add_argument
    for flag, names in (("--peers", PEERS), ("--workloads", _WORKLOADS)):
        add(flag, type=_some_of(names), default=list(names), metavar="A,B", help=", ".join(names))
    add("--rounds", type=_count, metavar="N", help="of each workload (1 to 9, by the peer)")
    add("--brief", action="store_true", help="small counts, only to see that everything runs")
    add("--recovery-seconds", type=_count, metavar="N", default=90, help="how long to wait (90)")
    add("--write", type=_folder, metavar="FOLDER", help="write peers.md and peers.svg there")
    add("--celery-pool", choices=("solo", "prefork", "threads"), default="prefork")
    for flag, default, meaning in (
        ("--celery-workers", 1, "how many"),
        ("--celery-concurrency", os.cpu_count(), "of each worker"),
        ("--celery-prefetch", 128, "the multiplier"),
    ):
        add(flag, type=_count, metavar="N", default=default, help=f"{meaning} ({default})")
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


def _folder(text: str) -> Path:
    if not (Path(text).is_dir() and os.access(text, os.W_OK)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder that you can write to")
    return Path(text)


if __name__ == "__main__":
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        raise SystemExit(main())
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        raise SystemExit(130) from None
