"""Scheduled: what runs next, what was skipped, and what hosts run by themselves."""

from collections.abc import Callable
from itertools import islice
from typing import Annotated, Literal

from fastapi import Query, Request, Response
from pydantic import BaseModel

from wfq.client.schedules.listing import Asked, Lister
from wfq.definition.editing.original import Data
from wfq.inventory.hosts.timings import next_after
from wfq.ledger import host_jobs, notices, schedules
from wfq.ledger.store import Store
from wfq.model.tokens import Token
from wfq.web.access import Deployer, Reader, require_whole_fleet
from wfq.web.fleet import Fleet
from wfq.web.pages.editing.desk import Desk
from wfq.web.pages.rendering import done, page
from wfq.web.pages.routing import page_router
from wfq.web.problems import Problem
from wfq.web.schedule_edits import change

router = page_router()

_ROWS = 50
_MOST_SKIPS = 100
_SKIPS_SEARCHED = 5000
_MOST_JOBS = 500


class Times(BaseModel):
    cron: str | None = None
    timezone: str | None = None
    minutes: str | None = None
    at: str | None = None

    def written(self) -> Data:
        given: Data = {name: text.strip() for name, text in self if text is not None}
        if (minutes := self.minutes) is not None:
            if not (minutes.strip().isdecimal() and len(minutes) < 10):
                raise Problem(422, "invalid", "Give the minutes as a whole number, such as 15.")
            given["minutes"] = int(minutes)
        return given


@router.get("/scheduled")
def show_schedules(
    fleet: Fleet,
    token: Reader,
    request: Request,
    workflow: str = "",
    cursor: Annotated[str | None, Query(min_length=1)] = None,
) -> Response:
    lister = Lister(fleet.store)
    asked = Asked(limit=_ROWS, cursor=cursor, covers=_matcher(token, workflow))
    return page(
        request,
        "scheduled.html",
        found=lister.page(lister.deployed(None), asked),
        workflow=workflow,
        cursor=cursor,
        editable=Desk(fleet, token).home.names() if token.has("deploy") else [],
        fleet_paused=schedules.is_fleet_paused(fleet.store),
    )


@router.get("/scheduled/skipped")
def show_skips(fleet: Fleet, token: Reader, request: Request, workflow: str = "") -> Response:
    skips, more = _newest_skips(fleet.store, _matcher(token, workflow))
    return page(request, "scheduled_skips.html", skips=skips, more=more, workflow=workflow)


@router.get("/scheduled/hosts")
def show_host_jobs(fleet: Fleet, token: Reader, request: Request, find: str = "") -> Response:
    require_whole_fleet(token)
    reports, sought = host_jobs.every(fleet.store), find.strip().lower()
    every = (job for report in reports for job in report.jobs)
    jobs = [job for job in every if sought in f"{job.id} {job.name} {job.command}".lower()]
    now = fleet.store.now()
    rows = [(next_after(job.timing, now), job) for job in jobs]
    rows.sort(key=lambda row: (row[0] is None, row[0], row[1].id))
    return page(
        request,
        "scheduled_hosts.html",
        reports=reports,
        jobs=rows[:_MOST_JOBS],
        total=len(rows),
        find=find,
    )


@router.post("/scheduled/{id}/times", max_body_size=16 * 1024)
def retime_schedule(fleet: Fleet, token: Deployer, id: str, body: Times) -> Response:
    outcome = change(fleet, token, id, body.written(), None)
    row = Lister(fleet.store).row(outcome.schedule)
    return done(" ".join([f"{row['workflow']} is now scheduled {row['words']}.", *outcome.notes]))


@router.post("/scheduled/{id}/{switch}")
def switch_schedule(
    fleet: Fleet, token: Deployer, id: str, switch: Literal["pause", "resume"]
) -> Response:
    name = change(fleet, token, id, {}, switch == "resume").schedule.workflow
    if switch == "resume":
        return done(f"Resumed the schedule of {name}.")
    return done(f"Paused the schedule of {name}. What comes due meanwhile is skipped.")


def _matcher(token: Token, typed: str) -> Callable[[str], bool]:
    sought = typed.strip().lower()
    return lambda name: token.covers(name) and sought in name.lower()


def _newest_skips(
    store: Store, matches: Callable[[str], bool]
) -> tuple[list[notices.SkipRow], bool]:
    """And whether there are older rows, which were not looked at."""
    every = notices.skips(store)
    fitting = (skip for skip in islice(every, _SKIPS_SEARCHED) if matches(skip["workflow"]))
    return list(islice(fitting, _MOST_SKIPS)), next(every, None) is not None
