"""Starting a run, from a form that is made of its workflow's input schema."""

import secrets
from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import Field

from wfq.client import starting
from wfq.client.starting import Started
from wfq.ledger import deployments
from wfq.model import request_ids
from wfq.model.into import reads_payload
from wfq.model.plan import Plan
from wfq.model.tokens import Token
from wfq.model.values import Json
from wfq.web.fleet import Fleet, Served
from wfq.web.pages.effects import deeds, digest_of
from wfq.web.pages.forms.fields import ABSENT, Form
from wfq.web.pages.forms.making import NOTHING, form_for
from wfq.web.pages.forms.posting import NEEDED, Filled, marked
from wfq.web.pages.forms.reading import Mark
from wfq.web.pages.rendering import done, link, page
from wfq.web.pages.routing import page_router
from wfq.web.pages.visitors import Operator
from wfq.web.problems import Problem
from wfq.web.starts import deployed_bundle, start_one

router = page_router()

PAGE = 50

_URL = {
    "type": "object",
    "properties": {"url": {"type": "string", "format": "uri"}},
    "required": ["url"],
}


class Starting(Filled):
    workflow: str = Field(max_length=600)
    effects: str  # as they were shown
    key: str = ""
    once: str = Field(pattern="^[0-9a-f]{32}$")  # the same at each try of one start


@router.get("/start")
def show_start(
    fleet: Fleet,
    token: Operator,
    request: Request,
    workflow: Annotated[str, Query(max_length=600)] = "",
    q: str = "",
    after: str = "",
) -> Response:
    if not workflow:
        return _picker(fleet, token, request, q, after)
    bundle = deployed_bundle(fleet, token, workflow)
    plan = fleet.bundles.manifest(bundle).plan
    may_do = deeds(fleet.bundles, bundle, plan.graph.values())
    return page(
        request,
        "start.html",
        plan=plan,
        form=_form(plan),
        once=secrets.token_hex(16),
        deeds=may_do,
        effects=digest_of(may_do),
        paused=deployments.is_paused(fleet.store, workflow),
    )


@router.post("/start")
def start(fleet: Fleet, token: Operator, request: Request, body: Starting) -> Response:
    bundle = deployed_bundle(fleet, token, body.workflow)
    plan = fleet.bundles.manifest(bundle).plan
    if body.effects != digest_of(deeds(fleet.bundles, bundle, plan.graph.values())):
        cause = f"A deployment has changed what {plan.name} may do, so nothing was started now"
        raise Problem(409, "stale", f"{cause}. Load the page again.")
    form = _form(plan)
    if (value := body.value(form)) is ABSENT:
        if (root := body.root(form)).kind != "json":
            raise marked([Mark(root.name, NEEDED)])
        value = {}  # as in the API
    if _schema(plan) is plan.input_schema and (
        marks := body.marks(form, plan.input.misfits(value, "input"))
    ):
        raise marked(marks)
    run_id = _start_once(fleet, token, body, value).run_id
    return done(f"Started {plan.name}.", link(request, f"/runs/{run_id}"))


@router.post("/start/json")
def draft_input(fleet: Fleet, token: Operator, body: Starting) -> Response:
    bundle = deployed_bundle(fleet, token, body.workflow)
    return body.draft(_form(fleet.bundles.manifest(bundle).plan))


def _start_once(fleet: Served, token: Token, body: Starting, value: Json) -> Started:
    key = body.key.strip()
    with request_ids.asked_as(body.once):
        try:
            start = starting.Request(value, key or f"page:{body.once}")
            started = start_one(fleet, token, body.workflow, start)
        except Problem as problem:
            if key or problem.body["code"] != "conflict":
                raise
            cause = "An earlier try did start a run, with the input as it was then"
            mend = "Start again to have a second, with this input."
            run_id = problem.body.get("run_id")
            raise Problem(409, "started-before", f"{cause}. {mend}", run_id=run_id) from None
        if started.duplicate and not request_ids.made_by_this_call(started.run_id):
            cause = f"The key {key} has already started run {started.run_id[:8]}"
            mend = "Nothing new was started. Use another key, or none."
            raise Problem(409, "duplicate", f"{cause}. {mend}", run_id=started.run_id)
    return started


def _picker(fleet: Served, token: Token, request: Request, q: str, after: str) -> Response:
    every = {n: each for n, each in deployments.deployed(fleet.store).items() if token.covers(n)}
    words = q.lower().split()
    found = [name for name in every if all(word in name for word in words)]
    rest = [name for name in found if name > after]
    fleet.bundles.fetch_ahead(every[name] for name in rest[:PAGE])
    plans = [fleet.bundles.manifest(every[name]).plan for name in rest[:PAGE]]
    return page(
        request,
        "start_picker.html",
        rows=[(name, _takes(plan)) for name, plan in zip(rest, plans, strict=False)],
        q=q,
        deployed=len(every),
        found=len(found),
        skipped=len(found) - len(rest),
        more=len(rest) > PAGE,
    )


def _schema(plan: Plan) -> Json:
    """Of what a caller sends, which is not the input where a manual trigger maps it."""
    manual = plan.manual
    if manual is None or (manual.into is None and (manual.body != "url" or _takes_fields(plan))):
        return plan.input_schema
    if manual.body == "url":
        return _URL
    return True if reads_payload(manual.into) else NOTHING


def _takes_fields(plan: Plan) -> bool:
    return isinstance(plan.input_schema, dict) and "properties" in plan.input_schema


def _form(plan: Plan) -> Form:
    return form_for(_schema(plan), "Input")


def _takes(plan: Plan) -> list[str]:
    schema = _schema(plan)
    return list(schema.get("properties", ())) if isinstance(schema, dict) else []
