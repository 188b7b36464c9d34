"""Incoming webhooks. A 2xx means that every workflow that listens has its run stored."""

import logging
import time
from functools import lru_cache
from typing import Annotated, Any

from fastapi import Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from wfq.client.events import Taking
from wfq.client.waking import why_lost
from wfq.client.webhooks import Handover, deployed_webhooks, hand_over
from wfq.ledger import deployments
from wfq.model.webhooks import Webhook
from wfq.web import senders
from wfq.web.bodies import MEGABYTE
from wfq.web.fleet import Fleet, Served
from wfq.web.problems import Problem
from wfq.web.routing import parse_body, router_for

log = logging.getLogger(__name__)
router = router_for("webhooks")

_MOST_BYTES = 5 * MEGABYTE  # Anyone may send this much, and it is held until it is verified.
_LATER = {"Retry-After": "10"}
_BUSY = (429, "busy", "has no place left in its queue")
_REFUSALS = {  # Those that time will mend come first.
    "full": (503, "busy", "found Redis nearly out of memory"),
    "busy": _BUSY,
    "held_full": _BUSY,
    "damaged": (503, "unavailable", "has a damaged bundle, and must be deployed again"),
    "paused": (409, "paused", "is paused"),
    "budget": (409, "budget", "has spent its budget"),
    "input": (422, "input", "cannot make its input of the payload"),
}
_ANY_JSON: dict[str, Any] = {"requestBody": {"content": {"application/json": {"schema": {}}}}}


class Taken(BaseModel):
    event: str | None = Field(description="Null for a ping.")
    event_id: str
    started: int = Field(description="How many workflows have a new run.")
    duplicates: int = Field(description="How many had taken this delivery before.")
    woken: int = Field(description="How many steps that waited for the event now go on.")


@router.post(
    "/webhooks/{name}",
    status_code=202,
    responses={200: {"model": Taken, "description": "There was nothing new to start."}},
    max_body_size=_MOST_BYTES,
    openapi_extra=_ANY_JSON,
)
async def take_webhook(
    fleet: Fleet, request: Request, response: Response, name: Annotated[str, Path()]
) -> Taken:
    """Emit the event of `[webhooks.<name>]`. It takes a signature, and no token."""
    body = await request.body()
    headers = {k.decode("latin-1"): v.decode(errors="replace") for k, v in request.headers.raw}
    try:
        hook = await run_in_threadpool(_verified, fleet, name, headers, body)
    except senders.Unsigned as cause:
        raise await _turn_away(fleet, request, str(cause)) from None
    if wait := fleet.requests.spend(f"webhook {name}", hook.per_minute):
        _warn(f"The webhook {name} is past its per_minute, so deliveries are refused.")
        detail = f"This webhook has taken its {hook.per_minute:,} deliveries a minute."
        raise Problem(429, "rate-limited", detail, {"Retry-After": str(wait)})
    taken = await run_in_threadpool(_take, fleet, name, hook, headers, body)
    response.status_code = 202 if taken.started or taken.woken else 200
    return taken


def _verified(fleet: Served, name: str, headers: dict[str, str], body: bytes) -> Webhook:
    if (hook := deployed_webhooks(fleet.store).get(name)) is None:
        raise senders.Unsigned("a webhook that the deployed wfq.toml lacks")
    secrets = senders.secrets_of(hook)
    for fault in secrets.faults:
        _warn(senders.lack_in_words(name, fault))
    try:
        senders.verify(hook, secrets.usable, headers, body)
    except senders.Unsigned as cause:
        if secrets.faults:  # The one that is lacking may have signed it.
            detail = "This cannot be taken now, and the web server's log says why. Try again."
            raise Problem(503, "unavailable", detail, _LATER) from None
        raise senders.Unsigned(f"the webhook {name}: {cause}") from None
    return hook


async def _turn_away(fleet: Served, request: Request, cause: str) -> Problem:
    """The same, whether the name, the signature or the time was wrong."""
    address = request.client.host if request.client else ""
    limit = "ceilings.failed_logins_per_minute"
    most = await run_in_threadpool(deployments.setting, fleet.store, limit)
    if wait := fleet.failed_logins.spend(address, most):
        detail = "Too many requests from this address have had no valid signature."
        return Problem(429, "rate-limited", detail, {"Retry-After": str(wait)})
    log.warning("Refused a request from %s for %s.", address, cause)
    detail = "No webhook here accepts this signature. Check the URL, the secret and the clock."
    return Problem(401, "unauthorized", detail)


def _take(fleet: Served, name: str, hook: Webhook, headers: dict[str, str], body: bytes) -> Taken:
    delivery = senders.delivery_of(hook, headers, body)
    event, event_id = delivery.event, f"{name}:{delivery.id}"
    handed = Handover([])
    if event:
        payload = parse_body(delivery.json)
        handed = hand_over(fleet.store, fleet.bundles, hook, event, event_id, payload)
    if handed.lacks_key:
        where = f"none at {' or '.join(hook.key)}" if hook.key else "no `key` in wfq.toml"
        _warn(f"Steps wait for {event} by key, and the webhook {name} has {where}.")
    if refused := [t for t in handed.takings if t.verdict not in ("accepted", "duplicate")]:
        raise _not_taken(name, refused)
    if cause := why_lost(fleet.store, handed.woke):
        _warn(f"The webhook {name} refused a delivery of {event}. {cause}")
        if handed.woke.verdict == "full":
            raise Problem(503, "busy", "Redis is nearly out of memory. Try again.", _LATER)
        raise Problem(413, "too-large", cause)
    started = [taking.verdict for taking in handed.takings].count("accepted")
    return Taken(
        event=event,
        event_id=event_id,
        started=started,
        duplicates=len(handed.takings) - started,
        woken=[wait.status for wait in handed.woke.waits].count("woken"),
    )


def _not_taken(name: str, refused: list[Taking]) -> Problem:
    for each in refused:
        _warn(f"The webhook {name} refused a delivery: {_cause(each)}")
    first = min(refused, key=lambda each: list(_REFUSALS).index(each.verdict))
    status, code, _ = _REFUSALS[first.verdict]
    again = "Sent again, this starts only what it has not yet."
    detail = f"{first.cause if first.verdict == 'input' else _cause(first)} {again}"
    return Problem(status, code, detail, _LATER if status in (429, 503) else None)


def _cause(taking: Taking) -> str:
    return f"{taking.workflow} {_REFUSALS[taking.verdict][2]}."


def _warn(message: str) -> None:
    _warn_once(message, time.monotonic() // 60)


@lru_cache(maxsize=256)
def _warn_once(message: str, minute: float) -> None:
    log.warning("%s", message)
