"""Adding, changing, removing and connecting steps."""

from wfq.definition.editing.edit import Edit
from wfq.definition.editing.original import Data, Original
from wfq.definition.editing.review import revised
from wfq.definition.format.steps import STEP_KINDS
from wfq.definition.home import Home
from wfq.definition.phrases import choose, listed, quoted
from wfq.model.errors import WfqError
from wfq.model.values import Json


def add_step(home: Home, name: str, step: str, fields: Data, base_hash: str | None = None) -> Edit:
    original, data, steps = _open(home, name, base_hash)
    if step in steps:
        raise WfqError(
            f"{original.name} already has a step {step}. Choose another id, or change it with "
            f"`wfq step set {original.name} {step}`."
        )
    if "kind" not in fields and "uses" not in fields:
        raise WfqError(f"Give {step} a kind: {listed(STEP_KINDS, 'or')}.")
    steps[step] = {key: value for key, value in fields.items() if value is not None}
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


def remove_step(home: Home, name: str, step: str, base_hash: str | None = None) -> Edit:
    original, data, steps = _open(home, name, base_hash)
    _require(original, steps, step)
    del steps[step]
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
    _require(original, steps, first)
    follower = _step(original, steps, then)
    if first not in _needs(follower):
        follower["needs"] = [*_needs(follower), first]
    return revised(home, original, data)


def disconnect(home: Home, name: str, first: str, then: str, base_hash: str | None = None) -> Edit:
    original, data, steps = _open(home, name, base_hash)
    follower = _step(original, steps, then)
    needs = _needs(follower)
    if first not in needs:
        _require(original, steps, first)
        raise WfqError(
            f"{then} does not need {first}: it needs {listed(map(str, needs))}. "
            "Name the earlier step first."
        )
    follower["needs"] = [need for need in needs if need != first]
    if not follower["needs"]:
        del follower["needs"]
    return revised(home, original, data)


def _open(home: Home, name: str, base_hash: str | None) -> tuple[Original, Data, Data]:
    original = Original.find(home, name, base_hash)
    data = original.data(oldest_version=1)
    if data.get("steps") is None:
        data["steps"] = {}
    if not isinstance(data["steps"], dict):
        raise WfqError(f"The steps of {original.name} are not a mapping by id. Mend that by hand.")
    return original, data, data["steps"]


def _require(original: Original, steps: Data, step: str) -> None:
    if step not in steps:
        raise WfqError(f"{original.name} has no step {quoted(step)}. {choose(step, steps)}")


def _step(original: Original, steps: Data, step: str) -> Data:
    _require(original, steps, step)
    fields = steps[step]
    if not isinstance(fields, dict):
        raise WfqError(f"The step {step} is not a mapping. Remove it and add it again.")
    return fields


def _needs(fields: Json) -> list[Json]:
    needs = fields.get("needs") if isinstance(fields, dict) else None
    return needs if isinstance(needs, list) else [] if needs is None else [needs]
