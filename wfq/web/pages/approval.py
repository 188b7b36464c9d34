"""One approval: what is asked, and deciding it.

A page names one instance of a step exactly, and its form names what it showed. So unlike
`wfq approve`, it never means whichever iteration or item waits by now.
"""

import json
from contextlib import suppress
from typing import Literal

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from wfq.client.approvals import parked_under, rows_of
from wfq.client.approving import Decider
from wfq.client.channel import Approval
from wfq.client.undecidable import fate_of, not_waiting
from wfq.ledger import approvals, histories, runs
from wfq.ledger.approvals import Parked
from wfq.model.decisions import MAX_NOTE, Answer
from wfq.model.errors import Refused
from wfq.model.plan import Step
from wfq.model.runs import AttemptId
from wfq.model.tokens import Token
from wfq.model.typed_names import meant_by
from wfq.model.values import Json
from wfq.web.access import Approver, Onlooker, run_for
from wfq.web.fleet import Fleet, Served
from wfq.web.pages.effects import deeds, despite_a_decline, following
from wfq.web.pages.forms.fields import ABSENT, Form
from wfq.web.pages.forms.making import NOTHING, form_for
from wfq.web.pages.forms.posting import MOST_MARKS, NEEDED, Filled, marked
from wfq.web.pages.forms.reading import Mark
from wfq.web.pages.forms.shapes import Shape
from wfq.web.pages.readable import readable
from wfq.web.pages.rendering import done, page
from wfq.web.pages.routing import page_router
from wfq.web.problems import Problem

router = page_router()

_ADDED = ("approved", "note")  # to an output, by the decision itself


class Deciding(Filled):
    shown: str
    decision: Literal["approve", "decline"]
    note: str = ""


@router.get("/approvals/{run}/{step}/input")
def show_input(fleet: Fleet, token: Onlooker, run: str, step: str) -> Response:
    _, row = _waiting(fleet, token, run, step)
    if withheld := row["input_withheld"]:
        mend = f"`wfq approvals {row['run_id']}` shows it."
        raise Problem(403, "forbidden", f"The input is {withheld}, and is withheld here. {mend}")
    return PlainTextResponse(json.dumps(row["input"], indent=2, ensure_ascii=False))


@router.get("/approvals/{run}/{step:path}")
def show_approval(fleet: Fleet, token: Onlooker, request: Request, run: str, step: str) -> Response:
    attempt = AttemptId(run_for(fleet, token, run), step, 1)
    if not (asked := _asked(fleet, token, attempt)):
        return _afterwards(fleet, token, request, attempt)
    parked, row = asked
    bundle = parked.origin.bundle
    return page(
        request,
        "approval.html",
        attempt=attempt,
        workflow=row["workflow"],
        asked=row,
        input=readable(row["input"]),
        shown=_shown(row),
        form=_form(_step(fleet, parked)),
        longest_note=MAX_NOTE,
        deeds=deeds(fleet.bundles, bundle, following(fleet.bundles, bundle, parked.step)),
        unstopped=despite_a_decline(fleet.bundles, bundle, parked.step),
        expired=bool(parked.expires_at and parked.expires_at <= fleet.store.now()),
    )


@router.post("/approvals/{run}/{step}")
def decide(fleet: Fleet, token: Approver, run: str, step: str, body: Deciding) -> Response:
    parked, row = _waiting(fleet, token, run, step)
    if body.shown != _shown(row):
        cause = "What waits now is not what this page showed, so nothing was decided"
        raise Problem(409, "stale", f"{cause}. Load the page again.")
    human = _step(fleet, parked)
    form, note = _form(human), body.note.replace("\r\n", "\n").strip() or None

    def settle(approved: bool, output: Json) -> None:
        answer = Answer(approved, token.signature(), note, None if output is ABSENT else output)
        Decider(fleet.store, fleet.bundles).decide(parked.attempt.run, step, answer)

    if body.decision == "decline":
        # An answer that fits goes along, since it may tell a loop what to do better.
        with suppress(Problem, Refused):
            settle(False, _output(body, form))
            return done("")
        settle(False, ABSENT)
        return done("The form was not complete, so the decline went without it.")
    output = _output(body, form)
    try:
        settle(True, output)
    except Refused as refusal:
        if refusal.reason == "input" and (marks := _marks(body, form, human, output, note)):
            raise marked(marks) from None
        raise
    return done("")


