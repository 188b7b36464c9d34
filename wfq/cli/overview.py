"""`wfq list`: every workflow in the home, broken ones included."""

from argparse import Namespace

from wfq.cli.output import Reply, plural, table
from wfq.cli.validate import validate_home
from wfq.definition.home import Home
from wfq.definition.validate import Verdict
from wfq.model.settings import Settings


def list_workflows(args: Namespace) -> Reply:
    home = Home(Settings.read(args.dir).home)
    verdicts = validate_home(home)
    found = list(map(_summary, verdicts))
    rows = [
        (row["name"], _state(verdict), row["runs_on"], _triggers(verdict), row["steps"])
        for verdict, row in zip(verdicts, found, strict=True)
    ]
    text = table(rows, ("WORKFLOW", "STATE", "RUNS ON", "TRIGGERS", "STEPS"))
    empty = f"{home.root} has no workflows. `wfq new NAME` writes one."
    return Reply({"workflows": found}, text if rows else empty, aside="\n".join(home.strays()))


def _summary(verdict: Verdict) -> dict[str, object]:
    draft = verdict.draft
    return {
        "name": verdict.name,
        "path": str(verdict.path),
        "valid": verdict.valid,
        "errors": [issue.message for issue in verdict.issues],
        "enabled": draft.top.enabled if draft else None,
        "description": draft.top.description if draft else None,
        "runs_on": draft.runs_on if draft else None,
        "triggers": [trigger.type for trigger in draft.triggers.values()] if draft else [],
        "steps": len(draft.steps) if draft else None,
    }


def _state(verdict: Verdict) -> str:
    if not (verdict.valid and verdict.draft):
        return plural(len(verdict.issues), "issue")
    return "valid" if verdict.draft.top.enabled else "paused"


def _triggers(verdict: Verdict) -> str:
    triggers = verdict.draft.triggers.values() if verdict.draft else ()
    return ", ".join(each.type + ("" if each.enabled else " (off)") for each in triggers)
