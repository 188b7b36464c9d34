"""Holds and pauses."""

from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, Field

from wfq.client import holding
from wfq.client.holding import Overview
from wfq.ledger import deployments
from wfq.local import home_state
from wfq.model.errors import Refused
from wfq.model.holds import MAX_REASON_LENGTH
from wfq.model.times import parse_rate
from wfq.model.tokens import Token
from wfq.web.access import Admin, Reader, require_whole_fleet, require_workflow
from wfq.web.fleet import Fleet, Served
from wfq.web.problems import Problem
from wfq.web.routing import router_for
from wfq.web.shapes import Body

router = router_for("holds")


class Holding(Body):
    reason: Annotated[str, Field(max_length=MAX_REASON_LENGTH)] = ""


class Releasing(Body):
    rate: Annotated[str | None, Field(max_length=16, examples=["5/s"])] = None


class Held(BaseModel):
    workflow: str | None
    held: bool
    changed: bool


class Paused(BaseModel):
    workflow: str | None
    paused: bool
    paused_fires: int


class Pauses(BaseModel):
    all_paused: bool
    paused: list[str]


@router.get("/holds")
def list_holds(fleet: Fleet, caller: Reader) -> Overview:
    """Holds, paces, delayed runs and maintenance windows."""
    found = holding.overview(fleet.store)
    windows = [
        replace(window, workflows=covered)
        for window in found.windows
        if (covered := list(filter(caller.covers, window.workflows))) or not window.workflows
    ]
    return Overview(found.fleet, [q for q in found.workflows if caller.covers(q.workflow)], windows)


@router.get("/pauses")
def list_pauses(fleet: Fleet, caller: Reader) -> Pauses:
    """Whether the whole fleet is paused, and which workflows are paused or disabled."""
    everything, paused = deployments.pauses(fleet.store)
    return Pauses(all_paused=everything, paused=list(filter(caller.covers, paused)))


@router.post("/fleet/hold")
def hold_fleet(fleet: Fleet, caller: Admin, body: Holding | None = None) -> Held:
    """Keep accepting runs, but start none."""
    return _hold(fleet, caller, None, body)


@router.post("/fleet/release")
def release_fleet(fleet: Fleet, caller: Admin, body: Releasing | None = None) -> Held:
    """Lift the hold on the whole fleet. Holds on single workflows stay."""
    return _release(fleet, caller, None, body)


@router.post("/fleet/pause")
def pause_fleet(fleet: Fleet, caller: Admin) -> Paused:
    """Refuse callers, keep events and links, and count the fires of time triggers."""
    return _pause(fleet, caller, None, True)


@router.post("/fleet/resume")
def resume_fleet(fleet: Fleet, caller: Admin) -> Paused:
    """Lift the pause on the whole fleet."""
    return _pause(fleet, caller, None, False)


@router.post("/workflows/{name:path}/hold")
def hold_workflow(fleet: Fleet, caller: Admin, name: str, body: Holding | None = None) -> Held:
    """Keep accepting the workflow's runs, but start none."""
    return _hold(fleet, caller, name, body)


@router.post("/workflows/{name:path}/release")
def release_workflow(fleet: Fleet, caller: Admin, name: str, body: Releasing | None = None) -> Held:
    """Lift the workflow's hold, at a pace if `rate` is given."""
    return _release(fleet, caller, name, body)


@router.post("/workflows/{name:path}/pause")
def pause_workflow(fleet: Fleet, caller: Admin, name: str) -> Paused:
    """Refuse the workflow's callers and stop its triggers. This makes no new version."""
    return _pause(fleet, caller, name, True)


@router.post("/workflows/{name:path}/resume")
def resume_workflow(fleet: Fleet, caller: Admin, name: str) -> Paused:
    """Lift the workflow's pause, as `wfq resume` does on the fleet."""
    return _pause(fleet, caller, name, False)


def _hold(fleet: Served, caller: Token, name: str | None, body: Holding | None) -> Held:
    _require(fleet, caller, name)
    was_held = holding.hold(fleet.store, name, body.reason if body else "", caller.signature())
    return Held(workflow=name, held=True, changed=not was_held)


def _release(fleet: Served, caller: Token, name: str | None, body: Releasing | None) -> Held:
    _require(fleet, caller, name)
    try:
        gap = parse_rate(body.rate) if body and body.rate is not None else None
    except ValueError as error:
        raise Problem(422, "invalid", f"rate: {error}.") from None
    return Held(workflow=name, held=False, changed=holding.release(fleet.store, name, gap))


def _pause(fleet: Served, caller: Token, name: str | None, paused: bool) -> Paused:
    _require(fleet, caller, name)
    fires = holding.set_paused(fleet.store, name, paused)
    if not paused:
        home_state.forget_pause(fleet.settings, fleet.store, name)
    return Paused(workflow=name, paused=paused, paused_fires=fires)


def _require(fleet: Served, caller: Token, name: str | None) -> None:
    if name is None:
        return require_whole_fleet(caller)
    require_workflow(caller, name)
    try:
        holding.require_known(fleet.store, name)
    except Refused as refusal:
        # Its guess at the name that was meant may lie outside the caller's namespace.
        detail = str(refusal) if caller.namespace is None else f"No workflow is named {name!r}."
        raise Problem(404, "unknown-workflow", detail) from None
