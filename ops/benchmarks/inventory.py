"""Times the inventory of a large fleet. Exits 1 if a repeated take is too slow."""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from dataclasses import replace

from ops.benchmarks.rig import Rig, rigged
from wfq.cli.output import table
from wfq.inventory.late_alerts import Lookout
from wfq.inventory.stocktaker import Stocktaker
from wfq.ledger import scripts
from wfq.model.settings import Settings
from wfq.model.times import format_instant

_MOST_SECONDS = 0.2
_STEP = {"kind": "command", "argv": ["cat"], "side_effects": ["none"]}
_STEPS = {"a": _STEP, "b": _STEP | {"needs": ["a"]}, "c": _STEP | {"needs": ["b"]}}
# It writes with the functions that real runs are written with.
_FILL = """
for n = 1, tonumber(ARGV[3]) do
  append_line(ARGV[1], ARGV[1] .. n, ARGV[2])
  count_run(ARGV[1], 'succeeded', 1)
end
"""


def main() -> int:
    parser = argparse.ArgumentParser("ops/bench inventory", description=__doc__)
    parser.add_argument("--workflows", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=100_000)
    args = parser.parse_args()
    rows, repeats = [], []
    with rigged() as rig:
        settings = _fill(rig, args.workflows, args.runs)
        for what, taker in {
            "a fleet and its home": Stocktaker(rig.store, settings),
            "the same, from the cache folder": Stocktaker(rig.store, settings),
            "a fleet alone": Stocktaker(rig.store, replace(settings, home=rig.folder / "none")),
            "a home alone": Stocktaker(None, settings),
        }.items():
            first = _timed(rig, taker.take)
            repeats.append(statistics.median(_timed(rig, taker.take) for _ in range(7)))
            if sum(each.run_count or 0 for each in taker.take().records) != args.runs:
                raise SystemExit(f"With {what}, the inventory does not count every run.")
            rows.append((what, first, repeats[-1]))
        lookout = Lookout(rig.store)
        looks = [_timed(rig, lambda: lookout.look(1)) for _ in range(8)]
        rows.append(("a look for late workflows", looks[0], statistics.median(looks[1:])))
    shown = [(what, *(f"{1000 * each:.0f} ms" for each in times)) for what, *times in rows]
    print(table(shown, (f"{args.workflows:,} WORKFLOWS, {args.runs:,} RUNS", "FIRST", "AGAIN")))
    return int(max(repeats) > _MOST_SECONDS)


def _fill(rig: Rig, workflows: int, runs: int) -> Settings:
    def fields(n: int) -> dict[str, object]:
        trigger = {"type": "schedule", "cron": f"{n % 60} {n // 60 % 24} * * 1-5"}
        return {"triggers": [trigger | {"timezone": "Europe/Paris"}], "steps": _STEPS}

    names = [f"team-{n % 20}/w{n}" for n in range(workflows)]
    for name in names:
        rig.home.path_of(name).parent.mkdir(parents=True, exist_ok=True)
    rig.deploy({name: fields(n) for n, name in enumerate(names)})
    settings = replace(Settings.read(rig.home.root), cache_dir=rig.folder / "cache")
    now = format_instant(rig.store.now())
    totals = scripts.joined("shared/totals").partition("local function count_run")
    source = scripts.joined("shared/names") + "".join(totals[1:]) + _FILL
    with (settings.make_state_dir() / "runs.jsonl").open("w") as file:
        for index, name in enumerate(names):
            count = len(range(index, runs, workflows))
            line = {"run_id": name, "workflow": name, "status": "succeeded", "finished_at": now}
            text = json.dumps(line | {"steps": _STEPS})
            rig.store.call("EVAL", source, 1, rig.store.prefix, name, text, count)
            file.write(f"{text}\n" * count)
    return settings


def _timed(rig: Rig, work: Callable[[], object]) -> float:
    """In CPU seconds, with Redis's. The two take turns, so on an idle machine that is the time."""

    def used() -> float:
        redis = rig.info("cpu")
        return time.process_time() + float(redis["used_cpu_sys"]) + float(redis["used_cpu_user"])

    time.sleep(0.002)  # for the turn of the last look to lapse
    began = used()
    work()
    return used() - began


if __name__ == "__main__":
    raise SystemExit(main())
