"""The commands about actions and older formats."""

from wfq.cli.catalog.flags import Command

COMMANDS: tuple[Command, ...] = ()
