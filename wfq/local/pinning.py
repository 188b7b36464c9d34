"""A workflow's plan and those of all that it calls, pinned as a bundle's are, but with no files."""

from collections.abc import Callable

from wfq.definition import family, kinship
from wfq.definition.draft import Draft
from wfq.definition.format.steps import WorkflowStep
from wfq.definition.kinship import Terms
from wfq.definition.planning import compile_plan
from wfq.definition.validate import Verdict
from wfq.model.bundle import Manifest
from wfq.model.errors import Refused
from wfq.model.kinds.human import Human
from wfq.model.plan import Work

ROOT = "root"  # Each is known by a name like this, in place of a hash.


def pinned(verdict: Verdict, check: Callable[[Verdict], Draft]) -> dict[str, Manifest]:
    """`check` raises Refused for a workflow that will not do."""
    found: dict[str, Manifest] = {}

    def pin(label: str, verdict: Verdict, terms: Terms | None) -> None:
        draft = check(verdict)
        plan = kinship.under(terms, draft, compile_plan(draft, draft.config))
        terms, labels = Terms.of(plan), {}
        for _, step in draft.steps_of(WorkflowStep):
            name = step.workflow
            labels[name] = f"{name} {terms.data_class} {terms.alert}"
            if labels[name] not in found:
                try:  # A cycle ends here too, since each of its members is invalid.
                    pin(labels[name], family.verdict_of(draft, name), terms)
                except Refused as refusal:
                    raise Refused(refusal.reason, f"{plan.name} calls {name}:\n{refusal}") from None
        plan = kinship.with_children(plan, {name: found[labels[name]].plan for name in labels})
        found[label] = Manifest(plan, {}, labels)

    pin(ROOT, verdict, None)
    return found


def step_that(manifests: dict[str, Manifest], does: Callable[[Work], object]) -> str | None:
    """One of them, as the subject of a sentence."""
    for manifest in reversed(manifests.values()):
        for step in manifest.plan.steps.values():
            if does(step.work):
                return f"Step {step.id} of {manifest.plan.name}"
    return None


def human_step(manifests: dict[str, Manifest]) -> str | None:
    return step_that(manifests, lambda work: isinstance(work, Human))
