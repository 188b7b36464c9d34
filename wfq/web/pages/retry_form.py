"""Retrying a run. The form asks about each step that only a person can take further."""

from collections.abc import Mapping
from itertools import islice

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, ConfigDict, Field

from wfq.client import retrying
from wfq.engine.decisions import Decisions
from wfq.engine.doubts import UNDO_UNKNOWN, UNKNOWN, Doubt, Undecided
from wfq.model import values
from wfq.model.errors import Refused
from wfq.model.instances import step_of
from wfq.web import retries
from wfq.web.access import require_scope, run_for
from wfq.web.fleet import Fleet
from wfq.web.pages.rendering import done, link, page
from wfq.web.pages.routing import page_router
from wfq.web.pages.visitors import Operator
from wfq.web.problems import Problem, without_address

router = page_router()

MOST_ASKED = 100

_ANSWERS = {
    UNKNOWN.reason: ("It did not take effect. Run it again.", "It took effect. Go on from there."),
    UNDO_UNKNOWN.reason: ("It was reversed. Run it again.", "It still stands. Go on from there."),
}
_OTHER_ANSWERS = ("Do it again.", "Leave it done.")


class Answers(BaseModel):
    """Beside each of `steps` go `choice:STEP`, which is rerun or assume, and `output:STEP`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str]

    steps: list[str] = Field(default=[], max_length=MOST_ASKED)
    latest: bool = False

    def decisions(self) -> Decisions:
        rerun, assume, keep, given = [], {}, [], self.__pydantic_extra__
        for step in self.steps:
            choice, output = given.get(f"choice:{step}"), given.get(f"output:{step}")
            if choice == "rerun":
                rerun.append(step)
            elif choice != "assume":
                raise Problem(422, "invalid", f"Choose what becomes of step {step}.")
            elif output is None:
                keep.append(step)
            else:
                assume[step] = _output(step, output)
        return Decisions(rerun, assume, keep)


@router.get("/runs/{id}/retry")
def show_retry(
    fleet: Fleet, token: Operator, request: Request, id: str, latest: bool = False
) -> Response:
    run_id = run_for(fleet, token, id)
    doubts: Mapping[str, Doubt] = {}
    refusal, kept, asked_again = "", [], {}
    if continuation := retrying.continued_by(fleet.store, run_id):
        return RedirectResponse(link(request, f"/runs/{continuation}"), 303)
    try:
        found = retries.prepare(fleet, token, run_id, Decisions(), latest=latest).continuation
        reused = set(map(step_of, found.reused))
        kept = [name for name in found.plan.graph if name in reused]
        asked_again = dict(islice(found.asked_again.items(), MOST_ASKED))
    except Undecided as undecided:
        doubts = undecided.doubts
    except Refused as refused:
        refusal = without_address(fleet.store, str(refused))
    if len(doubts) > MOST_ASKED:
        mend = f"`wfq retry {run_id[:8]}` can settle all the items of a step at once."
        refusal, doubts = f"{len(doubts):,} steps need a decision. {mend}", {}
    return page(
        request,
        "retry.html",
        run_id=run_id,
        latest=latest,
        refusal=refusal,
        kept=kept,
        asked_again=asked_again,
        questions=[(n, d, _ANSWERS.get(d.reason, _OTHER_ANSWERS)) for n, d in doubts.items()],
    )


@router.post("/runs/{id}/retry")
def retry_run(fleet: Fleet, token: Operator, request: Request, id: str, body: Answers) -> Response:
    if body.steps:
        require_scope(token, "approve")
    old, decisions = run_for(fleet, token, id), body.decisions()
    try:
        run_id, duplicate = retries.continue_run(fleet, token, old, decisions, latest=body.latest)
    except Undecided as undecided:
        steps = ", ".join(islice(undecided.doubts, 10))
        raise Problem(409, "undecided", f"Nothing was started. Decide about {steps}.") from None
    said = "had already been continued, as this one" if duplicate else "is continued as this one"
    return done(f"Run {old[:8]} {said}.", link(request, f"/runs/{run_id}"))


def _output(step: str, text: str) -> values.Json:
    try:
        return values.parse(text)
    except values.NotJson as error:
        mend = 'Write it like {"id": 7}, "done" or null.'
        raise Problem(422, "input", f"The output for {step} is not JSON: {error}. {mend}") from None
