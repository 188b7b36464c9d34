"""What a run needs before it is worth starting."""

from wfq.model.kinds.human import Human
from wfq.model.kinds.wait import Wait
from wfq.model.kinds.workflow import Child
from wfq.model.plan import Plan


def first_needs(plan: Plan) -> tuple[tuple[str, int | None], ...]:
    """The queue and max_wait of each step that a run is sure to begin with on a worker."""
    found: list[tuple[str, int | None]] = []
    for step in plan.first_steps:
        if step.when is None and isinstance(step.work, Child):
            found += step.work.first_steps
        elif step.when is None and not isinstance(step.work, Human | Wait):
            found.append((step.queue, step.max_wait_ms))
    return tuple(dict.fromkeys(found))
