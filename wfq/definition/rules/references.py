"""References: their form, and whether what they name will exist when they are followed."""

from wfq.definition.connections.classifying import EACH
from wfq.definition.connections.origins import TRIGGER_FIELDS
from wfq.definition.draft import Draft
from wfq.definition.format.triggers import TRIGGER_TYPES
from wfq.definition.issues import Place, dotted
from wfq.definition.mappings import references_in
from wfq.definition.phrases import choose, listed, nearest, quoted
from wfq.definition.readings import Reading, is_reference, mappings_of, readings_in, readings_of
from wfq.definition.rules.scopes import Scopes
from wfq.model.values import Json

_FORMS = "Write input, steps.<id>.output or trigger.<field>, with dots before fields and indexes."
_LOOP_FORMS = "Write loop.iteration, loop.previous or loop.steps.<id>.output."
_ROOTS = ("input", "steps", "trigger", "item", "index", "loop")


def references_resolve(draft: Draft) -> None:
    scopes = Scopes(draft)
    for name, step in draft.steps.items():
        for key, mapping in mappings_of(step).items():
            warn_of_literals(draft, mapping, ("steps", name, key))
        for reading in readings_of(name, step):
            _check(draft, scopes, reading)
    warn_of_literals(draft, draft.top.result, ("result",))
    for reading in readings_in(draft.top.result, ("result",)):
        _check(draft, scopes, reading)


def warn_of_literals(draft: Draft, mapping: Json, at: Place) -> None:
    """Of each `$ref` that will not be substituted."""
    for place, holder in references_in(mapping, at):
        if is_reference(holder) or place[2:] == ("for_each", *["default"] * (len(place) - 3)):
            continue
        cause = f"{dotted(place)} has other keys beside $ref, so it is passed on as written."
        mend = "To substitute a value, keep only $ref and a default in its mapping."
        others, path = [key for key in holder if key != "$ref"], holder["$ref"]
        if others == ["default"]:
            cause = (
                f"{quoted(path)} is not a reference, so {dotted(place)} is passed on as written."
            )
            mend = _reform(draft, str(path).split("."))
            if at[0] == "triggers":
                mend = "Write payload, payload.<field> or trigger.<field>."
        elif len(others) == 1 and nearest(others[0], ["default"]):
            mend = "Did you mean default?"
        draft.findings.warn((*place, "$ref"), "invalid-reference", cause, mend)


def _check(draft: Draft, scopes: Scopes, reading: Reading) -> None:
    reference, place = reading.reference, reading.place
    segments = reference.split(".") if isinstance(reference, str) else []
    match segments if all(segments) else []:
        case ["input", *keys]:
            in_scope = True
            _check_default(draft, reading, keys)
        case ["steps", source, "output", *_] | ["steps", source, "status" | "error"]:
            in_scope = scopes.has_step(reading, source)
        case ["item", *_] | ["index"]:
            in_scope = scopes.has_item(reading)
        case ["loop", "iteration"] | ["loop", "previous", *_]:
            in_scope = scopes.has_loop(reading)
        case ["loop", "steps", source, "output", *_]:
            in_scope = scopes.has_loop(reading, source)
        case ["trigger", field]:
            return _check_trigger_field(draft, field, reading)
        case _:
            cause = f"{quoted(reference)} is not a reference."
            return draft.findings.error(place, "invalid-reference", cause, _reform(draft, segments))
    if in_scope:
        check_fields(draft, reference, place, *draft.schema_at(reference, reading.user))
    return None


def _check_default(draft: Draft, reading: Reading, keys: list[str]) -> None:
    """Warn of a reference that counts on a `default` in the input's schema."""
    if reading.optional or reading.place[-1] != "$ref":
        return
    step = draft.steps.get(reading.user or "")
    if step and step.when:  # It may have seen to it that the field is there.
        return
    schema, _ = draft.schema_at("input")
    for key in keys:
        if not isinstance(schema, dict) or key not in schema.get("properties", {}):
            return
        is_optional, schema = key not in schema.get("required", ()), schema["properties"][key]
        if is_optional and isinstance(schema, dict) and "default" in schema:
            cause = f"A schema's default is not filled in, so this fails if the input lacks {key}."
            mend = f"Write it here too, as in {{ $ref: {reading.reference}, default: … }}."
            draft.findings.warn(reading.place, "invalid-reference", cause, mend)
            return


def _reform(draft: Draft, segments: list[str]) -> str:
    match segments if all(segments) else []:
        case ["steps", source, "undo", *_] if source in draft.steps:
            return "Nothing can read an undo. The run's record says how it ended."
        case ["steps", source, *rest] | [source, *rest] if source in draft.steps:
            if rest and (near := nearest(rest[0], ["status", "error"], 0.8)):
                return f"Did you mean steps.{source}.{near}?"
            fields = rest[1:] if rest and nearest(rest[0], ["output"]) else rest
            return f"Did you mean {'.'.join(['steps', source, 'output', *fields])}?"
        case ["payload", *rest]:
            return f"Only `into` reads the payload. Did you mean {'.'.join(['input', *rest])}?"
        case ["loop", *_]:
            return _LOOP_FORMS
        case ["index", *_]:
            return "index is a number, and has no fields. The item is item."
        case [root, *rest] if (near := nearest(root, _ROOTS)) not in (None, root):
            return f"Did you mean {'.'.join([str(near), *rest])}?"
    return _FORMS


def _check_trigger_field(draft: Draft, field: str, reading: Reading) -> None:
    place = reading.place
    if field not in TRIGGER_FIELDS:
        cause = f"No trigger provides {quoted(field)}."
        draft.findings.error(place, "unknown-trigger-field", cause, choose(field, TRIGGER_FIELDS))
        return
    if reading.optional or reading.guarded:
        return
    live = (trigger for trigger in draft.triggers.values() if trigger.enabled)
    if lacking := dict.fromkeys(each.type for each in live if field not in each.provides):
        givers = [name for name, variety in TRIGGER_TYPES.items() if field in variety.provides]
        draft.findings.error(
            place,
            "trigger-field-unavailable",
            f"A run that the {listed(lacking, 'or')} trigger starts has no trigger.{field}.",
            f"Keep only {listed(givers, 'or')} triggers enabled, or give it a default.",
        )


def check_fields(draft: Draft, reference: str, place: Place, schema: Json, keys: list[str]) -> None:
    """Warn of a field that the source's schema rules out, or that looks like a slip for its own."""
    for key in keys:
        if not isinstance(schema, dict) or "$ref" in schema or "patternProperties" in schema:
            return
        if key is EACH and "items" not in schema:  # That it is no list is said at the for_each.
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
