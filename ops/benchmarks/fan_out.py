"""Whether a fan-out over 10,000 items costs ten times one over 1,000. Exits 1 if it costs more."""

import argparse
import statistics
import time

from ops.benchmarks.rig import ADD_ONE, NUMBER, Rig, cpu_seconds, rigged
from wfq import RunFailed
from wfq.cli.output import table
from wfq.model.plan import MAX_ITEMS

SMALL, LARGE = 1000, 10_000
MOST = 12.5  # times the small one's cost

_COSTS = (
    "Seconds",
    "CPU seconds of the fleet and Redis",
    "Redis commands",
    "Bytes to and from Redis",
)
_WIDE = {
    "input": {"type": "array", "items": NUMBER},
    "steps": {"each": {"uses": "A_ADD_ONE", "for_each": {"$ref": "input"}}},
    "result": {"$ref": "steps.each.output"},
}


def main() -> int:
    parser = argparse.ArgumentParser("ops/bench fan-out", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with rigged() as rig:
        rig.action("A_ADD_ONE", ADD_ONE)
        rig.deploy({"wide": _WIDE})
        rig.start("coordinator")
        rig.start("worker")
        _cost(rig, SMALL)  # to warm up
        small, large = zip(
            *((_cost(rig, SMALL), _cost(rig, LARGE)) for _ in range(rounds)), strict=True
        )
        refusal = _refusal(rig)

    rows = []
    for index, name in enumerate(_COSTS):
        less, more = (statistics.median(cost[index] for cost in each) for each in (small, large))
        figures = [f"{each:,.2f}" if each < 1000 else f"{each:,.0f}" for each in (less, more)]
        rows.append(
            (name, *figures, f"{more / less:.1f}x", "met" if more / less <= MOST else "MISSED")
        )
    print(table(rows, ("", f"{SMALL:,} ITEMS", f"{LARGE:,} ITEMS", "RATIO", "")))
    print(f"\n{refusal}")
    return int(any(row[-1] == "MISSED" for row in rows))


def _cost(rig: Rig, items: int) -> list[float]:
    def spent() -> tuple[float, ...]:
        return time.perf_counter(), cpu_seconds(rig.server, *rig.services), *rig.traffic()

    before = spent()
    result = rig.client.enqueue("wide", [{"n": n} for n in range(items)]).result(timeout=600)
    after = spent()
    if result != [{"n": n + 1} for n in range(items)]:
        raise SystemExit(f"The fan-out over {items:,} items gave a wrong result.")
    return [new - old for new, old in zip(after, before, strict=True)]


def _refusal(rig: Rig) -> str:
    began = time.perf_counter()
    try:
        rig.client.enqueue("wide", [{"n": 0}] * (MAX_ITEMS + 1)).result(timeout=600)
    except RunFailed as failure:
        return f"After {time.perf_counter() - began:.1f} s: {failure}"
    raise SystemExit("A list past the limit was not refused.")


if __name__ == "__main__":
    raise SystemExit(main())
