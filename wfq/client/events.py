"""Events: one goes once to each workflow with a trigger for it, and each step that waits."""

import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from wfq.client import waking
from wfq.client.confinement import WHOLE_FLEET
from wfq.client.starting import over_budget
from wfq.ledger import admission, deployments, troubles, waits
from wfq.ledger.bundles import Bundles, DamagedBundle
from wfq.ledger.store import Store
from wfq.model.emissions import Emission, Target
from wfq.model.errors import Refused
from wfq.model.into import mapped, trigger_fields
from wfq.model.plan import Plan
from wfq.model.references import MissingPath
from wfq.model.requests import checked_input, checked_key, sendable
from wfq.model.runs import Origin
from wfq.model.times import format_instant
from wfq.model.tokens import Token
from wfq.model.values import Json

Admit = Callable[[Origin, Json, Plan], admission.Admission]


@dataclass(frozen=True)
class Taking:
    """What one workflow made of an event."""

    workflow: str
    verdict: str  # admission's, or `input` or `damaged`
    run_id: str | None = None
    cause: str = ""  # It may quote the payload.


def event_key(event: str, event_id: str | None) -> tuple[str, str]:
    """The event's id, made here if it has none, and its occurrence key. Raises Refused."""
    given = checked_key(event_id) or str(uuid.uuid4())
    return given, str(checked_key(f"event:{event}:{given}"))


def input_of(into: Json, payload: object, origin: Origin) -> Json:
    """What an event trigger makes of a payload. Raises Refused."""
    try:
        return mapped(into, sendable(payload, origin.workflow), trigger_fields(origin))
    except MissingPath as error:
        cause = f"The event lacks what the trigger of {origin.workflow} reads: {error}."
        raise Refused("input", cause) from None


def emit(
    store: Store,
    bundles: Bundles,
    event: str,
    value: object,
    id: str | None,
    key: str | None = None,
    token: Token = WHOLE_FLEET,
) -> Emission:
    """What the token does not reach does not get the event, and is not in the answer."""
    event_id, occurrence_key = event_key(event, id)
    store.check_format()
    woke = waking.wake(store, event, value, event_id, key, token.namespace)
    names = filter(token.covers, deployments.listeners(store, "event", event))
    admit = partial(admission.admit_event, store)
    takings = offer(store, bundles, names, event, value, occurrence_key, admit)
    targets = [_target(store, taking, event_id) for taking in takings]
    kept_until = format_instant(woke.kept_until) if woke.kept_until else None
    return Emission(event_id, targets, woke.waits, kept_until, waking.why_lost(store, woke))


def heard(store: Store) -> list[str]:
    """The events that start a workflow, or that a step can wait for."""
    return sorted(deployments.heard_events(store) | waits.awaited_events(store))


def offer(
    store: Store,
    bundles: Bundles,
    workflows: Iterable[str],
    event: str,
    payload: object,
    occurrence_key: str,
    admit: Admit,
) -> list[Taking]:
    """One that has just been removed, or has lost its trigger, is left out."""

    def offer_to(workflow: str) -> Taking | None:
        while bundle := deployments.deployed_bundle(store, workflow):
            try:
                plan = bundles.manifest(bundle).plan
            except DamagedBundle as damage:
                return Taking(workflow, "damaged", cause=f"It cannot start: {damage}.")
            if (trigger := next((t for t in plan.events if t.name == event), None)) is None:
                break
            origin = Origin(workflow, bundle, occurrence_key, "event")
            try:
                checked = checked_input(plan, input_of(trigger.into, payload, origin))
            except Refused as refusal:
                return Taking(workflow, "input", cause=str(refusal))
            if (answer := admit(origin, checked, plan)).verdict == "budget":
                return Taking(workflow, "budget", cause=str(over_budget(plan)))
            if answer.verdict != "stale":
                return Taking(workflow, answer.verdict, answer.run_id)
        return None

    return list(filter(None, map(offer_to, workflows)))


def _target(store: Store, taking: Taking, event_id: str) -> Target:
    workflow = taking.workflow
    match taking.verdict:
        case "accepted":
            return Target(workflow, "started", taking.run_id)
        case "duplicate":
            return Target(workflow, "duplicate", taking.run_id)
        case "dropped":
            error = "It has no free slot and no place in its queue. Raise its queue_size."
            return Target(workflow, "dropped", taking.run_id, error)
        case "full":
            again = f"With the id {event_id}, the event starts only what it has not yet."
            return Target(workflow, "refused", error=f"{troubles.full(store.address)} {again}")
        case "paused" | "all_paused":
            return Target(workflow, "paused")
    return Target(workflow, "refused", error=taking.cause)
