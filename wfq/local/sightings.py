"""What a fixture's run did, under the names that its expectations use."""

from collections.abc import Mapping

from wfq.model.instances import UNDO, Instance
from wfq.model.step_reports import BLANK_STEP, Report, id_in, instance_at, key_of
from wfq.model.typed_names import covers
from wfq.model.values import Json

_UNSET: Report = {"iteration": None, "items": None}


def step_seen(steps: Report, inputs: Mapping[str, Json], name: str) -> Report | None:
    """None for an item or an iteration that the run never had. A fan-out's input is a list."""
    key = key_of(steps, name)
    if (step := steps.get(key)) is None and not name.endswith(UNDO):
        return None
    if step is None:  # It was not called for, or it is a fan-out's.
        if (own := step_seen(steps, inputs, name.removesuffix(UNDO))) is None:
            return None
        step = BLANK_STEP | {"status": own.get("undo", "skipped"), "items": own["items"]}
        if own["items"] is not None and "undo" in own:
            whole = key.removesuffix(UNDO)
            undos = [steps.get(f"{whole}.{n}{UNDO}", BLANK_STEP) for n in range(own["items"])]
            step["output"] = [each["output"] for each in undos]
            step["attempts"] = sum(each["attempts"] for each in undos)
    instance = instance_at(key, step)
    given = inputs.get(instance)
    if step.get("items") is not None:
        parts = Instance.parse(instance)
        given = [inputs.get(str(parts._replace(item=index))) for index in range(step["items"])]
    return _UNSET | step | {"input": given}


def never_had(steps: Report, name: str) -> bool:
    """Whether a step ran, but with no such item or iteration."""
    had = (instance_at(key, step) for key, step in steps.items())
    ran = steps[id_in(name)]["attempts"] or steps[id_in(name)].get("items") == 0
    return bool(ran) and not any(covers(name.removesuffix(UNDO), each) for each in had)


def undone_in(steps: Report) -> list[str]:
    """The ids of the steps of which something was undone, and nothing failed to be."""
    fates = {(id_in(name), step["undo"]) for name, step in steps.items() if "undo" in step}
    return sorted({step for step, _ in fates if (step, "failed") not in fates})
