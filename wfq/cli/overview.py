"""`wfq list`: every workflow in the home, broken ones included."""

from argparse import Namespace

from wfq.cli.connection import find_store
from wfq.cli.output import Reply, table
from wfq.definition.home import Home
from wfq.definition.phrases import plural
from wfq.definition.validate import Verdict, validate_home
from wfq.ledger import deployments
from wfq.local import home_state
from wfq.model.settings import Settings


def list_workflows(args: Namespace) -> Reply:
    settings = Settings.read(args.dir)
    home = Home(settings.home)
    verdicts = validate_home(home, home.config())
    all_paused, paused = _pauses(settings)
    found = [_summary(verdict, all_paused or verdict.name in paused) for verdict in verdicts]
    rows = [
        (
            row["name"],
            _state(verdict, bool(row["paused"])),
            row["runs_on"],
            _triggers(verdict),
            row["steps"],
        )
        for verdict, row in zip(verdicts, found, strict=True)
    ]
    text = table(rows, ("WORKFLOW", "STATE", "RUNS ON", "TRIGGERS", "STEPS"))
    empty = f"{home.root} has no workflows. `wfq new NAME` writes one."
    return Reply({"workflows": found}, text if rows else empty, aside="\n".join(home.strays()))


def _pauses(settings: Settings) -> tuple[bool, list[str]]:
    if (store := find_store(settings)) is None:
        return home_state.is_all_paused(settings), []
    return deployments.pauses(store)


def _summary(verdict: Verdict, paused: bool) -> dict[str, object]:
    draft = verdict.draft
    return {
        "name": verdict.name,
        "path": str(verdict.path),
        "valid": verdict.valid,
        "errors": [issue.message for issue in verdict.issues],
        "enabled": draft.top.enabled if draft else None,
        "paused": paused or bool(draft and not draft.top.enabled),
        "description": draft.top.description if draft else None,
        "runs_on": draft.runs_on if draft else None,
        "triggers": [trigger.type for trigger in draft.triggers.values()] if draft else [],
        "steps": len(draft.graph_steps) if draft else None,
    }


def _state(verdict: Verdict, paused: bool) -> str:
    state = "valid" if verdict.valid else plural(len(verdict.issues), "issue")
    undeployable = verdict.valid and bool(verdict.unrunnable)
    return ", ".join([state, *["not deployable"] * undeployable, *["paused"] * paused])


def _triggers(verdict: Verdict) -> str:
    triggers = verdict.draft.triggers.values() if verdict.draft else ()
    return ", ".join(each.type + ("" if each.enabled else " (off)") for each in triggers)
