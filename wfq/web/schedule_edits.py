"""Editing a schedule for a token, by the API or from a page."""

from collections.abc import Iterator
from contextlib import contextmanager

from wfq.client.schedules import changing
from wfq.client.schedules.errors import ScheduleRefused
from wfq.client.schedules.publishing import Editor
from wfq.definition.editing.original import Data
from wfq.ledger.versions import Provenance
from wfq.model.tokens import Token
from wfq.web.access import require_workflow
from wfq.web.fleet import Served
from wfq.web.problems import Problem

_CONFLICTS = ("undeployed-edits", "followed", "unsigned", "not-editable", "duplicate", "too-many")
_STATUSES = dict.fromkeys((*_CONFLICTS, "overtaken"), 409)
_STATUSES |= {"unknown-schedule": 404, "unknown-workflow": 404}


def change(
    fleet: Served, token: Token, id: str, fields: Data, enabled: bool | None
) -> changing.Outcome:
    with explained():
        editor = editor_for(fleet, token, changing.require(fleet.store, id).workflow)
        return changing.change(editor, id, fields, enabled)


def editor_for(fleet: Served, token: Token, workflow: str) -> Editor:
    require_workflow(token, workflow)
    return Editor(fleet.store, fleet.settings, Provenance(token.signature()))


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except ScheduleRefused as refusal:
        raise Problem(_STATUSES.get(refusal.code, 422), refusal.code, str(refusal)) from None
