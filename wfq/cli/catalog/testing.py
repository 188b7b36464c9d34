"""The command that runs fixtures."""

from wfq.cli.catalog.flags import DEFINITION, Command, value

COMMANDS: tuple[Command, ...] = (
    Command(
        "test",
        "Run a workflow against its fixtures, with no fleet",
        "fixtures:test",
        {**DEFINITION, "--only": value("TEXT", "run only the fixtures whose name holds this")},
    ),
)
