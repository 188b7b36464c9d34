"""Continuing a run for a token, by the API or from a page."""

from wfq.client import retrying
from wfq.engine.decisions import Decisions
from wfq.ledger import continuations, histories
from wfq.model.tokens import Token
from wfq.web.access import require_workflow
from wfq.web.fleet import Served


def prepare(
    fleet: Served, token: Token, old: str, decisions: Decisions, *, latest: bool
) -> retrying.Retry:
    """It changes nothing. Raises Refused."""
    store = fleet.store
    if token.namespace is not None:  # A rename may have moved the workflow out of it.
        the_name_then = histories.workflow_of(store, old)
        require_workflow(token, continuations.name_today(store, old, the_name_then))
    return retrying.prepare(store, fleet.bundles, old, decisions, latest=latest)


def continue_run(
    fleet: Served, token: Token, old: str, decisions: Decisions, *, latest: bool
) -> tuple[str, bool]:
    """The continuation's id, and whether somebody else had already started it."""
    if run_id := retrying.continued_by(fleet.store, old):
        return run_id, True
    retry = prepare(fleet, token, old, decisions, latest=latest)
    return retrying.start(fleet.store, retry, despite_pause=False)
