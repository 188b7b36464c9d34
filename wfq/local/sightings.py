"""What a fixture's run did, under the names that its expectations use."""

from collections.abc import Mapping

from wfq.model.instances import UNDO, Instance
from wfq.model.step_reports import BLANK_STEP, Report, id_in, instance_at, key_of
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
    instance = instance_at(key, step)
    given = inputs.get(instance)
    if step.get("items") is not None:
        whole = Instance.parse(instance)
        given = [inputs.get(str(whole._replace(item=index))) for index in range(step["items"])]
    return _UNSET | step | {"input": given}


def undone_in(steps: Report) -> list[str]:
    """The ids of the steps of which something was undone, and nothing failed to be."""
    fates = {(id_in(name), step["undo"]) for name, step in steps.items() if "undo" in step}
    return sorted({step for step, _ in fates if (step, "failed") not in fates})
