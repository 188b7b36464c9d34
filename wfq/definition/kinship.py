"""What a plan takes from the family that it runs in."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from wfq.definition import family
from wfq.definition.draft import Draft
from wfq.definition.upstreams import results_read
from wfq.model.beginnings import first_needs
from wfq.model.config import GATED_EFFECTS
from wfq.model.kinds.workflow import Child
from wfq.model.plan import DataClass, Plan, Step
from wfq.model.severities import Severity, higher


@dataclass(frozen=True)
class Terms:
    """What a caller lays down. They go into the child's plan, and so are signed with it."""

    data_class: DataClass = "public"
    alert: Severity = "normal"

    @staticmethod
    def of(plan: Plan) -> "Terms":
        return Terms(family.stricter("public", plan.data_class), plan.alert)


def under(terms: Terms | None, draft: Draft, plan: Plan) -> Plan:
    """With no terms it has no caller, and its triggers may bring it other workflows' results."""
    terms = terms or Terms(family.stricter("public", *(each for *_, each in results_read(draft))))
    data_class = family.stricter(family.data_class_of(draft), terms.data_class)
    return replace(plan, data_class=data_class, alert=higher(plan.alert, terms.alert))


def with_children(plan: Plan, children: Mapping[str, Plan]) -> Plan:
    """Each workflow step answers for its child's steps, whatever it declares. By workflow."""
    steps = {
        name: _calling(step, step.work, children[step.work.workflow])
        for name, step in plan.steps.items()
        if isinstance(step.work, Child)
    }
    return replace(plan, steps=plan.steps | steps)


def _calling(step: Step, work: Child, child: Plan) -> Step:
    effects = {effect for each in (step, *child.steps.values()) for effect in each.gated_effects}
    return replace(
        step,
        work=replace(work, first_steps=first_needs(child)),
        worker_needs=(),
        max_wait_ms=None,
        safe=all(each.safe for each in child.steps.values()),
        gated_effects=tuple(effect for effect in GATED_EFFECTS if effect in effects),
    )
