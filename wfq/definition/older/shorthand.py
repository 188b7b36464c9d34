"""A manifest's contract written as its fields alone: `{"text": {"type": …, "required": true}}`."""

from wfq.definition.older.moves import MovedFindings
from wfq.model.values import Json

_TAKE_AN_OBJECT = frozenset(
    {"properties", "patternProperties", "additionalProperties", "propertyNames", "dependencies"}
    | {"items", "additionalItems", "contains", "definitions", "const", "default"}
    | {"not", "if", "then", "else"}
)


def standard_schema(written: Json, side: str, findings: MovedFindings) -> Json:
    if not _is_shorthand(written):
        return written
    properties, required = {}, []
    for name, field in written.items():
        findings.moves[side, "properties", name] = (side, name)
        properties[name] = dict(field)
        if isinstance(field.get("required"), list):  # an object's own, as in any schema
            continue
        flag = properties[name].pop("required", False)
        if not isinstance(flag, bool):
            cause, mend = f"{side}.{name}.required must be true or false.", "Use no quotes."
            findings.error((side, name, "required"), "invalid-schema", cause, mend)
        elif flag:
            required.append(name)
    return {"type": "object", "required": required, "properties": properties}


def _is_shorthand(written: Json) -> bool:
    """A field may be called `type` or `items`. What can be read as a schema is one."""
    if not isinstance(written, dict) or not all(isinstance(v, dict) for v in written.values()):
        return False
    return any(
        name not in _TAKE_AN_OBJECT or isinstance(field.get("required"), bool)
        for name, field in written.items()
    )
