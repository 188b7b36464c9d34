"""The Overview: what needs attention, and the fleet as it stands."""

from itertools import islice
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import RedirectResponse

from wfq.client import fleet as services
from wfq.client import holding, links, run_lists
from wfq.inventory.records import Kind
from wfq.ledger import approvals, notices, totals
from wfq.ledger.store import Store
from wfq.model.times import DAY, local_now
from wfq.web.access import Onlooker, Reader, inventory_for
from wfq.web.fleet import Fleet
from wfq.web.pages.rendering import link, page
from wfq.web.pages.routing import page_router

router = page_router()

_FEW = 6
_ALERTS_SEARCHED = 1000
_FINDINGS_A_PAGE = 100
_LEAST_PERIOD = 3  # seconds
_WORKFLOWS_A_SECOND = 50  # Each renewal reads them all, so a large fleet's come less often.


@router.get("/")
def show_overview(fleet: Fleet, token: Onlooker, request: Request) -> Response:
    if not token.has("read"):
        return RedirectResponse(link(request, "/approvals"), 303)
    store, inventory = fleet.store, inventory_for(fleet, token)
    every = totals.read(store)
    counts = [each for each in every if token.covers(each.workflow)]
    asked = approvals.counts(store)
    status = None if token.namespace else services.status(store)
    alerts = islice(notices.alerts(store, local_now() - DAY), _ALERTS_SEARCHED)
    flower = links.flower_url(store, fleet.settings, with_login=token.has("admin"))
    return page(
        request,
        "overview.html",
        summary=inventory.summary,
        pressing=[f for f in inventory.findings if f.severity != "low" and not f.acknowledged],
        known={record.id for record in inventory.records},
        concerns=_concerns(store, status) if status else [],
        fleet=status,
        flower_url=flower if status else None,
        running=sum(each.active for each in counts),
        queued=sum(each.queued + each.occurrences for each in counts),
        approvals=sum(count for name, count in asked.items() if token.covers(name)),
        runs=run_lists.ended(store, run_lists.Asked(token, _FEW)).lines,
        alerts=list(islice((a for a in alerts if token.covers(a["workflow"] or "")), _FEW)),
        few=_FEW,
        period=max(_LEAST_PERIOD, len(every) // _WORKFLOWS_A_SECOND),
    )


@router.get("/attention")
def show_findings(
    fleet: Fleet,
    token: Reader,
    request: Request,
    kind: Kind | None = None,
    number: Annotated[int, Query(alias="page", ge=1)] = 1,
) -> Response:
    inventory = inventory_for(fleet, token)
    found = [each for each in inventory.findings if kind in (None, each.kind)]
    start = (number - 1) * _FINDINGS_A_PAGE
    return page(
        request,
        "attention.html",
        summary=inventory.summary,
        findings=found[start : start + _FINDINGS_A_PAGE],
        known={record.id for record in inventory.records},
        kind=kind,
        number=number,
        pages=-(-len(found) // _FINDINGS_A_PAGE),
    )


def _concerns(store: Store, status: services.Status) -> list[str]:
    """Why work that is accepted would not be done."""
    said = services.concerns(store, status)
    for queue in status.queues:
        if queue["depth"] and queue["needs"] and not queue["workers"]:
            said.append(f"Steps wait for {queue['name']}, and no worker that is alive offers that.")
    held = holding.overview(store)
    holds = [held.fleet, *(hold for each in held.workflows for hold in each.holds)]
    kept = dict.fromkeys(hold for hold in holds if hold and hold.kind != "pause")
    return [*said, *(f"Runs wait under {hold.describe()}." for hold in kept)]
