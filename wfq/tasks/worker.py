"""The worker: a Celery consumer whose slots run attempts.

The first SIGTERM or SIGINT drains it: it takes no more hints and lets its steps finish. The second
ends those steps and reports them as dropped.
"""

import contextlib
import logging
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from celery.worker import state as celery_state

from wfq.ledger import attempts, members
from wfq.ledger.members import Member
from wfq.ledger.outages import repeat
from wfq.ledger.store import Store
from wfq.model.errors import FleetUnavailable, WfqError
from wfq.model.key_files import SIGNING_VARIABLE
from wfq.model.needs import GENERAL, queue_of
from wfq.model.signals import on_stop_signal
from wfq.model.signing import short
from wfq.steps.executors import Executors
from wfq.tasks.answers import answer
from wfq.tasks.app import StepFailed, StepTask, hint_queue, make_app
from wfq.tasks.artifacts import Sweeper
from wfq.tasks.confinement import HintRequest, confine
from wfq.tasks.disk import Scratch
from wfq.tasks.hints import TASK, celery_queue
from wfq.tasks.listing import Listing
from wfq.tasks.names import take_name
from wfq.tasks.pool import SlotPool
from wfq.tasks.slot import Slots
from wfq.tasks.staying import Staying
from wfq.tasks.trust import Trust
from wfq.tasks.wary import Wary

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 5.0


@dataclass(frozen=True)
class WorkerOptions:
    name: str | None
    offers: Sequence[str]
    general: bool
    concurrency: int
    imports: Sequence[str]
    silent_after: int | None
    trusted_keys: Sequence[str] = ()  # public keys, or files of them


def serve(store: Store, cache_dir: Path, options: WorkerOptions) -> None:
    os.environ.pop(SIGNING_VARIABLE, None)  # Actions would inherit it.
    try:
        cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        name = take_name(options.name, cache_dir / "names" / store.label)
    except OSError as error:
        raise WfqError(
            f"The worker cannot write to {cache_dir}: {error.strerror}. "
            "Set WFQ_CACHE_DIR to a folder that it can."
        ) from None
    trust = Trust(store, name, options.trusted_keys)
    member = Member(
        "worker",
        name,
        offers=tuple(sorted(set(options.offers))),
        general=options.general or not options.offers,
        concurrency=options.concurrency,
        silent_after=options.silent_after,
        trusts=trust.keys,
    )
    scratch = Scratch(store, cache_dir / "runs" / store.label / name)
    executors = Wary(member, options.imports) if trust.keys else Executors(options.imports)
    with contextlib.closing(executors):
        executors.start()
        slots = Slots(store, member, executors, cache_dir / "bundles", scratch, trust)
        _Worker(store, member, slots, scratch).run(Sweeper(store, trust, name))


class _Worker:
    def __init__(self, store: Store, member: Member, slots: Slots, scratch: Scratch) -> None:
        self._store = store
        self._member = member
        self._slots = slots
        self._scratch = scratch
        self._ended = threading.Event()
        self._heart = threading.Thread(target=repeat, args=(self._check_in, self._ended))
        # Celery needs one queue from the start, whatever has been deployed.
        first = GENERAL if member.general else queue_of(member.offers)
        listed = list(filter(member.takes, attempts.queue_depths(store)))
        self._queues = {first, *listed}

        self._app = make_app(store.url, store.prefix)
        self._app.conf.task_queues = list(map(hint_queue, self._queues))
        self._app.conf.task_default_queue = celery_queue(first)

        @self._app.task(name=TASK, base=StepTask, Request=HintRequest, shared=False)  # type: ignore[untyped-decorator]
        def step(attempt: str) -> str:
            return self._perform(attempt)

        hostname = f"wfq@{member.name}" if "@" not in member.name else member.name
        self._listing = Listing(self._app, hostname)
        self._staying = Staying(store, member, slots, self._listing, listed)
        self._listing.add_to_celerys_accounts()
        confine(self._app)
        self._app.set_default()
        self._celery: Any = self._app.WorkController(
            hostname=hostname,
            pool_cls=SlotPool,
            concurrency=member.concurrency,
            without_gossip=True,
            without_mingle=True,
            ready_callback=self._on_ready,
        )
        self._celery.pool.stay, self._celery.pool.end_stays = self._staying.stay, self._staying.end

    def run(self, files: Sweeper) -> None:
        for chore in (self._sweep, files.sweep, partial(answer, self._store, self._member)):
            repeating = partial(repeat, chore, self._ended, quiet=True)
            threading.Thread(target=repeating, daemon=True).start()
        on_stop_signal(self._on_signal)
        try:
            self._celery.start()
        finally:
            self._ended.set()
            self._listing.close()
            if self._heart.is_alive():
                self._heart.join()
            with contextlib.suppress(FleetUnavailable):
                members.leave(self._store, self._member)
                self._scratch.sweep()
        if not self._slots.draining.is_set():
            raise WfqError("Celery stopped the worker. The log above says why.")
        log.info("Worker %s has left the fleet.", self._member.name)

    def _on_ready(self, _: object) -> None:
        """Join the fleet only once Celery consumes, so that a listed worker takes steps."""
        self._heart.start()
        member = self._member
        kinds = ", ".join([*member.offers, *[GENERAL] * member.general])
        log.info("Worker %s has %d slots, and takes: %s.", member.name, member.concurrency, kinds)
        if member.trusts:
            log.info("It runs only what is signed by %s.", " or ".join(map(short, member.trusts)))

    def _perform(self, attempt: str) -> str:
        try:
            outcome = self._slots.perform(attempt)
        except FleetUnavailable:
            raise StepFailed("the worker ended while Redis was away") from None
        if outcome and outcome.status != "succeeded":
            raise StepFailed(outcome.error or outcome.status)
        return "succeeded" if outcome else "already taken"

    def _check_in(self) -> float:
        renewal = self._slots.leases.renew()
        self._staying.take_from(queues := list(filter(self._member.takes, renewal.queues)))
        for queue in set(queues) - self._queues:
            self._queues.add(queue)
            self._celery.pool.call_on_loop(partial(self._consume, queue))
        return renewal.beat_ms / 1000

    def _consume(self, queue: str) -> None:
        self._app.amqp.queues.add(hint_queue(queue))
        self._celery.consumer.add_task_queue(celery_queue(queue))

    def _sweep(self) -> float:
        self._scratch.sweep()
        return _SWEEP_SECONDS

    def _on_signal(self) -> None:
        leases, is_second = self._slots.leases, self._slots.draining.is_set()
        self._slots.draining.set()
        celery_state.should_stop = 0
        self._celery.pool.wake()
        if is_second:
            leases.drop_all()
        self._staying.end()
        if leases and not is_second:
            steps = "1 step" if len(leases) == 1 else f"{len(leases)} steps"
            log.info("Waiting for %s to finish. Signal again to stop at once.", steps)
