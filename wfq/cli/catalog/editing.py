"""The commands that write definitions."""

from wfq.cli.catalog.flags import Command

COMMANDS: tuple[Command, ...] = ()
