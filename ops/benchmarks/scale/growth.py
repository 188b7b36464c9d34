"""The cost of a step as the queue grows, and as its run does."""

from collections.abc import Callable
from functools import partial

from ops.benchmarks.rig import ADD_ONE, Rig, chain, rigged
from ops.benchmarks.scale.backlog import Backlog
from ops.benchmarks.scale.costs import Cost, compare, cost_of
from ops.benchmarks.scale.rows import Sizes, Tables
from wfq.model.values import Json

_STEP = {"uses": "A_ADD_ONE"}
_LEAST_STEPS = 2000  # in a round


def queued_runs(sizes: Sizes) -> Tables:
    few, many = 1000, sizes.of(100_000)
    with rigged() as one, rigged() as other:
        short, long = Backlog(one, sizes.rounds, few), Backlog(other, sizes.rounds, many)
        rows = compare(short.round, long.round, sizes.rounds)
    yield ("A STEP", f"{few:,} RUNS QUEUED", f"{many:,}", "RATIO", ""), rows


def steps_in_a_run(sizes: Sizes) -> Tables:
    lengths = (100, sizes.of(5000))
    shapes = {"chain": _chain, "wide": _wide}
    with rigged() as rig:
        rig.action("A_ADD_ONE", ADD_ONE)
        rig.deploy({f"{name}-{n}": shape(n)[0] for name, shape in shapes.items() for n in lengths})
        rig.start("coordinator")
        rig.start("worker")
        for name, shape in shapes.items():
            small, large = (partial(_round, rig, f"{name}-{n}", n, shape) for n in lengths)
            small(), large()  # to warm up: each step compiles its schemas on first use
            heading = (f"A STEP, {name.upper()}", *(f"OF {n:,}" for n in lengths), "RATIO", "")
            yield heading, compare(small, large, sizes.rounds)


def _chain(steps: int) -> tuple[dict[str, Json], Json]:
    """A workflow's fields, and its result from an `n` of 0."""
    return chain(_STEP, steps), {"n": steps}


def _wide(steps: int) -> tuple[dict[str, Json], Json]:
    """One step, then all but one side by side, then one that needs them all."""
    middle = [f"m{number}" for number in range(steps - 2)]
    after_first = {**_STEP, "needs": ["first"], "with": {"$ref": "steps.first.output"}}
    last = {**_STEP, "needs": middle, "with": {"$ref": "steps.m0.output"}}
    fields = {
        "concurrency": 16,
        "steps": {"first": _STEP, **dict.fromkeys(middle, after_first), "last": last},
        "result": [{"$ref": f"steps.{name}.output.n"} for name in (*middle, "last")],
    }
    return fields, [2] * len(middle) + [3]


def _round(
    rig: Rig, workflow: str, steps: int, shape: Callable[[int], tuple[object, Json]]
) -> Cost:
    runs, expected = max(1, _LEAST_STEPS // steps), shape(steps)[1]
    with cost_of(rig, runs * steps) as cost:
        for _ in range(runs):
            if rig.client.enqueue(workflow, {"n": 0}).result(timeout=600) != expected:
                rig.give_up(f"{workflow} gave a wrong result.")
    return cost
