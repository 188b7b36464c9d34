"""The commands that list and edit the fleet's schedules."""

from wfq.cli import arguments as parse
from wfq.cli.catalog.flags import SIGN, TIMES, URL_FLAG, Command, switch, value

_VERBS = ("add", "set", "pause", "resume", "delete")

COMMANDS: tuple[Command, ...] = (
    Command(
        "schedules",
        "List every schedule by its next run, or change one on the fleet",
        "schedules:schedules",
        {
            "verb": value("|".join(_VERBS), "what to do, if not list", choices=_VERBS, nargs="?"),
            "which": value("NAME|ID", "a workflow to add to, or a schedule's id", nargs="?"),
            "--workflow": value("NAME", "list only this workflow's"),
            "--type": value(
                "TYPE", "schedule, interval or once", choices=("schedule", "interval", "once")
            ),
            "--state": value("synced|pending", "list only these", choices=("synced", "pending")),
            "--enabled": value("true|false", "list only these", choices=("true", "false")),
            "--limit": value("N", "at most this many rows (50)", type=parse.count(1, 10**9)),
            "--cursor": value("CURSOR", "go on from where a page ended"),
            **TIMES,
            "--fields": value("JSON", "other fields of the trigger, where null clears one"),
            **SIGN,
        },
    ),
    Command(
        "pull",
        "Bring the fleet's edits to schedules into the files",
        "pull:pull",
        {
            "workflows": value("NAME", "only these workflows", nargs="*"),
            "--dry-run": switch("say what would change"),
            **URL_FLAG,
        },
    ),
)
