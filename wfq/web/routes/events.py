"""Events."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import Path
from pydantic import BaseModel, Field

from wfq.client import events
from wfq.model.emissions import key_or_id
from wfq.web.access import Enqueuer
from wfq.web.fleet import Fleet
from wfq.web.problems import without_address
from wfq.web.routing import router_for
from wfq.web.shapes import Body, KeyHeader, Open, one_key

router = router_for("events")


class Event(Body):
    input: Any = Field(default_factory=dict)
    id: str | None = Field(default=None, description="As Idempotency-Key.")
    key: str | int | None = Field(
        default=None, description="Of the steps to wake. Left out, it is the id. Null is none."
    )


class EventTarget(Open):
    workflow: str
    status: str
    run_id: str | None
    error: str | None


class EventWait(Open):
    workflow: str
    status: str
    run_id: str
    step: str


class Emitted(BaseModel):
    event: str
    event_id: str
    targets: list[EventTarget]
    waits: list[EventWait]
    kept_until: str | None = Field(description="For steps that are yet to wait for it.")
    error: str | None = Field(description="Why it has woken no step, and is not kept either.")


@router.post("/events/{name:path}", status_code=202)
def emit_event(
    fleet: Fleet,
    token: Enqueuer,
    name: Annotated[str, Path(min_length=1, max_length=400)],
    key: KeyHeader,
    body: Event | None = None,
) -> Emitted:
    """Start the event's workflows and wake the steps that wait, as far as the token reaches."""
    body = body or Event()
    event_id = one_key(key, body.id, "id")
    wait_key = key_or_id(body.key, None if "key" in body.model_fields_set else event_id)
    sent = events.emit(fleet.store, fleet.bundles, name, body.input, event_id, wait_key, token)
    targets = [EventTarget(**asdict(target)) for target in sent.targets]
    for target in targets:
        target.error = target.error and without_address(fleet.store, target.error)
    return Emitted(
        event=name,
        event_id=sent.id,
        targets=targets,
        waits=[EventWait(**asdict(wait)) for wait in sent.waits],
        kept_until=sent.kept_until,
        error=sent.error and without_address(fleet.store, sent.error),
    )
