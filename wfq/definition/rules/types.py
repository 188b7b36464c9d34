"""What moves into a schema must be able to fit it."""

from itertools import islice

from wfq.definition.connections.classifying import NO_PLACE
from wfq.definition.connections.inlets import A_LIST, Connection, reason_for
from wfq.definition.connections.listing import connections_of
from wfq.definition.connections.origins import origins_of, schemas_at
from wfq.definition.connections.sides import Side
from wfq.definition.draft import Draft
from wfq.definition.issues import Place, dotted
from wfq.definition.phrases import listed
from wfq.model.instances import UNDO
from wfq.model.references import PREVIOUS, substitute
from wfq.model.schemas import UNKNOWN, Schema
from wfq.model.values import Json

_MOST_PER_MAPPING = 20
_FOR_A_FIELD = {
    "argv": "Refer to one field of it, or put it under `with`, which goes to stdin.",
    "for_each": "Refer to a list, which may be one field of it.",
    "until": "Refer to a string that holds an ISO time with an offset.",
    "key": "Refer to one field of it, such as an id.",
}


def literals_fit(draft: Draft) -> None:
    for index, trigger in draft.triggers.items():
        if trigger.into is not None:
            _check(draft, trigger.into, ("triggers", index, "into"), Side("input"))
    for name, step in draft.steps.items():
        _check(draft, step.mapping, ("steps", name, "with"), Side("input", name))
    if draft.top.has_result or draft.result:
        _check(draft, draft.result, ("result",), Side("output"))


def connections_fit(draft: Draft) -> None:
    reported = {issue.path for issue in draft.findings.errors if issue.code == "type-mismatch"}
    for each in connections_of(draft):
        # The format itself says what the default of an argument, a list or a wait may be.
        if each.taker and each.default_fit.verdict == "mismatch" and each.fit is not NO_PLACE:
            _report_default(draft, each, each.taker)
        if each.fit.verdict != "mismatch":
            continue
        shown = _as_written(draft, each.place, "")[0]
        around = (dotted(shown[:depth]) for depth in range(len(shown) + 1))
        if each.fit is NO_PLACE and not reported.isdisjoint(around):
            continue  # The mapping around it does not fit, which has been said.
        place, mend = _as_written(draft, each.place, _mend(draft, each))
        # The format does not type these payloads, and the workflow's other triggers may work.
        lenient = place[::2] in (("triggers", "queue"), ("triggers", "body"))
        report = draft.findings.warn if lenient else draft.findings.error
        report(place, "type-mismatch", f"{each.reason}.", mend)


def outputs_will_be_there(draft: Draft) -> None:
    for each in connections_of(draft):
        in_a_step = each.place[0] == "steps"
        if not each.gap or each.verdict == "mismatch" or not (in_a_step or draft.top.has_result):
            continue
        is_null = each.ref == PREVIOUS and each.taker is not None
        if each.ref.startswith("loop.") and not is_null:
            continue  # The rules of scope say that it is missing.
        state = "null" if is_null else "missing"
        user = each.target if in_a_step else "the run"
        cause = f"{each.ref} is {state} {each.gap.when}, and {user} then fails."
        mend = f"Give it a default, as in {{ $ref: {each.ref}, default: … }}"
        if in_a_step and not each.target.endswith(UNDO):
            mend += f", or give {each.target} when: {each.gap.guard}"
        draft.findings.warn((*each.place, "$ref"), "invalid-reference", cause, f"{mend}.")


def _report_default(draft: Draft, each: Connection, taker: Side) -> None:
    fit = each.default_fit
    cause = reason_for(fit, "the default", dotted((each.target, each.at)).rstrip("."))
    schemas = [] if taker.is_fixed(draft) else [taker.in_words(draft, fit.target)]
    mend = f"Change {listed(['the default', *schemas], 'or')}."
    draft.findings.error((*each.place, "default"), "type-mismatch", f"{cause}.", mend)


def _mend(draft: Draft, each: Connection) -> str:
    if each.fit is A_LIST:
        return mend_for_a_list(each.source)
    mend = f"Change {listed(_changeable(draft, each), 'or')}."
    if each.taker is None:
        mend = _a_list_in(draft, each) or _FOR_A_FIELD[str(each.place[2])]
    elif each.place[0] == "triggers" and each.place[2] != "into":
        schemas = _changeable(draft, each)[each.giver is None :]
        mend = f"Change {listed(schemas, 'or')}, or map one to the other with `into`."
    elif each.place[::2] == ("steps", "with") and _has_no_mapping(draft, each.target):
        given = "each item" if each.ref == "item" else "the workflow's whole input"
        mend += f" With no `with`, {each.target} gets {given}."
    if each.giver and each.giver.in_a_list and each.fit.source == ():
        mend += f" {each.source} has for_each, so its output is a list."
    return mend


def _a_list_in(draft: Draft, each: Connection) -> str | None:
    origins = origins_of(draft, each.ref, each.target) if each.at == "for_each" else []
    for schema in (schema for origin in origins for schema in schemas_at(origin)):
        for key, field in schema.get("properties", {}).items() if isinstance(schema, dict) else ():
            if isinstance(field, dict) and field.get("type") == "array":
                return f"Did you mean {each.ref}.{key}?"
    return None


def mend_for_a_list(fan_out: str) -> str:
    whole = f"steps.{fan_out}.output"
    return (
        f"{fan_out} has for_each, so its output is a list. Index it, as in {whole}.0, "
        f"or read each item in a step with for_each: {{ $ref: {whole} }}."
    )


def _changeable(draft: Draft, connection: Connection) -> list[str]:
    sides = ((connection.giver, connection.fit.source), (connection.taker, connection.fit.target))
    schemas = [
        side.in_words(draft, within) for side, within in sides if side and not side.is_fixed(draft)
    ]
    if len(schemas) == len(sides):
        return schemas
    if connection.giver is None:
        is_written = connection.ref.partition(".")[0] == "item"
        return ["the items" if is_written else "the reference", *schemas]
    mapping = "the `result`" if connection.place[0] == "result" else f"{connection.target}'s `with`"
    return [mapping, *schemas]


def _check(draft: Draft, mapping: Json, at: Place, taker: Side) -> None:
    schema = getattr(draft.contracts[taker.step], taker.key)
    if schema is True or (value := substitute(mapping, lambda reference: UNKNOWN)) is UNKNOWN:
        return
    for misfit in islice(Schema(schema).misfits(value, dotted(at)), _MOST_PER_MAPPING):
        cause = misfit.detail if misfit.detail.endswith("?") else f"{misfit.detail}."
        if action := taker.built_in_action(draft):
            mend = f"Change {taker.step}'s `with` to fit the built-in {action}."
        else:
            mend = f"Change the value or {taker.in_words(draft)}."
        place, mend = _as_written(draft, (*at, *misfit.path), mend)
        draft.findings.error(place, "type-mismatch", cause, mend)


def _as_written(draft: Draft, place: Place, mend: str) -> tuple[Place, str]:
    """A result that is left out has no line, so its faults are shown at the output schema."""
    if place[0] != "result" or draft.top.has_result:
        return place, mend
    return ("output",), f"{mend} With no `result`, it is the last steps' outputs by id."


def _has_no_mapping(draft: Draft, name: str) -> bool:
    return draft.findings.spot(("steps", name, "with")) is draft.findings.spot(("steps", name))
