"""Workflows: every record of the inventory, with its step strip and its card."""

from collections import defaultdict
from typing import Annotated

from fastapi import Query, Request, Response

from wfq.inventory.records import Finding
from wfq.web.access import Reader, inventory_for
from wfq.web.fleet import Fleet
from wfq.web.pages import tree
from wfq.web.pages.rendering import page
from wfq.web.pages.routing import page_router

router = page_router()


@router.get("/workflows")
def show_workflows(
    fleet: Fleet,
    token: Reader,
    request: Request,
    find: str = "",
    within: str = "",
    number: Annotated[int, Query(alias="page", ge=1)] = 1,
    opened: Annotated[str, Query(alias="open")] = "",
) -> Response:
    inventory, sought = inventory_for(fleet, token), find.strip().lower()
    found = [r for r in inventory.records if sought in f"{r.id} {r.card.purpose}".lower()]
    findings: dict[str, list[Finding]] = defaultdict(list)
    for finding in inventory.findings:
        for id in filter(None, {finding.record, finding.other}):
            findings[id].append(finding)
    wanted = inventory.record(opened)
    return page(
        request,
        "workflows.html",
        view=tree.view(found, within, number, wanted),
        rows_of=tree.rows_of,
        findings=findings,
        summary=inventory.summary,
        find=find,
        opened=opened,
        unknown=bool(opened) and wanted is None,
    )
