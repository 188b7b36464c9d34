"""The commands that read definitions."""

from wfq.cli.catalog.flags import Command

COMMANDS: tuple[Command, ...] = ()
