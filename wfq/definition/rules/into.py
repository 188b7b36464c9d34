"""What triggers give their workflow: `into`, and the payload where there is none."""

import re
from collections.abc import Iterator

from wfq.definition.connections.classifying import Target
from wfq.definition.connections.origins import TRIGGER_FIELDS
from wfq.definition.connections.payloads import Payload, payload_of
from wfq.definition.draft import Draft
from wfq.definition.format.triggers import (
    AfterTrigger,
    EventTrigger,
    ManualTrigger,
    TimedTrigger,
    Trigger,
)
from wfq.definition.issues import Place, dotted
from wfq.definition.phrases import choose, nearest, quoted
from wfq.definition.readings import readings_in
from wfq.definition.rules.references import check_fields, warn_of_literals
from wfq.model.schemas import Schema
from wfq.model.triggers import LINKED_ENDS
from wfq.model.values import Json

_PATH = r"(?:payload(?:\.[\w-]+)*|trigger\.\w+)"
_TEMPLATE = re.compile(rf"(?:\$\{{\{{?|\{{\{{) *({_PATH}) *\}}")
_BARE = re.compile(rf"(?=.*\.)({_PATH})(?<!\.json)")  # payload.json is more likely a file
_OTHER_NAMES = ("input", "output", "result", "event", "body", "data", "message")


def references_resolve(draft: Draft) -> None:
    for at, trigger in draft.triggers_of(Trigger):
        payload = payload_of(draft, at, trigger)
        warn_of_literals(draft, trigger.into, (*at, "into"))
        for reading in readings_in(trigger.into, (*at, "into")):
            _check(draft, trigger, payload, reading.reference, reading.place)
        for place, path in _lookalikes(trigger.into, (*at, "into")):
            cause = f"{dotted(place)} is not a reference, so it is passed on as written."
            draft.findings.warn(place, "invalid-reference", cause, f"Write {{ $ref: {path} }}.")


def time_triggers_can_supply_the_input(draft: Draft) -> None:
    for place, trigger in draft.triggers_of(TimedTrigger):
        bare = trigger.enabled and trigger.into is None
        if bare and (misfit := Schema(draft.contracts[None].input).misfit({}, "input")):
            cause = f"This trigger gives the input {{}}, so its runs would fail: {misfit.line}."
            mend = "Write the input under `into` on the trigger, or make it optional."
            draft.findings.warn(place, "type-mismatch", cause, mend)


def failures_can_be_the_input(draft: Draft) -> None:
    """Only a warning, since the format classes such a link as `runtime`."""
    for place, trigger in draft.triggers_of(AfterTrigger):
        if trigger.enabled and trigger.into is None and trigger.status != "succeeded":
            failure = payload_of(draft, place, trigger.model_copy(update={"status": "failed"}))
            if failure and Target(draft.contracts[None].input).fit(failure.schema).total:
                cause = f"When {trigger.workflow} fails, the input is its workflow, run_id, status "
                cause += "and error, and that does not fit the input schema."
                mend = "Map them with `into`, or change the schema."
                draft.findings.warn(place, "type-mismatch", cause, mend)


def no_trigger_is_hidden(draft: Draft) -> None:
    """One event, upstream run or request starts one run, by the first trigger that takes it."""
    first: dict[tuple[str, ...], Trigger] = {}
    for place, trigger in draft.triggers_of(Trigger):
        causes = _causes(trigger) if trigger.enabled else []
        takers = [first.setdefault(cause, trigger) for cause in causes]
        hidden = all(taker is not trigger for taker in takers)
        if hidden and any(taker.into != trigger.into for taker in takers):
            cause = f"An earlier {trigger.type} trigger takes all that this one would, so it is "
            cause += "never used."
            mend = "Remove one. To start two runs, give each trigger a workflow of its own."
            draft.findings.warn(place, "duplicate", cause, mend)


def _causes(trigger: Trigger) -> list[tuple[str, ...]]:
    if isinstance(trigger, AfterTrigger):
        return [("after", trigger.workflow, end) for end in LINKED_ENDS[trigger.status]]
    if isinstance(trigger, EventTrigger):
        return [("event", trigger.name)]
    return [("manual",)] if isinstance(trigger, ManualTrigger) else []


def _check(
    draft: Draft, trigger: Trigger, payload: Payload | None, reference: Json, place: Place
) -> None:
    segments = reference.split(".") if isinstance(reference, str) else []
    known = [name for name in trigger.provides if name != "run_id"]
    code, mend = "invalid-reference", "Write the value out, or use trigger.scheduled_for."
    match segments if all(segments) else []:
        case ["payload", *keys] if payload:
            return check_fields(draft, reference, place, payload.schema, keys)
        case ["trigger", field] if field in known:
            return None
        case ["payload", *_]:
            cause = f"A run that the {trigger.type} trigger starts has no payload."
        case ["trigger", "run_id"]:
            code, cause = "trigger-field-unavailable", "`into` is applied before the run has an id."
            mend = "Read trigger.run_id in a step's `with`, or use trigger.occurrence_key."
        case ["trigger", field]:
            code = (
                "trigger-field-unavailable" if field in TRIGGER_FIELDS else "unknown-trigger-field"
            )
            cause = f"The {trigger.type} trigger does not provide {quoted(field)}."
            mend = choose(field, known)
        case _:
            cause = f"{quoted(reference)} is not a reference that `into` can hold."
            mend = _reform(segments, known, bool(payload)) or mend
    return draft.findings.error(place, code, cause, mend)


def _reform(segments: list[str], fields: list[str], has_payload: bool) -> str | None:
    root, *rest = segments if segments and all(segments) else [""]
    if not rest and root in fields:
        return f"Did you mean trigger.{root}?"
    if len(rest) == 1 and nearest(root, ["trigger"]):
        return f"Did you mean trigger.{rest[0]}?"
    if not has_payload:
        return None
    if root in _OTHER_NAMES or nearest(root, ["payload"]):
        return f"Did you mean {'.'.join(['payload', *rest])}?"
    return "Write payload, payload.<field> or trigger.<field>."


def _lookalikes(mapping: Json, at: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(mapping, str):
        if found := _TEMPLATE.search(mapping) or _BARE.fullmatch(mapping):
            yield at, found[1]
    elif isinstance(mapping, dict | list):
        for key, member in mapping.items() if isinstance(mapping, dict) else enumerate(mapping):
            if key != "$ref":
                yield from _lookalikes(
                    member, at if key == "ref" and len(mapping) == 1 else (*at, key)
                )
