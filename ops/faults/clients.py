"""A client that asks for as many runs as the fleet has room for, and writes down each answer."""

import contextlib
import itertools
import random
import threading
import time
import zlib
from collections.abc import Callable, Sequence
from functools import partial

from ops.faults.constructs import AWAITED
from ops.faults.evidence import RETRY_KEY, Answer, Evidence
from ops.faults.services import Machine
from ops.faults.workloads import ITEMS, VALUE, Workload
from wfq import Client, FleetUnavailable, Refused, Run
from wfq.model.settings import DEFAULT_PREFIX

_REPEATED = 0.1  # the share of requests that use a key again, whichever client used it first
_EARLY = 0.4  # the share of awaited events that are sent before their runs are asked for
_CUSTOMERS = 2
_PAUSE_SECONDS = 0.05


def input_for(key: str) -> dict[str, object]:
    customer = zlib.crc32(key.encode()) % _CUSTOMERS
    return {"value": f"{VALUE}:{key}", "items": list(ITEMS), "customer": customer}


class Caller:
    def __init__(
        self,
        machine: Machine,
        workloads: Sequence[Workload],
        evidence: Evidence,
        abandon: threading.Event,
    ) -> None:
        self._abandon = abandon  # end now, even with a request in doubt
        self._name = machine.name
        self._client = Client(machine.link.url, prefix=DEFAULT_PREFIX, patience=0)
        self._workloads = workloads
        self._evidence = evidence
        self._chance = random.Random(f"{evidence.seed} {machine.name}")
        self._to_do: list[tuple[float, Callable[[], None]]] = []

    def call(self, enough: threading.Event) -> None:
        chance, answers = self._chance, self._evidence.answers
        weights = [workload.weight for workload in self._workloads]
        drawn = (chance.choices(self._workloads, weights)[0] for _ in itertools.count())
        with self._client:
            # Each once to begin with, so that a short trial has the rare ones too.
            for number, workload in enumerate(itertools.chain(self._workloads, drawn)):
                if enough.is_set():
                    break
                self._ask(workload, f"{self._name}-{number}")
                if chance.random() < _REPEATED and answers:
                    earlier = chance.choice(answers[-chance.choice((2, 1000)) :])
                    if not earlier.key.startswith(RETRY_KEY):
                        [same] = [w for w in self._workloads if w.name == earlier.workflow]
                        self._ask(same, earlier.key)
                self._do_due()
            while self._to_do and not self._abandon.wait(_PAUSE_SECONDS):
                self._do_due()

    def _ask(self, workload: Workload, key: str) -> None:
        in_doubt = False
        waits = any(step.more.get("event") for step in workload.steps.values())
        if early := waits and self._chance.random() < _EARLY:
            self._to_do.append((0, partial(self._wake, key)))
            self._do_due()
        while True:
            try:
                run = self._client.enqueue(workload.name, input_for(key), key=key)
            except FleetUnavailable:
                in_doubt = True
            except Refused as refusal:
                if refusal.reason != "busy":
                    raise
                # A request that timed out may still arrive, so only a run settles that key.
                if not in_doubt:
                    self._evidence.answers.append(Answer(workload.name, key, None))
                    self._abandon.wait(_PAUSE_SECONDS)
                    return
            else:
                self._evidence.answers.append(Answer(workload.name, key, run.id, run.duplicate))
                if self._chance.random() < workload.stopped:
                    self._soon(partial(self._stop, run), self._chance.random() ** 2)
                if waits and not early:
                    self._soon(partial(self._wake, key), 2 * self._chance.random())
                return
            self._do_due()
            if self._abandon.wait(_PAUSE_SECONDS):
                return

    def _soon(self, deed: Callable[[], None], seconds: float) -> None:
        self._to_do.append((time.monotonic() + seconds, deed))

    def _do_due(self) -> None:
        """What is not answered stays to be done again."""
        with contextlib.suppress(FleetUnavailable):
            for at, deed in [each for each in self._to_do if each[0] <= time.monotonic()]:
                deed()
                self._to_do.remove((at, deed))

    def _stop(self, run: Run) -> None:
        self._evidence.stops.append(run.id)
        run.stop()

    def _wake(self, key: str) -> None:
        self._evidence.wakings.setdefault(key, time.time())
        payload = input_for(key)
        self._client.emit(AWAITED, payload, id=key, key=str(payload["value"]))
