"""The commands that read definitions."""

from wfq.cli import arguments as parse
from wfq.cli.catalog.flags import DEFINITION, Command, switch, value

COMMANDS = (
    Command(
        "help",
        "List the commands and templates, or explain one command",
        "guide:explain",
        {"command": value("COMMAND", "the command to explain", nargs="?")},
    ),
    Command("list", "List the home's workflows", "overview:list_workflows", {}),
    Command(
        "validate",
        "Check a definition, or the whole home, without running anything",
        "validate:check",
        {"workflow": value("NAME|PATH", "a workflow's name or file (all of them)", nargs="?")},
    ),
    Command(
        "graph",
        "Draw a workflow's steps, and class its connections",
        "graph:graph",
        {**DEFINITION, "--mermaid": switch("print a Mermaid flowchart instead")},
    ),
    Command(
        "next",
        "Say when a workflow's time triggers fire next",
        "next_times:next_times",
        {
            **DEFINITION,
            "--at": value("ISO", "count from this time, not from now", type=parse.instant),
            "--count": value("N", "how many times (1)", type=parse.count(1, 10_000), default=1),
        },
    ),
    Command("schema", "Print the JSON Schema of the format, for editors", "guide:schema", {}),
    Command(
        "completion",
        "Print a script that completes commands, flags and names",
        "completion:script",
        {
            "shell": {"choices": ("bash", "zsh"), "nargs": "?", "help": "(the one in SHELL)"},
            "--names": switch("print the home's workflow names, as the script asks for them"),
        },
    ),
)
