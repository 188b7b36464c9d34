"""Faults that are signals: to services, to a worker's children, and to Redis."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from functools import partial

import psutil

from ops.faults import processes
from ops.faults.blows import LONG, SHORT, Blow, kind
from ops.faults.constructs import COUNTER
from ops.faults.evidence import Harm
from ops.faults.processes import frozen, send
from ops.faults.services import Service
from ops.faults.workloads import GENERAL
from wfq.ledger.members import Role

_ORPHAN_SECONDS = 20  # four times what is promised: the summary gives the longest that was seen
_HOUR = 3600


def end_service(role: Role, harm: Harm, blow: Blow) -> None:
    with blow.service(role) as service:
        _end(service, harm, blow)


def _end(service: Service, harm: Harm, blow: Blow) -> None:
    """It stays away for a moment, as if a service manager had it, or for longer than its leases."""
    away = blow.seconds(blow.chance.choice([SHORT, SHORT, LONG]))
    process, family = service.process, processes.children(service.process, recursive=True)
    service.kept_down = True
    with blow.recorded(harm, service.name, process.pid) as fault:
        send(process, signal.SIGKILL if harm == "kills" else signal.SIGTERM)
        if harm == "drops":
            blow.wait(0.1)
            send(process, signal.SIGTERM)
        if not blow.until(service.has_ended):
            send(process, signal.SIGKILL)  # The checker will find its exit unexplained.
    if not blow.until(lambda: not processes.living(family), _ORPHAN_SECONDS):
        blow.evidence.orphans += map(processes.describe, processes.living(family))
    fault.lingered = time.time() - fault.ended
    blow.wait(away - fault.lingered)
    service.kept_down = False


def freeze_service(role: Role, length: tuple[float, float], blow: Blow) -> None:
    with (
        blow.service(role) as service,
        blow.recorded("silences", service.name, service.process.pid),
        frozen(service.process),
    ):
        blow.wait(blow.seconds(length))


def freeze_child(length: tuple[float, float], blow: Blow) -> None:
    with _child(blow, "silences") as child, frozen(child):
        blow.wait(blow.seconds(length))


_WEIGHTS: dict[Role, float] = {"worker": 2, "coordinator": 1.5, "clock": 0.7}
for _role, _weight in _WEIGHTS.items():
    kind(f"kill-{_role}", _weight)(partial(end_service, _role, "kills"))
    kind(f"drain-{_role}", _weight / 2)(partial(end_service, _role, "drains"))
    kind(f"pause-{_role}", _weight / 2)(partial(freeze_service, _role, SHORT))
    kind(f"freeze-{_role}", _weight)(partial(freeze_service, _role, LONG))
kind("drop-worker", 0.7)(partial(end_service, "worker", "drops"))
kind("pause-child")(partial(freeze_child, SHORT))
kind("freeze-child")(partial(freeze_child, LONG))


@kind("kill-counter")
def kill_counter(blow: Blow) -> None:
    """Chance rarely kills a worker between Redis raising the counter and its reply."""
    caught = threading.Event()

    def withholds(script: bytes) -> bool:
        if raises := COUNTER.encode() in script:
            caught.set()
        return raises

    with blow.service("worker", blow.chance.choice(GENERAL)) as worker:
        worker.link.withholds_reply = withholds
        blow.until(caught.is_set, blow.seconds(LONG))
        worker.link.withholds_reply = lambda _: False
        _end(worker, "kills", blow)


@kind("kill-child", 2)
def kill_child(blow: Blow) -> None:
    with _child(blow, "kills") as child:
        send(child, signal.SIGKILL)
        blow.wait(0.5)  # A watcher and its worker that die together leave orphans.


@kind("sleep-mac")
def sleep_mac(blow: Blow) -> None:
    with (
        blow.service("worker", "mac") as mac,
        blow.recorded("silences", mac.name, mac.process.pid) as fault,
        frozen(mac.process, with_descendants=True),
    ):
        asleep = time.monotonic()
        mac.link.deaden(fault.silences)
        blow.wait(blow.seconds(LONG))
        mac.clocks.leave_out(time.monotonic() - asleep)


@kind("jump-clock", 0.7)
def jump_clock(blow: Blow) -> None:
    service = blow.chance.choice(blow.rig.services)
    jump = blow.chance.choice([-_HOUR, _HOUR])
    with blow.recorded("none", service.name):
        service.clocks.shift_wall(jump)
        blow.wait(blow.seconds(LONG))
        service.clocks.shift_wall(-jump)


@kind("kill-redis", 1.2)
def kill_redis(blow: Blow) -> None:
    with blow.redis(), blow.recorded("silences", "redis"):
        blow.rig.kill_redis()
        blow.wait(blow.seconds(blow.chance.choice([SHORT, SHORT, LONG])))
        blow.rig.restart_redis()


@kind("freeze-redis", 0.5)
def freeze_redis(blow: Blow) -> None:
    with (
        blow.redis(),
        blow.recorded("silences", "redis"),
        frozen(psutil.Process(blow.rig.redis.process.pid)),
    ):
        blow.wait(blow.seconds(blow.chance.choice([SHORT, LONG])))


@contextlib.contextmanager
def _child(blow: Blow, harm: Harm) -> Iterator[psutil.Process]:
    """Mostly one that is in a step; otherwise any, such as an idle one or the watcher."""
    with blow.service("worker") as worker:
        blow.until(lambda: processes.children(worker.process))
        children = processes.children(worker.process)
        busy = [child for child in children if child.pid in _in_steps(blow, worker)]
        child = blow.chance.choice(busy if busy and blow.chance.random() < 0.75 else children)
        with blow.recorded(harm, worker.name, child.pid) as fault:
            fault.child = True
            yield child


def _in_steps(blow: Blow, worker: Service) -> set[int]:
    recent = [each for each in blow.rig.journal.records()[-500:] if each["worker"] == worker.name]
    last = {record["pid"]: record["is"] for record in recent}
    return {pid for pid, kind in last.items() if kind == "start"}
