"""The command that runs fixtures."""

from wfq.cli.catalog.flags import Command

COMMANDS: tuple[Command, ...] = ()
