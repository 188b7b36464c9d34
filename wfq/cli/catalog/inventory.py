"""The command for the inventory."""

from pathlib import Path

from wfq.cli import arguments as parse
from wfq.cli.catalog.flags import Command, switch, value

_VERBS = (
    "summary",
    "snapshot",
    "attention",
    "list",
    "show",
    "json",
    "acknowledge",
    "adopt",
    "forget",
)

COMMANDS: tuple[Command, ...] = (
    Command(
        "inventory",
        "List all scheduled work, in wfq and outside it, and what needs attention",
        "inventory:inventory",
        {
            "verb": value("VERB", ", ".join(_VERBS), nargs="?", choices=_VERBS, default="summary"),
            "id": value("ID", "a workflow's name, a job's id, or for forget a host", nargs="?"),
            "--name": value("NAME", "for adopt, the new workflow's name (the job's)"),
            "--runtime": value(
                "RUNTIME",
                "only workflow, crontab, systemd or launchd",
                choices=("workflow", "crontab", "systemd", "launchd"),
            ),
            "--namespace": value("NAME", "only the workflows under this folder"),
            "--all": switch("for attention, every finding, and the acknowledged too"),
            "--fail-on": value(
                "KIND,…",
                "for attention, more findings that make it exit with 1, such as late,drift",
            ),
            "--limit": value(
                "N", "for snapshot, at most this many days (30)", type=parse.count(1, 10**9)
            ),
            "--jobs-from": value(
                "PATH",
                "read jobs from this file or folder, and not from this machine; may be repeated",
                action="append",
                type=Path,
            ),
            "--no-scan": switch("leave out this machine's jobs"),
        },
    ),
)
