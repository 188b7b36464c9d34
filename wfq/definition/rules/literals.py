"""What a mapping spells out must fit the schema that it goes into."""

from itertools import islice

from wfq.definition.draft import Draft
from wfq.definition.format.steps import ActionStep
from wfq.definition.issues import Place, dotted
from wfq.model.references import substitute
from wfq.model.schemas import UNKNOWN, Schema
from wfq.model.values import Json

_MOST_PER_MAPPING = 20


def literals_fit(draft: Draft) -> None:
    spot = draft.findings.spot
    for name, step in draft.steps.items():
        if isinstance(step, ActionStep):
            target = f"the input schema in actions/{step.uses}/action.json"
        else:
            target = f"{name}'s input schema (line {spot(('steps', name, 'input')).line})"
        _check(draft, step.mapping, draft.contracts[name].input, ("steps", name, "with"), target)
    if draft.top.has_result:
        target = f"the workflow's output schema (line {spot(('output',)).line})"
        _check(draft, draft.top.result, draft.contracts[None].output, ("result",), target)


def _check(draft: Draft, mapping: Json, schema: Json, at: Place, target: str) -> None:
    value = substitute(mapping, lambda reference: UNKNOWN)
    if schema is True or value is UNKNOWN:
        return
    for misfit in islice(Schema(schema).misfits(value, dotted(at)), _MOST_PER_MAPPING):
        cause = misfit.detail if misfit.detail.endswith("?") else f"{misfit.detail}."
        mend = f"Change the value or {target}."
        draft.findings.error((*at, *misfit.path), "type-mismatch", cause, mend)
