"""The commands that write definitions."""

from wfq.cli import arguments as parse
from wfq.cli.catalog.flags import DEFINITION, TIMES, Command, Flags, switch, value
from wfq.definition.editing.templates import TEMPLATES

_NAME: Flags = {"workflow": value("NAME", "the workflow to edit")}
_BASE: Flags = {"--base-hash": value("H", "refuse unless the file has this hash, from `wfq show`")}
_ONE_OR_ALL: Flags = {
    "workflow": value("NAME", "one workflow", nargs="?"),
    "--all": switch("every workflow, and `wfq run` too; no file is edited"),
    **_BASE,
}
_STEP_EDITS = ("add", "set", "remove", "connect", "disconnect")
_STATUSES = ("succeeded", "failed", "completed")

COMMANDS = (
    Command(
        "new",
        "Write a new workflow from a template",
        "edit_files:new",
        {
            "workflow": value("NAME", "its name, such as daily-digest or billing/send"),
            "--template": value("KIND", f"one of {', '.join(TEMPLATES)}", choices=TEMPLATES),
            "--after": value("UPSTREAM", "the workflow that an after-chain follows"),
        },
    ),
    Command("show", "Print a definition's text and its hash", "edit_files:show", DEFINITION),
    Command(
        "put",
        "Replace a definition's whole text, if the new one is valid",
        "edit_files:put",
        {**_NAME, "--file": value("PATH|-", "the new text", required=True), **_BASE},
    ),
    Command(
        "step",
        "Add, change, remove, connect or disconnect steps",
        "edit_steps:step",
        {
            "edit": value("EDIT", ", ".join(_STEP_EDITS), choices=_STEP_EDITS),
            **_NAME,
            "step": value("ID|FROM", "the step or its ID.undo, or the earlier one of two"),
            "to": value("TO", "the later step, to connect or disconnect", nargs="?"),
            "--kind": value("K", "the step's kind"),
            "--fields": value("JSON", "an object of the step's fields; null clears one"),
            "--needs": value("A,B", "all that the step needs"),
            **_BASE,
        },
    ),
    Command(
        "link",
        "Make one workflow run after another",
        "edit_triggers:link",
        {
            "upstream": value("UPSTREAM", "the workflow that runs first"),
            "downstream": value("DOWNSTREAM", "the one that gets the trigger"),
            "--status": value(
                "S", "succeeded (the default), failed or completed", choices=_STATUSES
            ),
            "--remove": switch("take the link away instead"),
            **_BASE,
        },
    ),
    Command(
        "schedule",
        "Add, replace or remove a time trigger",
        "edit_triggers:schedule",
        {
            **_NAME,
            **TIMES,
            "--in": value("DURATION", "once, this long from now", type=parse.duration, dest="wait"),
            "--add": switch("keep the trigger of this type that is already there"),
            "--remove": value("TRIGGER", "schedule, interval, once, or an index from 0"),
            **_BASE,
        },
    ),
    Command(
        "set",
        "Move a workflow between local and cloud",
        "edit_switches:set_field",
        {
            **_NAME,
            "field": value("runs_on", "the field to set", choices=("runs_on",)),
            "value": value("local|cloud", "its new value", choices=("local", "cloud")),
            **_BASE,
        },
    ),
    Command(
        "rename",
        "Rename a workflow, and repoint whatever names it",
        "edit_files:rename",
        {"old": value("OLD", "its name now"), "new": value("NEW", "its new name"), **_BASE},
    ),
    Command(
        "remove",
        "Delete a workflow that no other one needs",
        "edit_files:remove",
        {"workflow": value("NAME", "the workflow to delete"), **_BASE},
    ),
    Command("pause", "Stop a workflow from being started", "edit_switches:pause", _ONE_OR_ALL),
    Command("resume", "Let a paused workflow start again", "edit_switches:resume", _ONE_OR_ALL),
)
