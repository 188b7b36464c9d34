"""Every command and its flags. A command's code is imported only when it runs."""

from wfq.cli.catalog import (
    actions,
    approving,
    artifacts,
    deploying,
    editing,
    holds,
    memory,
    monitoring,
    queues,
    reading,
    running,
    schedules,
    services,
    testing,
    times,
    web,
)

COMMANDS = (
    *reading.COMMANDS,
    *editing.COMMANDS,
    *testing.COMMANDS,
    *actions.COMMANDS,
    *running.COMMANDS,
    *approving.COMMANDS,
    *artifacts.COMMANDS,
    *memory.COMMANDS,
    *queues.COMMANDS,
    *schedules.COMMANDS,
    *times.COMMANDS,
    *holds.COMMANDS,
    *services.COMMANDS,
    *web.COMMANDS,
    *deploying.COMMANDS,
    *monitoring.COMMANDS,
)
