"""Every command and its flags. A command's code is imported only when it runs."""

from wfq.cli.catalog import actions, editing, fleet, reading, testing

COMMANDS = (
    *reading.COMMANDS,
    *editing.COMMANDS,
    *testing.COMMANDS,
    *actions.COMMANDS,
    *fleet.COMMANDS,
)
