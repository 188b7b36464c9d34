"""`wfq.Runner`: the engine inside a host application, with no Redis and no workers."""

import asyncio
import tempfile
import threading
import uuid
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from wfq.definition.home import Home
from wfq.ledger.file_store import FileStore, record_abandoned
from wfq.ledger.local_stores import ParkingStore, Store
from wfq.local import emitting
from wfq.local.carrier import Carrier, new_run
from wfq.local.catalogue import Catalogue
from wfq.local.family import Family
from wfq.local.hooks import AlertHook, ApprovalHook, Hooks
from wfq.local.host_executors import HostExecutors
from wfq.local.host_functions import Action, manifest_of
from wfq.local.host_loop import HostLoop
from wfq.local.jobs import performing
from wfq.local.limiter import limiter_of
from wfq.local.local_run import LocalRun
from wfq.local.memories import memories_for
from wfq.local.obstacles import obstacle
from wfq.local.parking import Parking
from wfq.local.pinning import ROOT, human_step, step_that
from wfq.local.questions import Approval
from wfq.local.runner_arguments import check_arguments, check_optional
from wfq.local.slots import MemorySlots
from wfq.local.spending import Spending
from wfq.local.supplies import Supplies
from wfq.model.config import Authority
from wfq.model.effects import Alert, LedgerLine
from wfq.model.emissions import Emission, key_or_id
from wfq.model.errors import Refused, UnknownRun, WfqError
from wfq.model.kinds.wait import event_of
from wfq.model.requests import checked_key, checked_name
from wfq.model.runs import TRIGGER_TYPES
from wfq.steps.models.conversation import JudgmentClient, ModelClient

_CANNOT_PARK = (
    "this Runner's store cannot park a run. Use wfq.FileStore or wfq.MemoryStore, or give yours "
    "load_parked, swap_parked, due_parked and list_parked."
)


