"""The command for what workflows remember."""

from wfq.cli.catalog.flags import Command, switch, value

COMMANDS: tuple[Command, ...] = (
    Command(
        "memory",
        "Show, set or forget what a workflow remembers",
        "memory:memory",
        {
            "verb": value("get|set|forget", "what to do", choices=("get", "set", "forget")),
            "workflow": value("NAME", "the workflow"),
            "key": value("KEY", "a key, or with --scope a record's id", nargs="?"),
            "--scope": value("SCOPE", "a scope of sync; `set` sets its watermark"),
            "--value": value("JSON", "what to set: JSON, @file, or - for standard input"),
            "--all": switch("forget the whole scope, or with none, everything"),
        },
    ),
)
