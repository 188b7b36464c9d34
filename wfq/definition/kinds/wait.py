"""Wait steps."""

from wfq.definition.format.steps import WaitStep
from wfq.model.kinds.wait import Wait
from wfq.model.values import Json


def work(step: WaitStep) -> Wait:
    return Wait(step.duration, step.event)


def input_of(step: WaitStep) -> Json:
    return {"key": step.key} if step.event else {} if step.duration else {"until": step.until}
