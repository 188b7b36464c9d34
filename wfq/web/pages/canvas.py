"""The Canvas: one workflow's graph among its neighbours, or all the workflows."""

import gzip
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response

from wfq.definition.connections.neighbours import one_pass
from wfq.definition.phrases import plural
from wfq.ledger.bundles import DamagedBundle
from wfq.web.access import Reader
from wfq.web.fleet import Fleet
from wfq.web.pages.drawing.arranging import arranged
from wfq.web.pages.drawing.charts import chart_of_record
from wfq.web.pages.drawing.pictures import Frame, Picture, folded, framed
from wfq.web.pages.editing.desk import Desk
from wfq.web.pages.editing.sheet import Sheet
from wfq.web.pages.rendering import link, page
from wfq.web.pages.routing import page_router
from wfq.web.pages.subjects import Shelf, Subject
from wfq.web.problems import Problem

router = page_router()

_WORTH_PACKING = 100_000  # bytes
_MOST_FRAMES = 60
_MOST_NEIGHBOURS = 24
_MOST_UNFOLDED, _MOST_STEPS = 8, 12  # Other workflows show their steps only if few and small.


@router.get("/canvas")
def show_canvas(
    fleet: Fleet,
    token: Reader,
    request: Request,
    workflow: str = "",
    tab: str = "",
    step: str = "",
    source: Annotated[str, Query(alias="from")] = "",
    target: Annotated[str, Query(alias="to")] = "",
    only: str = "",
    namespace: str = "",
    skip: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    """`only=drawer` leaves the graph out, for a selection in a page that has it already."""
    shelf = Shelf(fleet, token)
    with one_pass():
        if not workflow:
            return _show_all(request, shelf, namespace.strip("/"), skip)
        subject = shelf.find(workflow)
        is_drawn = tab != "yaml" and only != "drawer"
        others = shelf.linked_to(workflow) if is_drawn else []
        picture = _among(request, shelf, subject, others[:_MOST_NEIGHBOURS]) if is_drawn else None
    reply = page(
        request,
        "canvas.html",
        subject=subject,
        sheet=Sheet(Desk(fleet, token), subject, is_text=tab == "yaml"),
        asked=request.query_params,
        tab="yaml" if tab == "yaml" else "graph",
        picture=picture,
        unseen=others[_MOST_NEIGHBOURS:],
        node=subject.chart.nodes.get(step),
        edge=subject.chart.edges.get((source, target)),
    )
    # Only `drawer` repeats text of the address, whose packed size could betray the CSRF token.
    return reply if "drawer" in request.query_params else _packed(request, reply)


def _packed(request: Request, reply: Response) -> Response:
    """A large graph shrinks to a tenth."""
    if len(reply.body) > _WORTH_PACKING and "gzip" in request.headers.get("accept-encoding", ""):
        reply.body = gzip.compress(reply.body, compresslevel=1)
        reply.headers.update({"Content-Encoding": "gzip", "Content-Length": str(len(reply.body))})
    return reply


def _among(request: Request, shelf: Shelf, subject: Subject, others: list[str]) -> Picture:
    address = partial(link, request, "/canvas", workflow=subject.name)
    own = replace(framed(subject.chart), address=address)
    return arranged([own, *_frames(request, shelf, others)])


def _show_all(request: Request, shelf: Shelf, namespace: str, skip: int) -> Response:
    prefix = f"{namespace}/" if namespace else ""
    names = [name for name in shelf.records if name.startswith(prefix)]
    names.sort(key=lambda name: not shelf.linked_to(name))  # so that few links cross a page's end
    folders: Counter[str] = Counter()
    if len(names) > _MOST_FRAMES:
        rests = (name.removeprefix(prefix) for name in names)
        folders.update(f"{prefix}{rest.partition('/')[0]}/" for rest in rests if "/" in rest)
        names = [name for name in names if "/" not in name.removeprefix(prefix)]
    entries = [*sorted(folders), *names]
    shown = entries[skip : skip + _MOST_FRAMES]
    frames = [
        replace(
            folded(name, plural(folders[name], "workflow"), icon="folder"),
            link=link(request, "/canvas", namespace=name.rstrip("/")),
        )
        for name in shown
        if name in folders
    ]
    frames += _frames(request, shelf, [name for name in shown if name not in folders])
    return page(
        request,
        "canvas_all.html",
        picture=arranged(frames) if frames else None,
        names=list(shelf.records),
        namespace=namespace,
        total=len(names) + folders.total(),
        entries=len(entries),
        skip=skip,
        most=_MOST_FRAMES,
    )


def _frames(request: Request, shelf: Shelf, names: list[str]) -> list[Frame]:
    frames = []
    for record in (shelf.records[name] for name in names):
        steps, chart = len(record.card.steps), chart_of_record(record)
        unfolds = len(names) <= _MOST_UNFOLDED and 0 < steps <= _MOST_STEPS
        if unfolds or any(each.relation == "after" for each in record.links):
            with suppress(Problem, DamagedBundle):  # Its own page will say what is wrong.
                chart = shelf.find(record.id).chart
        note = plural(steps, "step") if steps else "cannot be read"
        frame = framed(chart) if unfolds else folded(record.id, note, chart)
        address = partial(link, request, "/canvas", workflow=record.id)
        frames.append(replace(frame, link=address(), address=address, is_valid=record.valid))
    return frames
