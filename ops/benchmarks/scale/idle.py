"""What `wfq up` spends with nothing to do: every process, its Redis among them."""

import json
import sys
import time
from collections import defaultdict

import psutil

from ops.benchmarks.rig import ADD_ONE, chain, cpu_seconds, family, rigged
from ops.benchmarks.scale.rows import Row, Sizes, Tables, verdict
from wfq import Client
from wfq.model.settings import DEFAULT_PREFIX

MOST = 0.02  # of a core

_SETTLE_SECONDS = 5


def idle_fleet(sizes: Sizes) -> Tables:
    with rigged() as rig:
        rig.action("A_ADD_ONE", ADD_ONE)
        yearly = {"triggers": [{"type": "schedule", "cron": "0 0 1 1 *", "timezone": "UTC"}]}
        one = chain({"uses": "A_ADD_ONE"}, 1)
        rig.deploy({"one": one, "yearly": {**one, **yearly}})  # `wfq up` reads their files
        state = rig.home.root / ".wfq"
        env = {"WFQ_DIR": str(rig.home.root), "WFQ_CACHE_DIR": str(rig.folder / "cache")}
        up = rig.spawn("wfq up", [sys.executable, "-m", "wfq", "up"], env)
        rig.until("wfq up", (state / "up.json").exists)
        url = json.loads((state / "up.json").read_text())["redis_url"]
        with Client(url, prefix=DEFAULT_PREFIX) as client:
            if client.enqueue("one", {"n": 0}).result(timeout=120) != {"n": 1}:
                rig.give_up("The run gave a wrong result.")
        time.sleep(_SETTLE_SECONDS)
        names = {process: _name(process) for process in family(up)}
        before, whole, began = _spent(names), cpu_seconds(up), time.monotonic()
        time.sleep(10 if sizes.small else 30)
        after, seconds = _spent(names), time.monotonic() - began
        share = (cpu_seconds(up) - whole) / seconds
    rows: list[Row] = [
        (name, f"{(after[name] - before[name]) / seconds:.2%}", "") for name in after
    ]
    rows.append((f"All {len(names)}", f"{share:.2%}", verdict(share < MOST, f"under {MOST:.0%}")))
    yield ("IDLE PROCESS", "OF A CORE", ""), rows


def _name(process: psutil.Process) -> str:
    words = process.cmdline()
    if "wfq" in words:
        return f"wfq {words[words.index('wfq') + 1]}"
    return process.name() if "server" in process.name() else "others"


def _spent(names: dict[psutil.Process, str]) -> dict[str, float]:
    spent: dict[str, float] = defaultdict(float)
    for process, name in names.items():
        spent[name] += sum(process.cpu_times()[:4])
    return spent
