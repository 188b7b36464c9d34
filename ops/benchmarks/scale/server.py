"""What a step takes of Redis, from which to work out where one server saturates."""

from ops.benchmarks.rig import ADD_ONE, Rig, chain, cpu_seconds, rigged
from ops.benchmarks.scale.costs import await_ends, check, ended, enqueue
from ops.benchmarks.scale.rows import Row, Sizes, Tables

_STEPS = 5
_POLICIES = ("everysec", "always")
_CPU = "CPU µs"


def cost_of_a_step(sizes: Sizes) -> Tables:
    """With its share of its run's admission and end. No client waits for a result."""
    costs = [_cost(policy, sizes.of(2000)) for policy in _POLICIES]
    rows: list[Row] = [(name, *(f"{cost[name]:,.0f}" for cost in costs), "") for name in costs[0]]
    rows.append(("Steps a second that fill a core", *(f"{1e6 / c[_CPU]:,.0f}" for c in costs), ""))
    yield (f"REDIS, FOR EACH OF A RUN'S {_STEPS} STEPS", *map(str.upper, _POLICIES), ""), rows


def _cost(fsync: str, count: int) -> dict[str, float]:
    with rigged(fsync) as rig:
        rig.store.call("CONFIG", "SET", "auto-aof-rewrite-percentage", 0)
        rig.action("A_ADD_ONE", ADD_ONE)
        rig.deploy({"five": {"max_concurrent_runs": 100, **chain({"uses": "A_ADD_ONE"}, _STEPS)}})
        rig.start("coordinator")
        rig.start("worker")
        inputs = [{"n": n} for n in range(count)]
        check(rig, enqueue(rig, "five", inputs[:20]), _STEPS)  # to warm up
        total, before = ended(rig) + count, _spent(rig)
        runs = enqueue(rig, "five", inputs)
        await_ends(rig, total)
        after = _spent(rig)
        check(rig, runs, _STEPS)
    return {name: (after[name] - before[name]) / (count * _STEPS) for name in after}


def _spent(rig: Rig) -> dict[str, float]:
    info = rig.info("default")
    buffers = int(info["mem_clients_normal"]) + int(info["mem_aof_buffer"])
    return {
        _CPU: cpu_seconds(rig.server) * 1e6,
        "Commands, with those of scripts": int(info["total_commands_processed"]),
        "Bytes received": int(info["total_net_input_bytes"]),
        "Bytes sent": int(info["total_net_output_bytes"]),
        "Bytes in the append-only file": int(info["aof_current_size"]),
        "Bytes of memory, while values are kept": int(info["used_memory"]) - buffers,
    }
