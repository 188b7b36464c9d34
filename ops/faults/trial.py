"""One seed's trial: start a fleet, load it and strike it, let it come to rest, and gather."""

import contextlib
import itertools
import random
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path

from ops.faults import aftermath, arrivals, constructs, network_faults, process_faults, workloads  # noqa: F401
from ops.faults.blows import KINDS, Abandoned, Blow
from ops.faults.clients import Caller
from ops.faults.evidence import Evidence
from ops.faults.operators import Operator
from ops.faults.rig import PATIENCE, Rig
from ops.faults.timetable import Timetable
from ops.faults.workloads import GENERAL, WORKERS, Workload
from wfq.model.config import Ceilings, Config, Periods

GAP = 1.5
_HOUR = 3600


@dataclass(frozen=True)
class Trial:
    seed: int
    steps: int  # at least
    faults: int  # at least
    kinds: Sequence[str]
    gap: float  # mean seconds from the start of one fault to the next
    lease: float
    patience: float  # seconds with no progress, after which runs count as stuck


def every_workload(lease: float) -> dict[str, Workload]:
    timed = Timetable(0, 0).workloads
    every = (*workloads.for_clients(int(lease * 1000)), *workloads.probes(WORKERS), *timed)
    return {
        workload.name: workload for workload in (*every, *arrivals.WORKLOADS, *constructs.WORKLOADS)
    }


def conduct(trial: Trial, folder: Path, env: Mapping[str, str]) -> Evidence:
    lease_ms = int(trial.lease * 1000)
    periods = Periods(lease_ms, service_lease=lease_ms // 2, resend_after=lease_ms // 6)
    config = Config(
        replace(periods, redeliver_after=100),
        ceilings=Ceilings(deliveries=arrivals.DELIVERIES),
        limits=constructs.LIMITS,
    )
    asked_for = [*workloads.for_clients(lease_ms), *constructs.WORKLOADS]
    with Rig(folder, config, env) as rig:
        rig.deploy([*asked_for, *workloads.probes(WORKERS), *arrivals.WORKLOADS])
        _start_services(rig)
        timetable = Timetable(time.time(), trial.faults * trial.gap + 2 * trial.lease)
        rig.deploy(timetable.workloads)
        evidence = Evidence(trial.seed, trial.lease, time.time(), deliveries=arrivals.DELIVERIES)
        _load_and_strike(trial, rig, asked_for, evidence)
        evidence.load_ended = time.time()
        evidence.due = timetable.due(evidence.began, evidence.load_ended)
        aftermath.come_to_rest(rig, evidence, trial.patience)
        aftermath.gather(rig, evidence)
    return evidence


def _start_services(rig: Rig) -> None:
    for name, offers in WORKERS.items():
        general = ["--general"] if name in GENERAL else []
        worker = rig.add(name, "worker", "--offers", ",".join(offers), *general)
        worker.clocks.shift_wall(_HOUR if name == "skewed" else 0)
    for number in (1, 2):
        rig.add(f"coordinator-{number}", "coordinator")
        rig.add(f"clock-{number}", "clock")
    rig.await_services()


def _load_and_strike(
    trial: Trial, rig: Rig, asked_for: Sequence[Workload], evidence: Evidence
) -> None:
    """The load lasts as long as the faults, and the faults as long as the load."""
    chance = random.Random(trial.seed)
    enough, abandon = threading.Event(), threading.Event()
    callers: list[Caller | Operator | arrivals.Sender] = []
    for machine in map(rig.add_client, ("client-1", "client-2")):
        callers.append(Caller(machine, asked_for, evidence, abandon))
        callers.append(Operator(machine, every_workload(trial.lease), evidence, abandon))
        callers.append(arrivals.Sender(machine, evidence, abandon))
    with ThreadPoolExecutor(256) as threads:
        try:
            calls = [threads.submit(caller.call, enough) for caller in callers]
            blows: list[Future[None]] = []
            steps, moved_at = 0, time.monotonic()
            for number, name in enumerate(_deck(trial.kinds, chance)):
                gap = trial.gap if number < trial.faults else max(trial.gap, GAP)
                time.sleep(chance.uniform(0, 2 * gap))
                blows = [blow for blow in blows if not blow.done() or blow.result()]
                if (started := rig.journal.steps()) > steps:
                    steps, moved_at = started, time.monotonic()
                if number >= trial.faults:
                    _wait_for(blows if steps >= trial.steps else [])
                    if steps >= trial.steps and len(evidence.faults) >= trial.faults:
                        break
                if time.monotonic() > moved_at + PATIENCE or any(c.done() for c in calls):
                    break
                blow = Blow(name, rig, evidence, random.Random(chance.random()), abandon)
                blows.append(threads.submit(_strike, blow))
            _wait_for(blows)
            enough.set()
            wait(calls, trial.patience)
        finally:
            enough.set()
            abandon.set()
        _wait_for(calls)


def _deck(kinds: Sequence[str], chance: random.Random) -> Iterator[str]:
    """Each kind once, and then by weight."""
    weights = [KINDS[name][0] for name in kinds]
    drawn = (chance.choices(kinds, weights)[0] for _ in itertools.count())
    return itertools.chain(chance.sample(kinds, len(kinds)), drawn)


def _strike(blow: Blow) -> None:
    with contextlib.suppress(Abandoned):
        KINDS[blow.kind][1](blow)


def _wait_for(futures: Sequence[Future[None]]) -> None:
    for future in futures:
        future.result()
