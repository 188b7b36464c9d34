"""`wfq export` and `wfq import`."""

from argparse import Namespace
from pathlib import Path

from wfq.cli.arguments import UsageError
from wfq.cli.output import Reply, table
from wfq.cli.validate import issue_rows
from wfq.definition.home import Home
from wfq.definition.phrases import as_typed, listed, plural
from wfq.definition.validate import Verdict
from wfq.definition.workspaces.exporting import plan_export, workspace_of
from wfq.definition.workspaces.importing import plan_import
from wfq.definition.workspaces.mirroring import Mirror
from wfq.model.settings import Settings


def export(args: Namespace) -> Reply:
    places = [place for place in (args.workspace, args.folder) if place is not None]
    if len(places) != (1 if args.all else 2) or not all(places):
        raise UsageError("Write `wfq export WORKSPACE FOLDER`, or `wfq export --all FOLDER`.")
    workspace = None if args.all else places[0].rstrip("/")
    home = Home(Settings.read(args.dir).home)
    verdicts, mirror = plan_export(home, workspace, Path(places[-1]), args.force)
    linked = [v.name for v in verdicts if workspace not in (None, workspace_of(v.name))]
    notes = [f"Included because {workspace} links to them: {listed(linked)}."] if linked else []
    return _carry_out("export", verdicts, mirror, args.dry_run, notes, linked=linked)


def import_folder(args: Namespace) -> Reply:
    if not args.folder:
        raise UsageError("Name the folder to import.")
    home, folder = Home(Settings.read(args.dir).home), Home(Path(args.folder))
    verdicts, mirror = plan_import(home, folder, args.force)
    return _carry_out("import", verdicts, mirror, args.dry_run, folder.strays())


def _carry_out(
    verb: str,
    verdicts: list[Verdict],
    mirror: Mirror,
    dry_run: bool,
    notes: list[str],
    **more: object,
) -> Reply:
    if not dry_run:
        mirror.write()
    warnings = [issue for verdict in verdicts for issue in verdict.warnings]
    data = {
        "dry_run": dry_run,
        "from": str(mirror.source),
        "to": str(mirror.target),
        "workflows": [verdict.name for verdict in verdicts],
        "files": [{"path": file, "change": change} for file, change in mirror.changes.items()],
        "warnings": issue_rows(warnings),
        **more,
    }
    done = f"Would {verb}" if dry_run else f"{verb.capitalize()}ed"
    summary = f"{done} {plural(len(verdicts), 'workflow')} to {as_typed(mirror.target)}."
    aside = "\n".join([*(f"warning: {issue}" for issue in warnings), *notes])
    return Reply(data, f"{table(mirror.changes.items())}\n{summary}", aside=aside)
