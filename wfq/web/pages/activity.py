"""Activity: the runs that are live, and then those that have ended."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Query, Request, Response

from wfq.client import run_lists
from wfq.client.run_records import live_record
from wfq.ledger import lines, run_pages, run_search, runs
from wfq.model.runs import END_STATUSES
from wfq.model.times import parse_duration, parse_instant
from wfq.model.tokens import Token
from wfq.web.access import Reader
from wfq.web.fleet import Fleet, Served
from wfq.web.pages.rendering import page
from wfq.web.pages.routing import page_router
from wfq.web.pages.run_rows import Row
from wfq.web.problems import Problem

router = page_router()

PAGE = 50
FEW_LIVE = 8  # above the ended ones, which thousands would otherwise push out of reach

_LIVE = {"live": "Live", "active": "Running or waiting", "queued": "Queued"}
_STATUSES = _LIVE | {status: status.replace("_", " ").capitalize() for status in END_STATUSES}
_PERIODS = {"1h": "Last hour", "24h": "Last 24 hours", "7d": "Last 7 days", "30d": "Last 30 days"}
_ENTRY = re.compile(r"[1-9][0-9]{0,17}-[0-9]{1,18}")
_PLACE = re.compile(r"(active|queued)_([0-9]{1,18})_([0-9a-f-]{36})")
_ID_START = re.compile(r"[0-9a-fA-F-]{4,36}")

Text = Annotated[str, Query(max_length=1000)]


@dataclass
class Listing:
    rows: list[Row] = field(default_factory=list)
    cursor: str | None = None
    total: int | None = None
    searched_to: int | None = None  # if the search ran out of time


@router.get("/activity")
def show_activity(
    fleet: Fleet,
    token: Reader,
    request: Request,
    workflow: Text = "",
    status: Text = "",
    within: Text = "",
    find: Text = "",
    after: Text = "",
) -> Response:
    workflow, find = workflow.strip(), find.strip()
    status = "active" if status in ("running", "waiting") else status
    if status and status not in _STATUSES:
        raise Problem(422, "invalid", f"status is one of {', '.join(_STATUSES)}.")
    if after and not (_PLACE if status in _LIVE else _ENTRY).fullmatch(after):
        raise Problem(422, "invalid", "This link leads to no page of runs. Open Activity anew.")
    known = run_lists.reached_by(fleet.store, token)
    names = _meant(token, workflow, known)
    chosen, since = names if workflow else None, _since(fleet, within)
    live, ended = Listing(), Listing()
    if find:
        live, ended = _found(fleet, token, chosen, known, find, status, since)
    elif status in _LIVE:
        live = _live(fleet, names, status, after, PAGE)
    else:
        if not status and not after:
            live = _live(fleet, names, "live", "", FEW_LIVE)
        ended = _ended(fleet, run_lists.Asked(token, PAGE, chosen, after), status, since)
    return page(
        request,
        "activity.html",
        asked={"workflow": workflow, "status": status, "within": within, "find": find},
        is_first=not after,
        known=known,
        statuses=_STATUSES,
        periods=_PERIODS | ({within: f"Last {within}"} if within not in ("", *_PERIODS) else {}),
        live=live,
        ended=ended,
    )


def _meant(token: Token, typed: str, known: list[str]) -> list[str]:
    """A part of a name will do. A workflow that was never deployed may still have lines."""
    if not typed:
        return known
    if typed in known:
        return [typed]
    return [name for name in known if typed.lower() in name.lower()] + [typed] * token.covers(typed)


def _since(fleet: Served, within: str) -> int:
    with suppress(ValueError):
        return max(0, fleet.store.now() - parse_duration(within)) if within else 0
    raise Problem(422, "invalid", "within is a duration, like 90m or 7d.")


def _live(fleet: Served, names: list[str], status: str, after: str, limit: int) -> Listing:
    """Those that have started, newest first, and then the queued ones as they stand in line."""
    found = run_search.live(fleet.store, names)
    kind, at, run_id = after.split("_") if after else ("", "0", "")
    place, places = (int(at), run_id), []
    if status != "queued" and kind != "queued":
        places = [("active", *each) for each in found.active if not kind or each < place]
    if status != "active" and len(places) <= limit:
        start = place if kind == "queued" else (0, "")
        in_line = run_pages.queued(fleet.store, found.with_queue, start, limit + 1)
        places += [("queued", *each) for each in in_line]
    records = (live_record(fleet.store, fleet.bundles, each[2]) for each in places[:limit])
    return Listing(
        [Row.live(record) for record in records if record],
        "_".join(map(str, places[limit - 1])) if len(places) > limit else None,
        len(found.active) * (status != "queued") + found.queued * (status != "active"),
    )


def _ended(fleet: Served, asked: run_lists.Asked, status: str, since: int) -> Listing:
    found = run_lists.ended(fleet.store, asked, status, since)
    searched_to = lines.order_of(found.cursor)[0] if found.cursor and found.gave_up else None
    return Listing(list(map(Row.ended, found.lines)), found.cursor, searched_to=searched_to)


def _found(
    fleet: Served,
    token: Token,
    names: list[str] | None,
    known: list[str],
    text: str,
    status: str,
    since: int,
) -> tuple[Listing, Listing]:
    store, live, ended = fleet.store, Listing(), Listing()
    by_key = runs.with_key(store, known if names is None else names, text)
    by_id = run_search.starting_with(store, text, PAGE) if _ID_START.fullmatch(text) else []
    for run_id in dict.fromkeys([*by_id, *by_key[:PAGE]]):
        if line := lines.line_of(store, run_id):
            row, listing = Row.ended(line), ended
            fits = status in ("", line["status"]) and parse_instant(line["finished_at"]) >= since
        elif record := live_record(store, fleet.bundles, run_id):
            row, listing = Row.live(record), live
            fits = status in ("", "live", "active" if row.run["started_at"] else "queued")
        else:
            continue
        name = row.run["workflow"]
        if fits and token.covers(name) and (names is None or name in names or run_id in by_key):
            listing.rows.append(row)
    ended.rows.sort(key=lambda row: row.run["finished_at"], reverse=True)
    ended.total = len(by_key) if len(by_key) > PAGE else None
    return live, ended
