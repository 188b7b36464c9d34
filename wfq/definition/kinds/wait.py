"""Wait steps."""

import re
from collections.abc import Callable, Iterator

from wfq.definition.draft import Draft
from wfq.definition.format.steps import WaitStep
from wfq.definition.issues import Place, dotted
from wfq.definition.parts import kind_of
from wfq.definition.phrases import listed
from wfq.model.errors import Refused
from wfq.model.kinds.wait import KEY_SCHEMA, LONGEST_KEY, Wait, key_text
from wfq.model.references import reference_in
from wfq.model.requests import checked_name
from wfq.model.times import parse_instant
from wfq.model.values import Json

_FORMS = ("duration", "until", "event")
_ONLY_FOR_AN_EVENT = {
    "key": "Remove it, or wait for an event instead.",
    "output": "Remove it. The output is {until: <the time at which it ended>}.",
    "max_wait": "Remove it. To limit the whole run, write deadline_ms.",
}
_MOVE = "Move it to the step that does the work."
_ONCE = "Remove it. After an expiry, `wfq retry` waits again."
_IDLE = {
    "with": "Remove it. A later step can read whatever this one could.",
    "timeout_ms": "Remove it. max_wait limits a wait for an event.",
    **dict.fromkeys(("side_effects", "recipient", "authority", "idempotent", "resources"), _MOVE),
    "same_worker_as": _MOVE,
    **dict.fromkeys(("retries", "retry_delay_ms", "retry_backoff"), _ONCE),
    **dict.fromkeys(("retry_delay_max_ms", "retry_on_timeout"), _ONCE),
}
_LIKE_A_REFERENCE = re.compile(r"(input|steps|trigger|item|loop)\.\S+|.*(\{\{|\$\{|\$ref).*")


def work(step: WaitStep) -> Wait:
    return Wait(step.duration, step.event)


def input_of(step: WaitStep) -> tuple[Json, Json]:
    """The mapping and its schema. The engine reads a time itself."""
    return step.operands, {"properties": {"key": KEY_SCHEMA}} if step.event else True


def waits_have_one_form(draft: Draft) -> None:
    for name, step in draft.steps_of(WaitStep):
        at, error = ("steps", name), draft.findings.error
        forms = [form for form in _FORMS if _is_written(draft, name, form)]
        if not forms:
            mend = "Write duration: 10m, until: <a time>, or event: <a name> with a key."
            error(at, "missing-field", f"{name} does not say what it waits for.", mend)
        elif forms[1:]:
            mend = "Keep one." + " To limit a wait for an event, write max_wait." * bool(step.event)
            error((*at, forms[1]), "conflicting-fields", f"{name} has {listed(forms)}.", mend, True)
        elif forms != ["event"]:
            for field, mend in _ONLY_FOR_AN_EVENT.items():
                if _is_written(draft, name, field):
                    cause = f"{name} waits for a time, and {field} is only for an event."
                    error((*at, field), "conflicting-fields", cause, mend, True)
        elif not _is_written(draft, name, "key"):
            mend = "Add the value that tells its event from others, as in key: {$ref: input.id}."
            error(at, "missing-field", f"{name} waits for an event, and has no key.", mend)


def waits_do_no_work(draft: Draft) -> None:
    for name, step in draft.steps_of(WaitStep):
        at, error = ("steps", name), draft.findings.error
        for field, mend in _IDLE.items():
            if _is_written(draft, name, field):
                cause = f"{name} only waits, so {field} does nothing."
                error((*at, field), "conflicting-fields", cause, mend, True)
        for need in step.worker_needs:
            cause = f"{name} needs {need}, but it only waits, and no worker takes part."
            error((*at, "needs", step.needs.index(need)), "conflicting-fields", cause, _MOVE)


def waits_can_be_met(draft: Draft) -> None:
    for name, step in draft.steps_of(WaitStep):
        try:
            checked_name(step.event or "any", "an event")
        except Refused as refusal:
            mend = "Use up to 400 printable characters."
            draft.findings.error(("steps", name, "event"), "invalid-value", str(refusal), mend)
        for field, written in step.operands.items():
            for place, value in _literals(written, ("steps", name, field)):
                (_check_key if field == "key" else _check_time)(draft, place, value)


def _is_written(draft: Draft, name: str, field: str) -> bool:
    """Even if its value could not be read, which has been said."""
    given = draft.steps[name].model_fields_set
    is_read = draft.findings.readable(("steps", name, field))
    return not is_read or ("mapping" if field == "with" else field) in given


def _literals(written: Json, place: Place) -> Iterator[tuple[Place, Json]]:
    if reference_in(written) is None:
        yield place, written
    elif "default" in written:
        yield from _literals(written["default"], (*place, "default"))


def _check_key(draft: Draft, place: Place, value: Json) -> None:
    try:
        key = key_text(value)
    except Refused:
        found = f"{len(value):,} characters long" if isinstance(value, str) else kind_of(value)
        mend = f"Write an integer, a string of 1 to {LONGEST_KEY} characters, or a $ref to one."
        code = "invalid-value" if isinstance(value, str) else "invalid-type"
        return draft.findings.error(place, code, f"{dotted(place)} is {found}.", mend)
    if _LIKE_A_REFERENCE.fullmatch(key):
        cause = f"{dotted(place)} is plain text, so the event must have just this text as its key."
        mend = "To read a value, write key: {$ref: input.id}."
        draft.findings.warn(place, "invalid-reference", cause, mend)
    return None


def _check_time(draft: Draft, place: Place, value: Json) -> None:
    if not isinstance(value, str):
        mend = "Write an ISO time, such as 2026-10-01T16:00:00Z, or a $ref to one."
        draft.findings.error(place, "invalid-type", f"{dotted(place)} is {kind_of(value)}.", mend)
        return
    try:
        parse_instant(value)
    except ValueError as error:
        mend = "For a length of time, write duration. To read a value, write {$ref: <its path>}."
        is_a_date = re.match(r"\d{4}-", value)
        draft.findings.error(place, "invalid-value", f"{error}.", "" if is_a_date else mend)


RULES: tuple[Callable[[Draft], None], ...] = (
    waits_have_one_form,
    waits_do_no_work,
    waits_can_be_met,
)
