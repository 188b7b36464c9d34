"""What is measured with one side running by itself: its cold start, its rest and its recovery."""

import contextlib
import time
from argparse import Namespace
from collections.abc import Callable

import psutil

from ops.benchmarks.peers.programs.trials import Trial
from ops.benchmarks.peers.side import Side
from ops.benchmarks.peers.workloads import ONE_STEP, significant
from ops.benchmarks.rig import Rig, cpu_seconds, family, rigged

HEADINGS = {
    "cold": ("Cold start",),
    "idle": ("Idle memory", "Idle CPU, of a core"),
    "recovery": ("Recovery",),
}

_SETTLING_SECONDS = 2
_IDLE_SECONDS = 6


def by_itself(start: Callable[[Rig, Namespace], Side], args: Namespace) -> list[str]:
    """Its name, and a figure for each of the headings that were asked for."""
    began = time.perf_counter()
    with rigged() as rig:
        side = start(rig, args)
        side.time(ONE_STEP)
        cold = time.perf_counter() - (began if rig.server in side.stores else side.began)
        row = [side.name]
        if "cold" in args.workloads:
            row.append(f"{significant(cold)} s")
        if "idle" in args.workloads:
            row += _idle(side)
        if "recovery" in args.workloads:
            row.append(_recovery(side, args.recovery_seconds))
    return row


def _idle(side: Side) -> list[str]:
    parts = [*side.stores, *side.services, *side.workers]
    time.sleep(_SETTLING_SECONDS)
    before = cpu_seconds(*parts)
    time.sleep(_IDLE_SECONDS)
    share = (cpu_seconds(*parts) - before) / _IDLE_SECONDS
    memory = 0
    for process in family(*parts):
        with contextlib.suppress(psutil.NoSuchProcess):
            sizes = process.memory_full_info()
            memory += getattr(sizes, "pss", sizes.uss)  # Only Linux shares out the shared pages.
    return [f"{memory / 1e6:.0f} MB", f"{share:.1%}"]


def _recovery(side: Side, bound: int) -> str:
    mark = side.rig.folder / "hanging"
    side.send(Trial("hang", 1, mark=str(mark)))
    side.until("step to begin", mark.exists)
    killed = time.perf_counter()
    side.replace_workers()
    if side.answer(bound) is None:
        return f"not within {bound} s"
    return f"{significant(time.perf_counter() - killed)} s"
