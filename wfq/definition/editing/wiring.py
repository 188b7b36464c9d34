"""Putting a value into a step's input or the workflow's result, and taking one out."""

from collections.abc import Sequence

from wfq.definition.editing.edit import Edit
from wfq.definition.editing.original import Data, Original, with_field
from wfq.definition.editing.review import revised
from wfq.definition.editing.steps import add_need, written_step
from wfq.definition.home import Home
from wfq.definition.phrases import listed
from wfq.definition.validate import validate
from wfq.model.errors import WfqError
from wfq.model.references import reference_in
from wfq.model.values import Json


def feed(
    home: Home, name: str, step: str | None, ref: str, field: str, base_hash: str | None = None
) -> Edit:
    """With no step it goes into the result, and with no field it is the whole.

    A step that is fed by another needs it from then on.
    """
    original, data, holder, key = _open(home, name, step, base_hash)
    if step and ref.startswith("steps."):
        add_need(holder, ref.split(".")[1])
    usual = {"$ref": "item" if "for_each" in holder else "input"} if step else {}
    before, taker, remarks = holder.get(key, usual), step or "The result", []
    whole = reference_in(before)
    if not field:
        holder[key] = {"$ref": ref}
        if isinstance(before, dict) and before and not whole:
            remarks.append(f"That takes the place of {listed(before)}.")
    elif isinstance(whole, str):
        # Or a schema that requires two fields would refuse each of them, for lack of the other.
        kept = {each: {"$ref": f"{whole}.{each}"} for each in _required(home, original, step)}
        holder[key] = kept | {field: {"$ref": ref}}
        remarks.append(f"{taker} had all of {whole}, and now has only {listed(holder[key])}.")
    elif isinstance(before, dict | None):
        holder[key] = (before or {}) | {field: {"$ref": ref}}
    else:
        raise WfqError(
            f"{taker} is given a value that has no fields, and {field} would take its place. "
            f"Connect the whole, or write its `{key}` as a mapping first."
        )
    return revised(home, original, data, *remarks)


def unfeed(
    home: Home, name: str, step: str | None, at: Sequence[str | int], base_hash: str | None = None
) -> Edit:
    """`at` leads to the value, from the step's `with` or from the result."""
    original, data, holder, key = _open(home, name, step, base_hash)
    *way, last = key, *at
    part: Json = holder
    try:
        for turn in way:
            part = part[turn]
        del part[last]
    except (LookupError, TypeError):
        raise WfqError("That connection is not there any more. Load the page again.") from None
    if holder.get(key):
        return revised(home, original, data)
    holder.pop(key, None)
    usual = "each item" if "for_each" in holder else "the run's whole input"
    remark = f"{step} now gets {usual}." if step else "The result is now the last steps' outputs."
    return revised(home, original, data, remark)


def set_schemas(home: Home, name: str, schemas: Data, base_hash: str | None = None) -> Edit:
    """The workflow's own `input` and `output`, as far as they are given. Null clears one."""
    original, data, *_ = _open(home, name, None, base_hash)
    for key in schemas.keys() & {"input", "output"}:
        data = with_field(data, key, schemas[key])
        if data[key] is None:
            del data[key]
    return revised(home, original, data)


def _open(
    home: Home, name: str, step: str | None, base_hash: str | None
) -> tuple[Original, Data, Data, str]:
    """The last two say where the mapping is written."""
    if step:
        return *written_step(home, name, step, base_hash), "with"
    original = Original.find(home, name, base_hash)
    data = original.data()
    return original, data, data, "result"


def _required(home: Home, original: Original, step: str | None) -> list[str]:
    draft = validate(home, original.path, home.config()).draft
    if draft is None or step not in draft.contracts:
        return []
    schema = draft.contracts[step].input if step else draft.contracts[None].output
    return list(schema.get("required", ())) if isinstance(schema, dict) else []
