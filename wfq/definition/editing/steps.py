"""Adding, changing, removing and connecting steps."""

import json

from wfq.definition.editing.edit import Edit
from wfq.definition.editing.original import Data, Original
from wfq.definition.editing.review import revised
from wfq.definition.format.steps import STEP_KINDS
from wfq.definition.format.undo import UNDO_KINDS
from wfq.definition.home import Home
from wfq.definition.phrases import choose, listed, quoted
from wfq.model.errors import WfqError
from wfq.model.instances import UNDO
from wfq.model.values import Json


def add_step(home: Home, name: str, step: str, fields: Data, base_hash: str | None = None) -> Edit:
    """`<id>.undo` adds that step's undo, and the other operations take such an id too."""
    original, data, steps = _open(home, name, base_hash)
    holder, key = _place(original, steps, step)
    if key in holder:
        raise WfqError(
            f"{original.name} already has a step {step}. Choose another id, or change it with "
            f"`wfq step set {original.name} {step}`."
        )
    if "kind" not in fields and "uses" not in fields:
        kinds = STEP_KINDS if holder is steps else UNDO_KINDS
        raise WfqError(f"Give {step} a kind: {listed(kinds, 'or')}.")
    holder[key] = {field: value for field, value in fields.items() if value is not None}
    return revised(home, original, data)


def set_step(home: Home, name: str, step: str, fields: Data, base_hash: str | None = None) -> Edit:
    """Each field is replaced whole, and null clears one."""
    original, data, steps = _open(home, name, base_hash)
    written = _step(original, steps, step)
    for key, value in fields.items():
        if value is not None:
            written[key] = value
        elif key in written:
            del written[key]
        elif not any(key in kind.written_keys() for kind in STEP_KINDS.values()):
            raise WfqError(f"{step} has no field {quoted(key)} to clear. {choose(key, written)}")
    return revised(home, original, data)


def remove_step(
    home: Home, name: str, step: str, base_hash: str | None = None, *, bridge: bool = False
) -> Edit:
    """With `bridge`, the steps that need it then need the steps that it needed."""
    original, data, steps = _open(home, name, base_hash)
    holder, key = _require(original, steps, step)
    earlier = [need for need in _needs(holder.pop(key)) if "." not in str(need)]
    for follower in steps.values() if bridge else ():
        if step in (needs := _needs(follower)):
            follower["needs"] = [*needs, *(need for need in earlier if need not in needs)]
            _drop_need(follower, step)
    if not steps:
        raise WfqError(f"{step} is the only step of {original.name}. Add another one first.")
    if waiting := [other for other, fields in steps.items() if step in _needs(fields)]:
        raise WfqError(
            f"{step} was not removed: it is needed by {listed(waiting)}. Start with "
            f"`wfq step disconnect {original.name} {step} {waiting[0]}`."
        )
    return revised(home, original, data)


def connect(home: Home, name: str, first: str, then: str, base_hash: str | None = None) -> Edit:
    original, data, steps = _open(home, name, base_hash)
    _require_no_undo(original, steps, first, then)
    leader, follower = _step(original, steps, first), _step(original, steps, then)
    add_need(follower, first)
    if "for_each" not in leader or "for_each" in follower:
        return revised(home, original, data)
    fields = json.dumps({"for_each": {"$ref": f"steps.{first}.output"}})
    remark = (
        f"{first} has for_each, so {then} runs once, after all its items. To run it for each "
        f"result: `wfq step set {original.name} {then} --fields '{fields}'`."
    )
    return revised(home, original, data, remark)


def disconnect(home: Home, name: str, first: str, then: str, base_hash: str | None = None) -> Edit:
    original, data, steps = _open(home, name, base_hash)
    _require_no_undo(original, steps, first, then)
    follower = _step(original, steps, then)
    needs = _needs(follower)
    if first not in needs:
        _require(original, steps, first)
        raise WfqError(
            f"{then} does not need {first}: it needs {listed(map(str, needs))}. "
            "Name the earlier step first."
        )
    return revised(home, original, data, *_drop_need(follower, first))


def _drop_need(follower: Data, first: str) -> list[str]:
    """Gives any remark."""
    follower["needs"] = [need for need in _needs(follower) if need != first]
    if not follower["needs"]:
        del follower["needs"]
    if "join" in follower and all("." in str(need) for need in _needs(follower)):
        del follower["join"]
        return ["It needs no step now, so its `join` has gone too."]
    return []


def written_step(home: Home, name: str, step: str, base: str | None) -> tuple[Original, Data, Data]:
    """The file, its data, and the step's fields within that."""
    original, data, steps = _open(home, name, base)
    return original, data, _step(original, steps, step)


def add_need(follower: Data, first: str) -> None:
    if first not in _needs(follower):
        follower["needs"] = [*_needs(follower), first]


def _open(home: Home, name: str, base_hash: str | None) -> tuple[Original, Data, Data]:
    original = Original.find(home, name, base_hash)
    data = original.data(oldest_version=1)
    if data.get("steps") is None:
        data["steps"] = {}
    if not isinstance(data["steps"], dict):
        raise WfqError(f"The steps of {original.name} are not a mapping by id. Mend that by hand.")
    return original, data, data["steps"]


def _place(original: Original, steps: Data, step: str) -> tuple[Data, str]:
    """The mapping in which the step or the undo is written, and its key there."""
    if step in steps or not step.endswith(UNDO) or "." in step.removesuffix(UNDO):
        return steps, step
    return _step(original, steps, step.removesuffix(UNDO)), "undo"


def _require(original: Original, steps: Data, step: str) -> tuple[Data, str]:
    holder, key = _place(original, steps, step)
    if key not in holder:
        add = f"Add it with `wfq step add {original.name} {step}`."
        mend = choose(step, steps) if holder is steps else add
        raise WfqError(f"{original.name} has no step {quoted(step)}. {mend}")
    return holder, key


def _require_no_undo(original: Original, steps: Data, *names: str) -> None:
    for name in names:
        if _place(original, steps, name)[0] is not steps:
            raise WfqError(
                f"{name} runs only when a run is reversed, so it neither needs a step nor is "
                f"needed by one. Name {name.removesuffix(UNDO)} instead."
            )


def _step(original: Original, steps: Data, step: str) -> Data:
    holder, key = _require(original, steps, step)
    fields = holder[key]
    if not isinstance(fields, dict):
        raise WfqError(f"The step {step} is not a mapping. Remove it and add it again.")
    return fields


def _needs(fields: Json) -> list[Json]:
    needs = fields.get("needs") if isinstance(fields, dict) else None
    return needs if isinstance(needs, list) else [] if needs is None else [needs]
