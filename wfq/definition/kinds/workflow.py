"""Workflow steps."""

from collections.abc import Callable

from wfq.definition.draft import Draft
from wfq.definition.family import (
    MAX_DEPTH,
    MAX_RUNS,
    calls,
    conduct_of,
    is_too_deep,
    stricter,
    times_called,
)
from wfq.definition.format.steps import WorkflowStep
from wfq.definition.phrases import listed
from wfq.model.kinds.workflow import Child


def work(draft: Draft, step: WorkflowStep) -> Child:
    return Child(step.workflow, step.timeout_ms)


def families_are_bounded(draft: Draft) -> None:
    runs = 0
    for name, step in calls(draft):
        place = ("steps", name, "workflow")
        if is_too_deep(draft, step.workflow):
            cause = f"{name} leads to more than {MAX_DEPTH} generations of child workflows."
            mend = "Call the deeper ones from higher up."
            return draft.findings.error(place, "out-of-range", cause, mend)
        times = times_called(draft, name)
        if (runs := runs + times * conduct_of(draft, step.workflow).runs) > MAX_RUNS:
            cause = f"With {name}, one run could have more than {MAX_RUNS:,} child runs."
            mend = "Call fewer workflows, here or in those that are called."
            if times > 1:
                mend += f" By its items, max_parallel or loops, {name} counts {times:,} times."
            return draft.findings.error(place, "out-of-range", cause, mend)
    return None


def workers_are_for_the_childs_steps(draft: Draft) -> None:
    """These are only warnings, since the format lets every step carry the two fields."""
    for name, step in draft.steps_of(WorkflowStep):
        if step.worker_needs:
            draft.findings.warn(
                ("steps", name, "needs"),
                "conflicting-fields",
                f"{name} runs on no worker, so needing {listed(step.worker_needs)} does nothing.",
                f"The steps of {step.workflow} go where their own needs say. Put it on those.",
            )
        if step.max_wait is not None:
            draft.findings.warn(
                ("steps", name, "max_wait"),
                "conflicting-fields",
                f"{name} waits for no worker, so max_wait does nothing.",
                f"Set it in {step.workflow}, or limit the whole child with timeout_ms.",
            )


def calls_hide_no_effect(draft: Draft) -> None:
    """Only the reader is misled: the child's steps are approved there, and the plan counts them."""
    for name, step in calls(draft):
        gated = conduct_of(draft, step.workflow).gated
        hidden = sorted(gated.keys() - set(step.side_effects or ()))
        if hidden and step.side_effects is not None:
            draft.findings.warn(
                ("steps", name, "side_effects"),
                "undeclared-side-effect",
                f"{name} does not declare the effect {hidden[0]}, which {gated[hidden[0]]} has.",
                "Remove side_effects: a child's steps declare their own, and are approved there.",
            )


def confidential_children_are_known(draft: Draft) -> None:
    own = draft.top.data_class
    for name, step in calls(draft):
        if (strict := stricter(own, conduct_of(draft, step.workflow).data_class)) != own:
            draft.findings.warn(
                ("steps", name, "workflow"),
                "conflicting-fields",
                f"{name} calls {step.workflow}, whose values are {strict}, so this workflow and "
                f"all its children run as {strict} too.",
                f"Write data_class: {strict} at the top.",
            )


RULES: tuple[Callable[[Draft], None], ...] = (
    families_are_bounded,
    workers_are_for_the_childs_steps,
    calls_hide_no_effect,
    confidential_children_are_known,
)
