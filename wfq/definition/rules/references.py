"""References: their form, and whether what they name will exist when they are followed."""

from collections.abc import Iterator

from wfq.definition.draft import Draft
from wfq.definition.format.steps import CommandStep
from wfq.definition.format.triggers import TRIGGER_TYPES
from wfq.definition.issues import Place, dotted
from wfq.definition.mappings import references_in
from wfq.definition.phrases import choose, listed, nearest, quoted
from wfq.model.references import reference_in
from wfq.model.values import Json

_FORMS = "Write input, steps.<id>.output or trigger.<field>, with dots before fields and indexes."
TRIGGER_FIELDS = dict.fromkeys(name for each in TRIGGER_TYPES.values() for name in each.provides)


def references_resolve(draft: Draft) -> None:
    for name, step in draft.steps.items():
        _check_mapping(draft, step.mapping, ("steps", name, "with"), name)
        for index, each in step.references.items() if isinstance(step, CommandStep) else ():
            _check(draft, each.path, ("steps", name, "argv", index, "$ref"), name)
        for ref in step.when.condition.references() if step.when else ():
            _check(draft, ref, ("steps", name, "when", "ref"), name)
    _check_mapping(draft, draft.top.result, ("result",), None)


def _check_mapping(draft: Draft, mapping: Json, at: Place, user: str | None) -> None:
    for place, reference in well_formed(draft, mapping, at):
        _check(draft, reference, place, user)


def well_formed(draft: Draft, mapping: Json, at: Place) -> Iterator[tuple[Place, Json]]:
    """The references that will be substituted. It warns of each `$ref` that will not."""
    for place, holder in references_in(mapping, at):
        if len(holder) == 1 or reference_in(holder):
            yield (*place, "$ref"), holder["$ref"]
        else:
            cause = f"{dotted(place)} has other keys beside $ref, so it is passed on as written."
            mend = "To substitute a value, make $ref the only key of its mapping."
            draft.findings.warn((*place, "$ref"), "invalid-reference", cause, mend)


def _check(draft: Draft, reference: Json, place: Place, user: str | None) -> None:
    """`user` is the step that holds the reference, or None for the result."""
    segments = reference.split(".") if isinstance(reference, str) else []
    match segments if all(segments) else []:
        case ["input", *_]:
            check_fields(draft, reference, place, *draft.schema_at(reference))
        case ["steps", source, "output", *_]:
            _check_step(draft, source, place, user)
            check_fields(draft, reference, place, *draft.schema_at(reference))
        case ["steps", source, "status" | "error"]:
            _check_step(draft, source, place, user)
        case ["item", *_] | ["index"] | ["loop", *_]:
            pass
        case ["trigger", field]:
            _check_trigger_field(draft, field, place)
        case _:
            cause = f"{quoted(reference)} is not a reference."
            draft.findings.error(place, "invalid-reference", cause, _reform(draft, segments))


def _reform(draft: Draft, segments: list[str]) -> str:
    match segments if all(segments) else []:
        case ["steps", source, *rest] | [source, *rest] if source in draft.steps:
            fields = rest[1:] if rest and nearest(rest[0], ["output"]) else rest
            return f"Did you mean {'.'.join(['steps', source, 'output', *fields])}?"
        case ["payload", *rest]:
            return f"Only `into` reads the payload. Did you mean {'.'.join(['input', *rest])}?"
        case [root, *rest] if nearest(root, ("input", "steps", "trigger")) not in (None, root):
            root = nearest(root, ("input", "steps", "trigger")) or root
            return f"Did you mean {'.'.join([root, *rest])}?"
    return _FORMS


def _check_step(draft: Draft, source: str, place: Place, user: str | None) -> None:
    findings = draft.findings
    if source not in draft.steps:
        if findings.readable(("steps",)):
            mend = findings.suggest(source, draft.graph_steps, "Name a step of this workflow.")
            findings.error(place, "unknown-step", f"There is no step {quoted(source)}.", mend)
    elif source == user:
        cause = f"{user} refers to its own output."
        findings.error(place, "ref-out-of-scope", cause, "Refer to a step that it needs.")
    elif user is not None and not draft.graph.follows(user, source):
        cause = f"{user} uses the output of {source}, and does not wait for it."
        mend = f"Add {source} to the needs of {user}."
        if draft.graph.follows(source, user):
            mend = f"{source} runs after {user}: refer to an earlier step, or reverse their order."
        findings.error(place, "ref-out-of-scope", cause, mend)


def _check_trigger_field(draft: Draft, field: str, place: Place) -> None:
    if field not in TRIGGER_FIELDS:
        cause = f"No trigger provides {quoted(field)}."
        draft.findings.error(place, "unknown-trigger-field", cause, choose(field, TRIGGER_FIELDS))
        return
    live = (trigger for trigger in draft.triggers.values() if trigger.enabled)
    if lacking := dict.fromkeys(each.type for each in live if field not in each.provides):
        givers = [name for name, variety in TRIGGER_TYPES.items() if field in variety.provides]
        draft.findings.error(
            place,
            "trigger-field-unavailable",
            f"A run that the {listed(lacking, 'or')} trigger starts has no trigger.{field}.",
            f"Keep only {listed(givers, 'or')} triggers enabled, or do without the field.",
        )


def check_fields(draft: Draft, reference: str, place: Place, schema: Json, keys: list[str]) -> None:
    """Warn of a field that the source's schema rules out, or that looks like a slip for its own."""
    for key in keys:
        if not isinstance(schema, dict) or "$ref" in schema or "patternProperties" in schema:
            return
        declared = schema.get("properties", {})
        if key in declared:
            schema = declared[key]
        elif key.isdecimal() and "items" in schema:
            schema = schema["items"]
        else:
            closed = schema.get("additionalProperties") is False
            if "[" in key:
                mend = "Index a list with a dot, as in items.0.id."
            elif key in schema.get("required", ()):
                return
            else:
                mend = draft.findings.suggest(key, declared, "") if declared else ""
            if mend or closed:
                cause = f"{reference} names {quoted(key)}, which its source does not declare."
                mend = mend or f"It declares {listed(declared)}, and allows nothing else."
                draft.findings.warn(place, "invalid-reference", cause, mend)
            return
