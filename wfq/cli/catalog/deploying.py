"""The commands that change what is deployed."""

from wfq.cli import arguments as parse
from wfq.cli.catalog.flags import LISTING, SIGN, URL_FLAG, Command, Flags, switch, value

_GATE: Flags = {
    "--confirm": value("NAME|all", "the same word as in WORKFLOWS_DEPLOY_APPROVED"),
    "--dry-run": switch("check, and say what would change"),
    **URL_FLAG,
}

COMMANDS: tuple[Command, ...] = (
    Command(
        "deploy",
        "Check workflows, and publish them to the fleet",
        "deploy:deploy",
        {
            "workflow": value("NAME", "the workflow to publish", nargs="?"),
            "--all": switch("every workflow and wfq.toml, or else none"),
            **_GATE,
            "--prune": switch("with --all, remove deployments that have no file"),
            "--allow-dirty": value("REASON", "ship uncommitted files", type=parse.reason),
            "--waive-blockers": value(
                "REASON", "go on though fixtures fail or workers lack something", type=parse.reason
            ),
            "--force": switch("undo edits to schedules that the file lacks"),
            **SIGN,
        },
    ),
    Command(
        "deployments",
        "List what was deployed, when and by whom",
        "deployments:deployments",
        {
            "workflow": value("NAME", "only this workflow, or wfq.toml", nargs="?"),
            **LISTING,
            **URL_FLAG,
        },
    ),
    Command(
        "rollback",
        "Return a workflow to its previous version, or undo the last deploy",
        "rollback:rollback",
        {
            "workflow": value("NAME", "a deployed workflow, or wfq.toml", nargs="?"),
            "--all": switch("undo the last deploy as a whole"),
            "--to": value("BUNDLE", "this version, by the start of its hash"),
            **_GATE,
        },
    ),
    Command(
        "undeploy",
        "Take a workflow off the fleet, and leave its file",
        "rollback:undeploy",
        {"workflow": value("NAME", "a deployed workflow"), **_GATE},
    ),
    Command(
        "keys",
        "Make a key that signs deployments, or show its public half",
        "keys:keys",
        {
            "verb": value("new|show", "what to do", choices=("new", "show")),
            "file": value("FILE", "the key's file (~/.config/wfq/keys/signing.key)", nargs="?"),
        },
    ),
)
