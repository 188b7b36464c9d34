"""A form as it is posted, and its refusal, which `static/schema-form.js` shows at the fields."""

from collections.abc import Iterable, Sequence
from itertools import islice

from fastapi import Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict

from wfq.model.misfits import Misfit
from wfq.model.values import Json
from wfq.web.pages.forms.fields import WHOLE, Field, Form
from wfq.web.pages.forms.making import json_text
from wfq.web.pages.forms.reading import Mark, Reading
from wfq.web.problems import Problem

NEEDED = "This is required."

MOST_MARKS = 30


class Filled(BaseModel):
    """Its other members are the controls."""

    model_config = ConfigDict(extra="allow")

    digest: str = ""
    as_json: str = ""

    def value(self, form: Form) -> Json:
        """ABSENT if nothing was given. Raises Problem."""
        if self.digest != form.digest:
            cause = "A deployment has changed the schema since this form was made"
            raise Problem(409, "stale", f"{cause}. Load the page again.")
        given = (self.model_extra or {}).items()
        texts = {name: each if isinstance(each, list) else [each] for name, each in given}
        if not all(isinstance(text, str) for each in texts.values() for text in each):
            raise Problem(422, "invalid", "A form's controls hold only text.")
        reading = Reading(texts)
        value = reading.value(self.root(form))
        if reading.marks:
            raise marked(reading.marks)
        return value

    def root(self, form: Form) -> Field:
        return Field(WHOLE, "") if self.as_json else form.root

    def draft(self, form: Form) -> Response:
        """What has been typed so far, for a person who goes on in JSON."""
        return JSONResponse({"json": json_text(self.value(form))})

    def marks(self, form: Form, misfits: Iterable[Misfit]) -> list[Mark]:
        return [_mark(self.root(form), misfit) for misfit in islice(misfits, MOST_MARKS)]


def marked(marks: Sequence[Mark]) -> Problem:
    count = len({mark.name for mark in marks})
    which = "the marked field" if count == 1 else f"the {count} marked fields"
    told = [mark._asdict() for mark in marks]
    return Problem(422, "input", f"Nothing was done. Mend {which}.", marks=told)


def _mark(root: Field, misfit: Misfit) -> Mark:
    field, rest = root.at(misfit.path)
    if not rest and misfit.missing is not None and misfit.missing in field.members:
        return Mark(field.members[misfit.missing].name, NEEDED)
    item = rest[0] if field.many and rest and isinstance(rest[0], int) else None
    is_own = misfit.clause and field.kind != "json" and (not rest or item is not None)
    said = f"This {misfit.clause}" if is_own else misfit.detail
    return Mark(field.name, f"{said.rstrip('.')}.", item)
