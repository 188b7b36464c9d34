"""What a step costs on a fleet, and that on two fleets which take turns."""

import contextlib
import statistics
from collections.abc import Callable, Iterator, Sequence

from ops.benchmarks.rig import Rig, cpu_seconds
from ops.benchmarks.scale.rows import Row, verdict
from wfq import Refused, Run
from wfq.model.values import Json

MOST = 1.2  # times the small fleet's cost

Cost = dict[str, float]

_ALL, _COMMANDS = "CPU µs in all", "Redis commands"


@contextlib.contextmanager
def cost_of(rig: Rig, steps: int) -> Iterator[Cost]:
    """For each of so many steps. It is filled in when the block ends."""

    def spent() -> Cost:
        parts = (rig.server, *rig.services)
        cpu = {f"CPU µs of the {part.name}": cpu_seconds(part) * 1e6 for part in parts}
        return {**cpu, _ALL: sum(cpu.values()), _COMMANDS: rig.traffic().commands}

    cost: Cost = {}
    before = spent()
    yield cost
    cost.update({name: (now - before[name]) / steps for name, now in spent().items()})


def compare(small: Callable[[], Cost], large: Callable[[], Cost], rounds: int) -> list[Row]:
    """Medians. Only the totals are judged, since the clock's ticks are coarse for one process."""
    costs = [(small(), large()) for _ in range(rounds)]
    rows: list[Row] = []
    for name in costs[0][0]:
        less, more = (statistics.median(pair[side][name] for pair in costs) for side in (0, 1))
        judged = verdict(more <= MOST * less, f"at most {MOST}x") * (name in (_ALL, _COMMANDS))
        rows.append((name, f"{less:,.1f}", f"{more:,.1f}", f"{more / less:.2f}x", judged))
    return rows


def enqueue(rig: Rig, workflow: str, inputs: Sequence[Json]) -> list[Run]:
    runs = []
    for start in range(0, len(inputs), 1000):
        for answer in rig.client.enqueue_many(workflow, inputs[start : start + 1000]):
            if isinstance(answer, Refused):
                raise answer
            runs.append(answer)
    return runs


def ended(rig: Rig) -> int:
    return int(rig.store.call("XLEN", rig.store.key("ledger")))


def await_ends(rig: Rig, total: int) -> None:
    rig.until("the runs to end", lambda: ended(rig) >= total)


def check(rig: Rig, runs: Sequence[Run], added: int) -> None:
    """That each run, whose `n` was its place in the list, added so much to it."""
    for n, run in enumerate(runs):
        if (result := run.result(timeout=120)) != {"n": n + added}:
            rig.give_up(f"Run {run.id} gave {result}, and its n should be {n + added}.")
