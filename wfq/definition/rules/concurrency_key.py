"""`concurrency_key`, which is read from the input before a run exists."""

from wfq.definition.draft import Draft
from wfq.definition.format.triggers import TimedTrigger
from wfq.definition.phrases import quoted
from wfq.definition.readings import readings_in
from wfq.definition.rules.references import check_fields, warn_of_literals
from wfq.model.plan import Plan
from wfq.model.references import substitute
from wfq.model.slot_keys import lack_of_key

_AT = ("concurrency_key",)


def key_reads_the_input(draft: Draft) -> None:
    if (key := draft.top.concurrency_key) is None:
        return
    warn_of_literals(draft, key, _AT)
    references = [(each.place, each.reference) for each in readings_in(key, _AT)]
    if not references:
        field = key.removeprefix("input.") if isinstance(key, str) else ""
        path = f"input.{field if field.replace('.', '_').isidentifier() else '<field>'}"
        cause = "concurrency_key reads nothing from the input, so every run would have the same."
        draft.findings.error(_AT, "invalid-value", cause, f"Write {{ $ref: {path} }}.")
    for place, reference in references:
        segments = reference.split(".") if isinstance(reference, str) else [""]
        if segments[0] == "input" and all(segments):
            check_fields(draft, reference, place, *draft.schema_at(reference))
        else:
            cause = f"concurrency_key can read only the input, and {quoted(reference)} is not that."
            mend = "Write input.<field>. A trigger's `into` can put the value there."
            draft.findings.error(place, "invalid-reference", cause, mend)


def time_triggers_give_the_key(draft: Draft) -> None:
    """Nobody could be refused when such a trigger fires."""
    if any(issue.path.startswith(_AT) for issue in draft.findings.errors):
        return
    plan = Plan(draft.top.name, {}, concurrency_key=draft.top.concurrency_key)
    for place, trigger in draft.triggers_of(TimedTrigger):
        value = {} if trigger.into is None else substitute(trigger.into, str)
        if trigger.enabled and (lack := lack_of_key(plan, value)):
            mend = "Write it under `into` on the trigger, or give that reference a default."
            draft.findings.error(place, "missing-field", f"This trigger's input {lack}.", mend)


RULES = (key_reads_the_input, time_triggers_give_the_key)
