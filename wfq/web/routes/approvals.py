"""What waits for a person, and their decisions."""

from functools import partial
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import BaseModel, Field

from wfq.client import approvals, approving
from wfq.model.decisions import Answer
from wfq.web.access import Approver, Onlooker, require_workflow, run_for
from wfq.web.fleet import Fleet
from wfq.web.routing import router_for
from wfq.web.shapes import Body, Limit, Next, Open, as_reply, checked_cursor

router = router_for("approvals")

_LONGEST_PERSON = 120  # so that it fits beside the token's name


class Approval(Open):
    run_id: str
    step: str
    workflow: str
    parent_run_id: str | None
    prompt: str | None
    input: Any
    input_digest: str | None
    input_withheld: str | None
    output_schema: Any
    since: str
    expires_at: str | None


class ApprovalPage(BaseModel):
    approvals: list[Approval]
    next: Next


class Deciding(Body):
    approved: bool
    note: str | None = None
    output: Any = None
    by: str | None = Field(
        None, max_length=_LONGEST_PERSON, description="Recorded before the token's name."
    )


class Decided(BaseModel):
    approved: bool
    by: str
    at: str
    input_digest: str


@router.get("/approvals", response_model=ApprovalPage)
def list_approvals(
    fleet: Fleet,
    token: Onlooker,
    workflow: Annotated[str | None, Query(min_length=1)] = None,
    limit: Limit = 50,
    cursor: str | None = None,
) -> Response:
    """Oldest first, without large or confidential inputs."""
    if workflow:
        require_workflow(token, workflow)
    after = int(checked_cursor(cursor, r"[0-9]{1,18}") or 0)
    rows, last = approvals.page(fleet.store, fleet.bundles, workflow, after, limit)
    shown = [row for row in rows if token.covers(row["workflow"])]
    return as_reply({"approvals": shown, "next": None if last is None else str(last)})


@router.get("/runs/{id}/approvals", response_model=ApprovalPage)
def list_approvals_of_run(fleet: Fleet, token: Onlooker, id: str) -> Response:
    """In the run and its children. A token with `approve` sees the whole of each input."""
    run_id = run_for(fleet, token, id)
    rows = approvals.of_run(fleet.store, fleet.bundles, run_id, whole=token.has("approve"))
    shown = [row for row in rows if token.covers(row["workflow"])]
    return as_reply({"approvals": shown, "next": None})


@router.post("/runs/{id}/steps/{step:path}/decision")
def decide_step(fleet: Fleet, token: Approver, id: str, step: str, body: Deciding) -> Decided:
    """Approve or decline a human step, by its id, an instance, or a path into child runs."""
    answer = Answer(body.approved, token.signature(body.by), body.note, body.output)
    decider = approving.Decider(fleet.store, fleet.bundles, partial(run_for, fleet, token))
    return Decided(**decider.decide(run_for(fleet, token, id), step, answer)[1])
