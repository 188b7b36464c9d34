"""What waits for a person, oldest first."""

import json
from itertools import islice
from typing import Annotated

from fastapi import Query, Request, Response

from wfq.client.approvals import page_among
from wfq.client.channel import Approval
from wfq.ledger import approvals
from wfq.model.errors import one_line
from wfq.web.access import Onlooker, require_workflow
from wfq.web.fleet import Fleet
from wfq.web.pages.rendering import page
from wfq.web.pages.routing import page_router

router = page_router()

PAGE = 50
_GLIMPSED = 4


@router.get("/approvals")
def show_approvals(
    fleet: Fleet,
    token: Onlooker,
    request: Request,
    workflow: str = "",
    after: Annotated[int, Query(ge=0, lt=10**18)] = 0,
) -> Response:
    store = fleet.store
    if workflow:
        require_workflow(token, workflow)
    counts: dict[str | None, int]
    if workflow or token.namespace is None:
        counts = {workflow or None: approvals.count(store, workflow)}
    else:
        counts = {name: n for name, n in approvals.counts(store).items() if token.covers(name)}
    rows, last = page_among(store, fleet.bundles, list(counts), after, PAGE)
    return page(
        request,
        "approvals.html",
        rows=[(row, _glimpse(row)) for row in rows if token.covers(row["workflow"])],
        total=sum(counts.values()),
        workflow=workflow,
        after=after,
        last=last,
    )


def _glimpse(row: Approval) -> list[tuple[str, str]]:
    """Enough to tell one request from the next."""
    if row["input_withheld"]:
        return []
    members = row["input"] if isinstance(row["input"], dict) else {"": row["input"]}
    plain = ((key, each) for key, each in members.items() if not isinstance(each, dict | list))
    return [
        (one_line(key, 30), one_line(each if isinstance(each, str) else json.dumps(each), 50))
        for key, each in islice(plain, _GLIMPSED)
    ]
