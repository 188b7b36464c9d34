"""Listing, following and steering runs."""

from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from wfq.client import run_lists
from wfq.engine.decisions import Decisions
from wfq.ledger import admission
from wfq.model.runs import EndStatus
from wfq.model.times import parse_instant
from wfq.web.access import Enqueuer, Follower, Reader, require_scope, require_workflow, run_for
from wfq.web.fleet import Fleet
from wfq.web.problems import Problem
from wfq.web.reports import RunReport, report_after
from wfq.web.retries import continue_run
from wfq.web.routing import router_for
from wfq.web.shapes import Body, Instant, Limit, Next, Open, Wait, as_reply, checked_cursor

router = router_for("runs")


class ListedRun(Open):
    """An ended run is its ledger line."""

    run_id: str
    workflow: str
    occurrence_key: str
    trigger: str


class RunPage(BaseModel):
    runs: list[ListedRun]
    next: Next


class Stopping(BaseModel):
    run_id: str
    stopping: bool = Field(description="False if the run had already ended.")


class Retry(Body):
    rerun: list[str] = Field(default=[], max_length=1000)
    assume: dict[str, Any] = Field(
        default={}, description="By step, the output that it is to have."
    )
    latest: bool = False


class Continuation(BaseModel):
    run_id: str
    duplicate: bool


@router.get("/runs", response_model=RunPage)
def list_runs(
    fleet: Fleet,
    token: Reader,
    workflow: Annotated[str | None, Query(min_length=1)] = None,
    status: Literal["active", "queued", EndStatus] | None = None,
    since: Instant | None = None,
    limit: Limit = 50,
    cursor: str | None = None,
) -> Response:
    """Ended runs, newest first. Or, oldest first, those that are `active` or `queued`."""
    if workflow:
        require_workflow(token, workflow)
    asked = run_lists.Asked(token, limit, [workflow] if workflow else None, cursor or "")
    if status == "active" or status == "queued":
        if since:
            raise Problem(422, "invalid", "query.since is for ended runs. Leave it out.")
        checked_cursor(cursor, r"[0-9]{1,18}-[0-9a-f-]{36}")
        rows, following = run_lists.live(fleet.store, asked, status)
        return as_reply({"runs": rows, "next": following})
    checked_cursor(cursor, r"[1-9][0-9]{0,17}-[0-9]{1,18}")
    start = max(0, parse_instant(since)) if since else 0
    found = run_lists.ended(fleet.store, asked, status or "", start)
    return as_reply({"runs": found.lines, "next": found.cursor})


@router.get("/runs/{id}", response_model=RunReport)
async def get_run(
    fleet: Fleet, token: Follower, request: Request, id: str, wait: Wait, items: bool = False
) -> Response:
    """The run as it stands, or once it has ended. It shows no confidential value.

    With `items`, its `steps` have every item of each fan-out.
    """
    run_id = await run_in_threadpool(run_for, fleet, token, id)
    return as_reply(await report_after(fleet, request, run_id, wait, items=items))


@router.post("/runs/{id}/result", response_model=RunReport)
async def take_result(
    fleet: Fleet, token: Follower, request: Request, id: str, wait: Wait, keep: bool = False
) -> Response:
    """The same, but it hands a confidential run's values to a token with `enqueue`, once.

    With `keep` they stay until a DELETE, so that a lost reply loses nothing.
    """
    run_id = await run_in_threadpool(run_for, fleet, token, id)
    hand_over = token.has("enqueue")
    return as_reply(
        await report_after(fleet, request, run_id, wait, hand_over=hand_over, keep=keep)
    )


@router.post("/runs/{id}/stop")
def stop_run(fleet: Fleet, token: Enqueuer, id: str) -> Stopping:
    """Ask for the run to stop."""
    run_id = run_for(fleet, token, id)
    return Stopping(run_id=run_id, stopping=admission.request_stop(fleet.store, run_id))


@router.post(
    "/runs/{id}/retry",
    status_code=202,
    responses={200: {"model": Continuation, "description": "It had been continued already."}},
)
def retry_run(
    fleet: Fleet, token: Enqueuer, response: Response, id: str, body: Retry | None = None
) -> Continuation:
    """Continue an ended run. `rerun` and `assume` are a person's word, and need `approve` too."""
    body = body or Retry()
    if body.rerun or body.assume:
        require_scope(token, "approve")
    old = run_for(fleet, token, id)
    decisions = Decisions.checked(body.rerun, body.assume)
    run_id, duplicate = continue_run(fleet, token, old, decisions, latest=body.latest)
    response.status_code = 200 if duplicate else 202
    return Continuation(run_id=run_id, duplicate=duplicate)
