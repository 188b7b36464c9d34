"""A run's report in a reply, after whatever wait was asked for."""

import asyncio
from typing import Any, Literal

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from wfq.client.reports import report_on
from wfq.model.holds import Hold
from wfq.model.reports import Report
from wfq.web.access import require_unrevoked
from wfq.web.fleet import Served
from wfq.web.shapes import Open

Undoing = Literal["running", "succeeded", "failed"]


class StepReport(Open):
    status: str
    attempts: int
    output: Any
    error: str | None
    stderr: str | None
    worker: str | None
    waiting_for: str | None
    iteration: int | None = Field(None, description="In a loop. An id stands for the latest.")
    items: int | None = Field(None, description="How many a fan-out has.")
    item_counts: dict[str, int] | None = Field(None, description="A fan-out's items, by status.")
    tolerated: bool = False
    undo: Undoing | None = None


class RunReport(Open):
    workflow: str
    run_id: str
    occurrence_key: str
    trigger: str
    status: str
    success: bool
    output: Any
    error: str | None
    undo: Undoing | None = Field(description="Null unless its steps are being or were undone.")
    waiting_for: str | None
    start_at: str | None = Field(description="A delayed run's time, until that comes.")
    held_by: list[Hold]
    started_at: str | None
    finished_at: str | None = Field(description="Null until the run has ended.")
    retry_of: str | None
    continued_by: str | None
    values_shown: bool
    steps: dict[str, StepReport]


async def report_after(
    fleet: Served,
    request: Request,
    run_id: str,
    seconds: float,
    *,
    items: bool = False,
    hand_over: bool = False,
    keep: bool = False,
) -> Report:
    """A caller that has hung up is handed nothing, so that it can ask again."""
    stayed = not seconds or await stays_for_end(fleet, request, [run_id], seconds)

    def read() -> Report:
        if seconds:
            require_unrevoked(fleet, request)
        return report_on(
            fleet.store,
            fleet.bundles,
            run_id,
            items=items,
            hand_over=hand_over and stayed,
            keep=keep,
        )

    return await run_in_threadpool(read)


async def stays_for_end(
    fleet: Served, request: Request, run_ids: list[str], seconds: float
) -> bool:
    """Wait for one of them to end. False if the caller hangs up."""
    token, limits = request.state.token, request.state.limits
    with fleet.watch.place_for(token.name, limits.waits_per_token, len(run_ids)):
        end = asyncio.ensure_future(fleet.watch.moved(run_ids, None, seconds))
        hang_up = asyncio.ensure_future(request.receive())  # The body has been read.
        try:
            await asyncio.wait((end, hang_up), return_when=asyncio.FIRST_COMPLETED)
            if end.done():
                end.result()
            return not hang_up.done()
        finally:
            end.cancel()
            hang_up.cancel()
