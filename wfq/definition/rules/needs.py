"""What steps wait for: other steps, and workers."""

from wfq.definition.draft import Draft
from wfq.definition.phrases import nearest, quoted
from wfq.model.needs import FORMS, is_worker_need


def needs_exist(draft: Draft) -> None:
    findings = draft.findings
    for name, step in draft.steps.items():
        for index, need in enumerate(step.needs):
            place = ("steps", name, "needs", index)
            if need in draft.graph_steps or is_worker_need(need):
                continue
            if need in draft.steps:
                cause = f"{name} needs {need}, and an undo runs only once the run has failed."
                mend = "For a fallback, give that step on_error: tolerate and test its status."
                findings.error(place, "unknown-step", cause, mend)
            elif "." in need:
                near = nearest(need, ("mac.files", "mac.lan", "mac.browser"), 0.8)
                mend = f"Did you mean {near}?" if near else f"Use {FORMS}."
                cause = f"{name} needs {quoted(need)}, which no worker can offer."
                findings.error(place, "unknown-need", cause, mend)
            else:
                others = (other for other in draft.graph_steps if other != name)
                mend = findings.suggest(need, others, f"Name a step, or one of {FORMS}.")
                cause = f"{name} needs {quoted(need)}, and there is no such step."
                findings.error(place, "unknown-step", cause, mend)


def needs_form_no_cycle(draft: Draft) -> None:
    for cycle in draft.graph.cycles:
        name, need = cycle[:2]
        draft.findings.error(
            ("steps", name, "needs", draft.steps[name].needs.index(need)),
            "dependency-cycle",
            f"{name} can never start, because it waits for itself: {' needs '.join(cycle)}.",
            "Remove one of these needs.",
        )
