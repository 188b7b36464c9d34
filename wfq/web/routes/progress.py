"""A run's progress, as server-sent events.

An event's id is its place in the run's history, so any web process can resume any stream.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Depends, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event

from wfq.client.live_runs import Onlooker
from wfq.client.reports import report_on
from wfq.ledger import histories
from wfq.model import values
from wfq.model.errors import WfqError
from wfq.model.step_reports import UNDER_WAY, Report, id_in
from wfq.model.times import format_instant
from wfq.web.access import Follower, require_unrevoked, run_for
from wfq.web.fleet import Fleet, Served
from wfq.web.problems import Problem
from wfq.web.routing import router_for

router = router_for("runs")

_QUIET_SECONDS = 15  # Proxies close a stream that stays silent.
_REST_PER_WORK = 5
_LONGEST_REST_SECONDS = 1
_END = "end"
_NAMES = {"admitted": "started", "attempt": "attempt", "decision": "decision", "stop": "stopping"}
_MEMBERS = {"instance": "step", "number": "attempt", "fate": "outcome", "child_run": "child_run_id"}
_KEPT = ("worker", "error", "decision")
_COUNTED = ("iteration", "items", "item_counts", "undo", "undo_counts")
_HEADERS = {"X-Accel-Buffering": "no"}


async def _place(fleet: Fleet, token: Follower, request: Request) -> AsyncIterator[None]:
    with fleet.watch.place_for(token.name, request.state.limits.waits_per_token):
        yield


@router.get(
    "/runs/{id}/events",
    response_class=StreamingResponse,
    dependencies=[Depends(_place)],
    responses={
        200: {"content": {"text/event-stream": {}}},
        204: {"description": "The caller has had the last event."},
    },
)
async def follow_run(
    fleet: Fleet,
    token: Follower,
    request: Request,
    id: str,
    last: Annotated[str, Header(alias="Last-Event-ID", pattern=r"^([0-9]{0,9}|end)$")] = "",
) -> Response:
    """What has happened in the run, and then what happens, up to its end. It shows no value."""
    run_id = await run_in_threadpool(run_for, fleet, token, id)
    if last == _END:
        return Response(status_code=204)
    stream = _stream(fleet, request, run_id, int(last or 0))
    return StreamingResponse(stream, headers=_HEADERS, media_type="text/event-stream")


async def _stream(fleet: Served, request: Request, run_id: str, seen: int) -> AsyncIterator[bytes]:
    onlooker = Onlooker(fleet.store, fleet.bundles, run_id)
    with suppress(WfqError, Problem):  # The caller connects again, and is then told why.
        while True:
            began = time.monotonic()
            events, seen, ended = await run_in_threadpool(
                _news, fleet, request, onlooker, run_id, seen
            )
            took = time.monotonic() - began
            yield events
            if ended:
                return
            # A large run is slow to read and has much news, which may as well come together.
            await asyncio.sleep(min(took * _REST_PER_WORK, _LONGEST_REST_SECONDS))
            while not await fleet.watch.moved([run_id], seen, _QUIET_SECONDS):
                if fleet.watch.closed:
                    return
                yield KEEPALIVE_COMMENT


def _news(
    fleet: Served, request: Request, onlooker: Onlooker, run_id: str, seen: int
) -> tuple[bytes, int, bool]:
    require_unrevoked(fleet, request)
    entries = histories.entries(fleet.store, run_id, seen)
    report = report_on(fleet.store, fleet.bundles, run_id, onlooker=onlooker)
    if ended := report["finished_at"] is not None:  # and so it may have written more since
        entries += histories.entries(fleet.store, run_id, seen + len(entries))
    events = [
        _event(_NAMES[entry["event"]], _told(entry), str(number))
        for number, entry in enumerate(entries, seen + 1)
        if entry["event"] in _NAMES
    ]
    steps = {  # A step moves among the statuses of one under way with no entry.
        name: "active" if step["status"] in UNDER_WAY else step["status"]
        for name, step in report["steps"].items()
        if id_in(name) == name
    }
    events.append(_event("steps", steps, None))
    if more := _more_of(report["steps"]):
        events.append(_event("counts", more, None))
    if ended:
        names = ("run_id", "status", "success", "error", "undo", "finished_at")
        events.append(_event(_END, {name: report[name] for name in names}, _END))
    return b"".join(events), seen + len(entries), ended


def _more_of(steps: Report) -> Report:
    """Of the steps that fan out, are reworked or are undone."""
    counted = (
        (name, {key: step[key] for key in _COUNTED if key in step})
        for name, step in steps.items()
        if id_in(name) == name
    )
    return {name: more for name, more in counted if more}


def _told(entry: dict[str, Any]) -> dict[str, Any]:
    names = _MEMBERS | {name: name for name in _KEPT}
    told = {new: entry[old] or None for old, new in names.items() if old in entry}
    return {"at": format_instant(entry["at"]), **told}


def _event(name: str, data: object, id: str | None) -> bytes:
    return format_sse_event(data_str=values.dump(data).decode(), event=name, id=id)
