"""Whether a workflow is valid, and whether this process can run all of it."""

from wfq.definition.draft import Draft
from wfq.definition.validate import Verdict
from wfq.model.errors import Refused


def valid_draft(verdict: Verdict) -> Draft:
    """Raises Refused."""
    if verdict.draft is None or not verdict.valid:
        raise Refused("invalid", "\n".join(map(str, verdict.issues)))
    return verdict.draft


def runnable_draft(verdict: Verdict, *, cloud: bool = False, served: tuple[str, ...] = ()) -> Draft:
    """The draft, if this process can run all of it. Raises Refused.

    `served` has the endings of the fields whose lanes a host's clients stand in for.
    """
    draft = valid_draft(verdict)
    obstacles = list(verdict.unrunnable)
    if draft.top.runs_on == "cloud" and not cloud:
        cause = f"{verdict.name} has runs_on: cloud, and so does not run in-process."
        mend = "Start a fleet with `wfq up`, or try it with `wfq test`."
        obstacles.append(draft.findings.issue(("runs_on",), "not-runnable", cause, mend))
    for issue in verdict.warnings:
        if issue.code == "lane-unconfigured" and not issue.path.endswith(
            ("evaluate.lane", *served)
        ):
            obstacles.append(issue)
    if obstacles:
        raise Refused("not-runnable", "\n".join(map(str, obstacles)))
    if absent := [issue for issue in verdict.warnings if issue.code == "secret-absent"]:
        raise Refused("invalid", "\n".join(map(str, absent)))
    return draft
