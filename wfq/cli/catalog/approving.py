"""The commands for human steps."""

from wfq.cli import arguments as parse
from wfq.cli.catalog.flags import RUN, Command, Flags, switch, value

_PLACE = parse.count(0, 2**53)

_DECISION: Flags = {
    **RUN,
    "step": value("STEP", "the human step, or one item or iteration of it"),
    "--all": switch("every item of it that waits now"),
    "--note": value("T", "a word for later steps and readers"),
    "--output": value("JSON|@FILE|-", "the step's output, where its schema asks for more"),
    "--by": value("NAME", "who decides (your login and this machine)"),
}

COMMANDS: tuple[Command, ...] = (
    Command(
        "approvals",
        "List the steps that wait for a person, with what each asks",
        "approvals:approvals",
        {
            "run": value("RUN", "only this run and its children, with whole inputs", nargs="?"),
            "--workflow": value("NAME", "only this workflow's"),
            "--limit": value(
                "N", "at most this many (50)", type=parse.count(1, 10_000), default=50
            ),
            "--cursor": value("CURSOR", "go on from where a page ended", type=_PLACE),
            "--after": value("CURSOR", "the same as --cursor", type=_PLACE, dest="cursor"),
        },
    ),
    Command("approve", "Approve a human step", "approvals:approve", _DECISION),
    Command("decline", "Decline a human step", "approvals:decline", _DECISION),
)
