"""The commands for holds."""

from wfq.cli.catalog.flags import RATE, Command, Flags, switch, value

_TARGET: Flags = {
    "workflow": value("NAME", "a workflow's name", nargs="?"),
    "--all": switch("the whole fleet"),
}

COMMANDS: tuple[Command, ...] = (
    Command(
        "hold",
        "Keep accepting runs, but start none",
        "holds:hold",
        {**_TARGET, "--reason": value("TEXT", "shown wherever a run is seen to wait")},
    ),
    Command(
        "release",
        "Lift a hold, and let its runs start",
        "holds:release",
        {
            **_TARGET,
            **RATE,
        },
    ),
    Command("holds", "Show holds, delayed runs and maintenance windows", "holds:holds", {}),
)
