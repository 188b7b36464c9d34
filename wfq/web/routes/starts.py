"""Starting runs."""

import re
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, model_validator

from wfq.client import starting
from wfq.client.starting import Started
from wfq.model.errors import Refused, WfqError
from wfq.model.times import parse_duration, parse_instant
from wfq.model.tokens import Token
from wfq.web.access import Enqueuer
from wfq.web.document import ProblemBody
from wfq.web.fleet import Fleet, Served
from wfq.web.problems import Problem
from wfq.web.reports import report_after
from wfq.web.routing import TAKES_URL, router_for
from wfq.web.shapes import Body, Duration, Instant, KeyHeader, Open, Wait, as_reply, one_key
from wfq.web.starts import deployed_bundle, start_many, start_one

router = router_for("runs")

LARGEST_BATCH = 1000

_Name = Annotated[str, Path(max_length=600, description="The workflow, with any slashes.")]
_URL = re.compile(r"https?://[^\s/?#]+\S*", re.IGNORECASE)


class Start(Body):
    input: Any = Field(default_factory=dict)
    key: str | None = Field(default=None, description="As Idempotency-Key.")
    start_at: Instant | None = None
    delay: Duration | None = None

    @model_validator(mode="before")
    @classmethod
    def _check(cls, given: Any) -> Any:
        if isinstance(given, dict) and "input" not in given and given.keys() - cls.model_fields:
            raise ValueError('the run\'s input goes under "input", as in {"input": {"order": 7}}')
        if isinstance(given, dict) and None not in (given.get("start_at"), given.get("delay")):
            raise ValueError("give start_at or delay, and not both")
        return given


class Batch(Body):
    runs: list[Start] = Field(max_length=LARGEST_BATCH)


class Accepted(Open):
    """After a `wait`, it has the members of the run's report too."""

    run_id: str
    occurrence_key: str
    duplicate: bool


class NotAccepted(BaseModel):
    problem: ProblemBody


class Verdicts(BaseModel):
    runs: list[Accepted | NotAccepted]


@router.post(
    "/workflows/{name:path}/runs",
    status_code=202,
    response_model=Accepted,
    responses={200: {"model": Accepted, "description": "A repeated key, or the run has ended."}},
    openapi_extra=TAKES_URL,
)
async def start_run(
    fleet: Fleet,
    token: Enqueuer,
    request: Request,
    name: _Name,
    key: KeyHeader,
    wait: Wait,
    body: Start | None = None,
) -> Response:
    """Start a run, or give back the one that this key has started."""
    start = body or Start()
    start.key = one_key(key, start.key, "key")
    url = getattr(request.state, "url", None)
    answer = await run_in_threadpool(_start, fleet, token, name, start, url)
    reply = asdict(answer)
    if wait:
        with suppress(WfqError, Problem):  # The run is accepted, which an error would deny.
            reply |= await report_after(fleet, request, answer.run_id, wait, hand_over=True)
    place = {"Location": f"{request.scope.get('root_path', '')}/v1/runs/{answer.run_id}"}
    return as_reply(reply, 200 if answer.duplicate or reply.get("finished_at") else 202, place)


@router.post("/workflows/{name:path}/runs/batch", response_model=Verdicts)
def start_runs(fleet: Fleet, token: Enqueuer, name: _Name, body: Batch) -> Response:
    """Start up to 1,000 runs. Each has a verdict of its own, in order."""
    verdicts = [
        {"problem": answer.told(fleet.store)} if isinstance(answer, Problem) else asdict(answer)
        for answer in start_many(fleet, token, name, _requests(fleet, body.runs))
    ]
    return as_reply({"runs": verdicts})


def _start(fleet: Served, token: Token, name: str, start: Start, url: bytes | None) -> Started:
    if url:
        deployed_bundle(fleet, token, name)
        start.input = _url_input(fleet, name, url)
    return start_one(fleet, token, name, _requests(fleet, [start])[0])


def _requests(fleet: Served, starts: list[Start]) -> list[starting.Request]:
    now = fleet.store.now() if any(start.delay for start in starts) else 0
    return [starting.Request(s.input, s.key, start_at=_start_at(s, now)) for s in starts]


def _start_at(start: Start, now: int) -> int | None:
    if start.delay:
        return now + parse_duration(start.delay)
    return parse_instant(start.start_at) if start.start_at else None


def _url_input(fleet: Served, name: str, body: bytes) -> dict[str, str]:
    manual = fleet.starter.deployed_plan(name).manual
    if not manual or manual.body != "url":
        mend = 'Send {"input": …}, or give its manual trigger body: url.'
        raise Refused("input", f"{name} does not take a bare URL as the body. {mend}")
    with suppress(UnicodeDecodeError):
        if _URL.fullmatch(url := body.decode("utf-8-sig").strip()) and url.isprintable():
            return {"url": url}
    raise Refused("input", "The body is not one URL. Send it alone, with any spaces as %20.")
