"""What keeps a valid definition from running."""

from collections.abc import Iterator

from wfq.definition.draft import Draft
from wfq.definition.format.steps import ActionStep
from wfq.definition.issues import Issue


def unrunnable_parts(draft: Draft) -> Iterator[Issue]:
    for name, step in draft.steps_of(ActionStep):
        place, package = ("steps", name, "uses"), draft.actions.get(step.uses)
        if package is None or package.errors or package.implementation:
            continue
        if draft.findings.readable(place):
            cause = f"{name} uses {step.uses}, which has no implementation."
            mend = f"Create {package.folder}/action.py with def execute(input, ctx)."
            yield draft.findings.issue(place, "not-runnable", cause, mend)