class Runner:
    """Runs the workflows of `home`, and the YAML texts in `definitions`, by name.

    Threads may share one. Async actions run on `loop`, or else on a loop of the runner's own.
    Raises Refused if one of `definitions` could not run.
    """

    def __init__(
        self,
        *,
        store: Store,
        alert: AlertHook,
        home: str | Path | None = None,
        definitions: Mapping[str, str] = {},
        actions: Mapping[str, Action] = {},
        authorities: Mapping[str, Authority] = {},
        on_approval: ApprovalHook | None = None,
        model_client: ModelClient | None = None,
        judgment_client: JudgmentClient | None = None,
        state_dir: str | Path | None = None,
        loop: asyncio.AbstractEventLoop | None = None,
    ) -> None:
        check_arguments(store, alert, actions, authorities)
        check_optional(on_approval, model_client=model_client, judgment_client=judgment_client)
        self._hooks = Hooks(alert, on_approval)
        self._parking: Parking | None = None
        self._unstarted: dict[tuple[str, str], str] = {}  # run ids, by workflow and key
        self._closed = False
        self._lock = threading.Lock()
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wfq-")))
            bare = Home(Path(home or scratch).expanduser())
            texts = {bare.path_of(name): text.encode() for name, text in definitions.items()}
            self._home = Home(bare.root, texts, {n: manifest_of(a) for n, a in actions.items()})
            config = self._home.config()
            config = replace(config, authorities={**config.authorities, **authorities})
            served = ("",) if model_client else (".caller",) if judgment_client else ()
            self._catalogue = Catalogue(self._home, config, has_a_folder=bool(home), served=served)
            host_loop = stack.enter_context(closing(HostLoop(loop)))
            executors = stack.enter_context(closing(HostExecutors(dict(actions), host_loop)))

            memories = memories_for(store, state_dir)
            clients = map(host_loop.bind, (model_client, judgment_client))
            self._supplies = Supplies(config, memories, Spending(store), *clients)
            usual = store.ledger.parent if isinstance(store, FileStore) else scratch
            kept = Path(state_dir or usual).expanduser().absolute() / "scratch"
            performer = partial(performing, self._home, executors.run, self._supplies.provide, kept)
            obstacles = partial(obstacle, self._home, config)
            slots = MemorySlots(config.ceilings.keyed_runs)
            limiter = limiter_of(bare.root, config.limits)
            self._carrier = Carrier(
                store, slots, limiter, config, performer, self._hooks, obstacles, kept
            )
            stack.callback(self._carrier.close)
            if isinstance(store, ParkingStore):
                self._parking = Parking(store, self._carrier)
            for name in definitions:
                self._parking_for(name)
            if isinstance(store, FileStore):
                record_abandoned(store.ledger, self._report_abandoned)
            if self._parking:
                self._parking.open()
                stack.callback(self._parking.close)
            self._resources = stack.pop_all()

    def start(
        self,
        workflow: str,
        input: object = None,
        *,
        key: str | None = None,
        trigger: str = "manual",
    ) -> LocalRun:
        """Start a run in the background. Raises Refused if nothing was started."""
        manifests, parking = self._catalogue.manifests(workflow), self._parking_for(workflow)
        plan = manifests[ROOT].plan
        if trigger not in TRIGGER_TYPES:
            raise Refused("invalid", f"{trigger!r} is not one of {', '.join(TRIGGER_TYPES)}.")
        if not plan.enabled:
            raise Refused("paused", f"{plan.name} is paused. Remove its `enabled: false`.")
        run = new_run(plan, {} if input is None else input, key, trigger)
        self._supplies.spending.admit(plan)
        self._supplies.memories.admit(manifests.values())
        with self._lock:
            if self._closed:
                raise WfqError("This Runner has been closed.")
            place = plan.name, run.origin.occurrence_key
            run.id = self._unstarted.pop(place, run.id)
            parked = parking.keeping_of(run.id) if parking else None
            try:
                return self._carrier.start(Family.of(run, manifests), parked)
            except Exception as error:
                if key and not isinstance(error, Refused):  # The store may have taken the key.
                    self._unstarted[place] = run.id
                raise

    def get_run(self, run_id: str) -> LocalRun:
        """A run in the store, whichever process started it. Raises UnknownRun."""
        if self._parking is None:
            raise UnknownRun(f"Run {run_id} cannot be found, since {_CANNOT_PARK}")
        run = LocalRun(self._parking.keeping_of(run_id), self._carrier)
        run.has_ended()
        return run

    def approvals(self, workflow: str | None = None) -> list[Approval]:
        """The human steps that wait, in all the store's runs, oldest first."""
        waiting = self._parking.approvals() if self._parking else []
        return [each for each in waiting if workflow in (None, each["workflow"])]

    def emit(
        self,
        event: str,
        input: object = None,
        *,
        id: str | None = None,
        key: str | int | None = None,
    ) -> Emission:
        """Wake the store's steps that wait for the event and `key`, now or soon. Starts no run."""
        if not (self._parking and self._carrier.events):
            raise Refused("not-runnable", f"No step can wait for an event, since {_CANNOT_PARK}")
        checked_name(event, "an event")
        if (wait_key := key_or_id(key, checked_key(id))) is None:
            raise Refused("invalid", "Give the event a key, or an id to serve as one.")
        keeping_of, payload = self._parking.keeping_of, {} if input is None else input
        which = (event, payload, id or str(uuid.uuid4()), wait_key)
        emission = emitting.emit(self._carrier.events, keeping_of, *which)
        for run_id in {wait.run_id for wait in emission.waits}:
            self._carrier.wake(keeping_of(run_id))
        return emission

    def close(self) -> None:
        """Leave the store's runs in it, once their running steps end, and stop all others."""
        with self._lock:
            self._closed = True
        self._resources.close()

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _parking_for(self, workflow: str) -> Parking | None:
        """Where its runs are kept, if not in memory. Raises Refused."""
        manifests = self._catalogue.manifests(workflow)
        asking, listening = human_step(manifests), step_that(manifests, event_of)
        if (asking or listening) and not self._parking:
            who = f"{asking} asks a person" if asking else f"{listening} waits for an event"
            raise Refused("not-runnable", f"{who}, and {_CANNOT_PARK}")
        waits = asking or step_that(manifests, lambda work: work.kind == "wait")
        return self._parking if waits else None

    def _report_abandoned(self, line: LedgerLine) -> None:
        name, message = line["workflow"], str(line["error"])
        self._hooks.sound(Alert("outcome_unknown", message, "high", name, line["run_id"]))
