"""The page of a run, its log as text, and stopping it."""

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from wfq.client.logs import NoLogs
from wfq.client.run_records import record_of
from wfq.ledger import admission
from wfq.model.reports import causes_of, undoing_of
from wfq.model.runs import RETRY_STATUSES
from wfq.model.step_reports import instance_at
from wfq.web.access import Reader, run_for
from wfq.web.fleet import Fleet
from wfq.web.pages import log_views, run_rows
from wfq.web.pages.drawing.pictures import Mark, draw
from wfq.web.pages.filters import span
from wfq.web.pages.rendering import done, link, page
from wfq.web.pages.routing import page_router
from wfq.web.pages.step_details import StepDetails
from wfq.web.pages.timelines import Lane, Timeline
from wfq.web.pages.visitors import Operator

router = page_router()


@router.get("/runs/{id}")
def show_run(
    fleet: Fleet,
    token: Reader,
    request: Request,
    id: str,
    step: str = "",
    only: str = "",
    items: int = 1,
    bare: bool = False,
) -> Response:
    """`only` is a status of a fan-out's items, and `items` a page of them.

    A `bare` page has no graph or timeline, so that a step among hundreds is quick to select.
    """
    record = record_of(fleet.store, fleet.bundles, run_for(fleet, token, id))
    report, details = record.report, StepDetails.of(record, step)
    passages = log_views.passages_of(record, details.instance if details else None)
    is_over = report["continued_by"] or record.absence in ("expired", "in-process")
    timeline = Timeline(record)
    lanes = [] if bare else timeline.lanes()
    plan = record.plan if lanes else None
    return page(
        request,
        "run.html",
        record=record,
        run=report,
        took=run_rows.Row(report, None).took,
        held=run_rows.held_steps(report),
        causes=list(causes_of(report)),
        undoing=undoing_of(report),
        is_retryable=report["status"] in RETRY_STATUSES and not is_over,
        lanes=lanes,
        timeline=timeline,
        picture=plan
        and draw(plan, _marks(request, record.id, lanes), with_arguments=token.has("deploy")),
        details=details,
        asked={"step": step, "only": only, "items": items},
        log=log_views.tail_of(passages),
        awaited=run_rows.awaited,
        fate_of=run_rows.fate_of,
        instance_at=instance_at,
    )


@router.get("/runs/{id}/log")
def show_log(fleet: Fleet, token: Reader, id: str, step: str = "") -> Response:
    record = record_of(fleet.store, fleet.bundles, run_for(fleet, token, id))
    if record.absence:
        raise NoLogs(record.id, record.absence)
    lines = []
    for passage in log_views.passages_of(record, step):
        label = f"{passage.instance}#{passage.attempt}"
        lines += [f"{label} ~ {passage.left_out:,} bytes left out"] * bool(passage.left_out)
        lines += (f"{label} | {line}" for line in passage.text.split("\n"))
    return PlainTextResponse("".join(f"{line}\n" for line in lines))


@router.post("/runs/{id}/stop")
def stop_run(fleet: Fleet, token: Operator, id: str) -> Response:
    stopping = admission.request_stop(fleet.store, run_for(fleet, token, id))
    return done("The run is being stopped." if stopping else "The run had already ended.")


def _marks(request: Request, run_id: str, lanes: list[Lane]) -> dict[str, Mark]:
    return {
        lane.name: Mark(
            run_rows.fate_of(lane.step),
            lane.note or span(lane.took),
            link(request, f"/runs/{run_id}", step=lane.name),
        )
        for lane in lanes
    }
