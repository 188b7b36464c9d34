"""`wfq run` with no fleet: the same engine and executors, and files for a store."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from wfq.definition.home import Home
from wfq.definition.validate import Verdict
from wfq.ledger.file_store import FileStore, record_abandoned
from wfq.local import emitting, fleet_mark
from wfq.local.carrier import Carrier, new_run
from wfq.local.drafts import runnable_draft, valid_draft
from wfq.local.family import Family
from wfq.local.jobs import performing
from wfq.local.keeping import Parked
from wfq.local.kept_events import KeptEvents
from wfq.local.limiter import Limiter
from wfq.local.local_run import LocalRun
from wfq.local.memories import Memories
from wfq.local.pinning import ROOT, human_step, pinned, step_that
from wfq.local.slots import FileSlots
from wfq.local.spending import Spending
from wfq.local.supplies import Supplies
from wfq.local.work import Perform
from wfq.model.config import Config
from wfq.model.emissions import Emission
from wfq.model.errors import Refused, WfqError
from wfq.model.kinds.wait import event_of
from wfq.model.lane_uses import require_lanes
from wfq.model.settings import Settings
from wfq.model.values import Json
from wfq.steps.executors import Executors


def start_in_process(
    settings: Settings,
    verdict: Verdict,
    config: Config,
    value: Json,
    *,
    key: str | None,
    trigger: str,
    can_ask: bool = False,
) -> LocalRun:
    """`can_ask` is that the caller will see to its approvals. Raises Refused."""
    manifests = pinned(verdict, runnable_draft)
    require_lanes((each.plan for each in manifests.values()), config, here=True)
    plan = manifests[ROOT].plan
    if (asking := human_step(manifests)) and not can_ask:
        raise Refused(
            "not-runnable",
            f"{asking} is a human step, and there is no fleet to wait in and no terminal to ask "
            "on. Run it with stdin and stderr on a terminal, or start a fleet with `wfq up` "
            "and answer with `wfq approve`.",
        )
    listening = step_that(manifests, event_of)
    if listening and fleet_mark.has_had_fleet(settings):
        raise Refused(
            "not-runnable",
            f"{listening} waits for an event, and this home has had a fleet, which alone takes "
            "its events. Start it with `wfq up`, or name it in WFQ_REDIS_URL.",
        )
    run = new_run(plan, value, key, trigger)
    store = _store_of(settings)
    record_abandoned(settings.ledger)
    if listening:
        KeptEvents(store, config).sweep()
    supplies = Supplies(config, Memories(settings.state_dir), Spending(store))
    supplies.spending.admit(plan)
    slots = FileSlots(settings.ledger.with_name("slots"))
    performer = partial(_with_executors, valid_draft(verdict).home, supplies)
    carrier = Carrier(store, slots, Limiter(config.limits), config, performer)
    return carrier.start(Family.of(run, manifests))


def emit_in_process(
    settings: Settings, config: Config, event: str, payload: Json, event_id: str, key: str
) -> Emission:
    kept = KeptEvents(store := _store_of(settings), config)
    kept.sweep()
    return emitting.emit(kept, lambda run: Parked(run, store), event, payload, event_id, key)


def _store_of(settings: Settings) -> FileStore:
    if settings.ledger.is_relative_to(settings.state_dir):
        try:
            settings.make_state_dir()
        except OSError as error:
            raise WfqError(
                f"Cannot create {settings.state_dir}: {error.strerror}. "
                "Name another folder for the ledger with WFQ_STATE_DIR."
            ) from None
    return FileStore(settings.ledger)


@contextmanager
def _with_executors(home: Home, supplies: Supplies) -> Iterator[Perform]:
    with closing(Executors()) as executors, performing(home, executors.run, supplies.provide) as it:
        yield it
