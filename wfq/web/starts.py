"""Starting runs for a token, by the API or from a page."""

import re
from collections.abc import Sequence

from wfq.client.starting import HOW_TO_DEPLOY, Request, Started
from wfq.definition.phrases import suggest
from wfq.ledger import deployments
from wfq.model.errors import Refused
from wfq.model.tokens import Token
from wfq.web.access import require_workflow
from wfq.web.fleet import Served
from wfq.web.problems import Problem, problem_of

_FORESEEABLE_KEY = re.compile(
    r"(schedule|interval|once):[0-9]{4}-[0-9]{2}-|(after:[^:]+|retry|rerun|child):[0-9a-f-]{36}"
)
_NOT_YOURS = "This key has the form that wfq gives its own runs, which needs admin. Use another."


def start_one(fleet: Served, token: Token, name: str, request: Request) -> Started:
    [answer] = start_many(fleet, token, name, [request])
    if isinstance(answer, Problem):
        raise answer
    return answer


def start_many(
    fleet: Served, token: Token, name: str, requests: Sequence[Request]
) -> list[Started | Problem]:
    require_workflow(token, name)
    refused = {at for at, request in enumerate(requests) if _usurps(token, request.key)}
    allowed = (each for at, each in enumerate(requests) if at not in refused)
    given = iter(fleet.starter.start_many(name, allowed))
    answers = [
        Refused("invalid", _NOT_YOURS) if at in refused else next(given)
        for at in range(len(requests))
    ]
    if any(isinstance(answer, Refused) and answer.reason == "invalid" for answer in answers):
        deployed_bundle(fleet, token, name)
    return [_problem(each, token) if isinstance(each, Refused) else each for each in answers]


def deployed_bundle(fleet: Served, token: Token, name: str) -> str:
    """Raises Problem if the token reaches no such workflow."""
    require_workflow(token, name)
    if bundle := deployments.deployed_bundle(fleet.store, name):
        return bundle
    mend = suggest(name, filter(token.covers, deployments.deployed(fleet.store)), HOW_TO_DEPLOY)
    raise Problem(404, "invalid", f"No workflow named {name!r} is deployed. {mend}")


def _usurps(token: Token, key: str | None) -> bool:
    """Such a key would cancel a run that is yet to come, or give the id of one that has."""
    return not token.has("admin") and bool(_FORESEEABLE_KEY.match(key or ""))


def _problem(refusal: Refused, token: Token) -> Problem:
    if refusal.reason == "conflict" and not token.has("read"):
        # The first run's id would let whoever guesses a key read that run.
        mend = "Send that input again, or use another key."
        refusal = Refused("conflict", f"The key has already been used with another input. {mend}")
    return problem_of(refusal)
