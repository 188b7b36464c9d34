"""What the editing commands share: the home, the fleet, and the form of the reply."""

from argparse import Namespace
from collections.abc import Callable

from wfq.cli.output import Reply
from wfq.cli.validate import issue_rows
from wfq.definition.editing.commit import commit, locked
from wfq.definition.editing.edit import Edit
from wfq.definition.home import Home
from wfq.model.settings import Settings


class Editor:
    def __init__(self, args: Namespace) -> None:
        from wfq.cli.fleet_effects import FleetEffects

        settings = Settings.read(args.dir)
        self.home = Home(settings.home)
        self.fleet = FleetEffects(settings)

    def write(self, operation: Callable[[Home], Edit]) -> Edit:
        with locked(self.home):
            commit(edit := operation(self.home))
        return edit

    def edit(self, operation: Callable[[Home], Edit], done: str) -> Reply:
        edit = self.write(operation)
        summary = done if edit.changed else f"{edit.name} is already like that."
        return edit_reply(edit, summary, self.fleet.edited(edit.name))

    def is_only_deployed(self, name: str, base_hash: str | None) -> bool:
        """A base hash speaks of a file, so with one a missing file is an error."""
        return base_hash is None and not self.home.has(name) and self.fleet.knows(name)


def edit_reply(edit: Edit, summary: str, effect: str, **more: object) -> Reply:
    notes = [note for note in (*edit.remarks, effect) if note]
    data = {
        "name": edit.name,
        "path": str(edit.path),
        "hash": edit.hash,
        "changed": edit.changed,
        "note": " ".join(notes),
        "warnings": issue_rows(edit.warnings),
        **more,
    }
    warnings = "\n".join(f"warning: {issue}" for issue in edit.warnings)
    return Reply(data, "\n".join([summary, *notes]), aside=warnings)


def fleet_reply(name: str | None, summary: str, effect: str, **more: object) -> Reply:
    """For a command that had no file to edit."""
    data = {"name": name, "path": None, "hash": None, "changed": False, "note": effect}
    return Reply({**data, "warnings": [], **more}, f"{summary}\n{effect}".rstrip())