@router.post("/approvals/{run}/{step}/json")
def draft_output(fleet: Fleet, token: Approver, run: str, step: str, body: Filled) -> Response:
    return body.draft(_form(_step(fleet, _waiting(fleet, token, run, step)[0])))


def _asked(fleet: Served, token: Token, attempt: AttemptId) -> tuple[Parked, Approval] | None:
    for parked in approvals.parked(fleet.store, [attempt]):
        confidential = fleet.bundles.manifest(parked.origin.bundle).plan.confidential
        whole = token.has("approve") and not confidential
        for row in rows_of(fleet.store, fleet.bundles, [parked], whole):
            return parked, row
    return None


def _waiting(fleet: Served, token: Token, run: str, step: str) -> tuple[Parked, Approval]:
    attempt = AttemptId(run_for(fleet, token, run), step, 1)
    if asked := _asked(fleet, token, attempt):
        return asked
    raise not_waiting(fleet.store, fleet.bundles, attempt)


def _afterwards(fleet: Served, token: Token, request: Request, attempt: AttemptId) -> Response:
    """It has been decided or is past deciding, or else the name is of no one instance."""
    store, bundles = fleet.store, fleet.bundles
    stored = runs.read(store, attempt.run)
    under = parked_under(store, stored.state) if stored else {}
    under = {path: each for path, each in under.items() if token.covers(each.origin.workflow)}
    meant = meant_by(attempt.instance, under)
    fate = None if meant else fate_of(store, bundles, attempt)
    if fate and fate.refusal.reason == "invalid":
        raise Problem(404, "not-found", str(fate.refusal))
    return page(
        request,
        "approval.html",
        attempt=attempt,
        workflow=histories.workflow_of(store, attempt.run),
        asked=None,
        fate=fate,
        others=[(path, under[path]) for path in meant or under],
    )


def _shown(row: Approval) -> str:
    """A parked attempt's input is fixed. But a Redis that was rolled back may park it anew."""
    return f"{row['since']}-{row['input_digest']}"


def _step(fleet: Served, parked: Parked) -> Step:
    return fleet.bundles.manifest(parked.origin.bundle).plan.steps[parked.step]


def _form(step: Step) -> Form:
    """The buttons give `approved`, and a `note` of plain text has a box of its own."""

    def is_added(key: str, shape: Shape) -> bool:
        plain = shape.type == "string" and "enum" not in shape.keywords and not shape.constants
        return key == "approved" or (key == "note" and plain)

    schema = step.output_schema
    if isinstance(schema, dict) and schema.get("type") == "boolean":
        schema = NOTHING
    return form_for(schema, "Answer", omit=is_added)


def _output(body: Deciding, form: Form) -> Json:
    return ABSENT if form.is_empty else body.value(form)


def _marks(body: Deciding, form: Form, step: Step, output: Json, note: str | None) -> list[Mark]:
    root = body.root(form)
    if output is ABSENT and not form.is_empty:
        return [Mark(root.name, NEEDED)]
    added = {"approved": True} | ({"note": note} if note else {})
    given = {} if output is ABSENT else output
    found = step.output.misfits(added | given if isinstance(given, dict) else given, "output")
    marks = []
    for misfit in found:
        key = misfit.path[0] if misfit.path else misfit.missing
        if key not in _ADDED or key in form.root.members:
            marks += body.marks(form, [misfit])
        elif key == "note" and misfit.clause:  # With none, the schema just has no room for a note.
            marks.append(Mark("note", NEEDED if misfit.missing else f"This {misfit.clause}."))
        if len(marks) >= MOST_MARKS:
            break
    return marks
