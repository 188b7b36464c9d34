"""Whether wfq's costs stay level as a fleet and its work grow. Exits 1 on a miss."""

import argparse
import time

from ops.benchmarks.scale import coordinators, growth, idle, ledger, server, workers
from ops.benchmarks.scale.rows import Sizes
from wfq.cli.output import table

PARTS = {
    "queued": growth.queued_runs,
    "steps": growth.steps_in_a_run,
    "ledger": ledger.long_ledger,
    "workers": workers.more_workers,
    "waiting": workers.waiting_steps,
    "coordinator": coordinators.one,
    "coordinators": coordinators.two,
    "redis": server.cost_of_a_step,
    "idle": idle.idle_fleet,
}


def main() -> int:
    parser = argparse.ArgumentParser("ops/bench scale", description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS)
    parser.add_argument("--rounds", type=int, default=3, help="of each comparison")
    parser.add_argument("--small", action="store_true", help="a tenth of the large sizes")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be 1 or more")
    missed = False
    for name in [args.part] if args.part else PARTS:
        began = time.monotonic()
        for heading, rows in PARTS[name](Sizes(args.rounds, args.small)):
            print(table(rows, heading), end="\n\n", flush=True)
            missed |= any(row[-1].startswith("MISSED") for row in rows)
        print(f"`{name}` took {time.monotonic() - began:.0f} s.\n", flush=True)
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
