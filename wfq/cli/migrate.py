"""`wfq migrate`: rewrite a version 1 definition or a pipeline as version 2."""

from argparse import Namespace

from wfq.cli.output import Reply
from wfq.cli.validate import issue_rows
from wfq.definition.editing.commit import commit
from wfq.definition.editing.edit import InvalidEdit
from wfq.definition.home import Home
from wfq.definition.older.migration import Migration, plan_migration
from wfq.definition.phrases import as_typed
from wfq.model.settings import Settings


def migrate(args: Namespace) -> Reply:
    settings = Settings.read(args.dir)
    home = Home(settings.home)
    path = home.find(args.workflow)
    try:
        migration = plan_migration(home, path, args.name)
    except InvalidEdit as refusal:
        return Reply.failure(str(refusal), issues=issue_rows(refusal.issues))
    edit = migration.edit
    data = {
        "name": edit.name,
        "path": str(edit.path),
        "from": str(path),
        "format": migration.format,
        "changed": edit.changed,
        "dry_run": args.dry_run,
        "text": migration.text,
        "warnings": issue_rows(edit.warnings),
    }
    if not edit.changed:
        return Reply(data, f"{edit.name} is already version 2.")
    notes = [f"warning: {issue}" for issue in edit.warnings]
    fate = "in place of" if home.holds(path) else "from"
    what = as_typed(edit.path) + ("" if edit.path == path else f" {fate} {as_typed(path)}")
    if args.dry_run:
        return Reply(
            data, migration.text.rstrip(), aside="\n".join([*notes, f"Would write {what}."])
        )
    effect = _write(migration, settings)
    return Reply(data, f"Wrote {what}.\n{effect}", aside="\n".join(notes))


def _write(migration: Migration, settings: Settings) -> str:
    from wfq.cli.fleet_effects import FleetEffects

    fleet, old, new = FleetEffects(settings), migration.listed_as, migration.edit.name
    if old is None or old == new:
        commit(migration.edit)
        return fleet.edited(new)
    fleet.commit_rename(migration.edit, old)
    return fleet.renamed(old, new, ())
