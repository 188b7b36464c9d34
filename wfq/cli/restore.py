"""`wfq restore`."""

from argparse import Namespace
from pathlib import Path

from wfq.cli.connection import connect
from wfq.cli.output import Reply, table
from wfq.definition.home import Home
from wfq.definition.phrases import plural
from wfq.ledger import deployments, renames, restoring
from wfq.ledger.restoring import Restored
from wfq.model.config import Retention
from wfq.model.settings import Settings
from wfq.model.times import format_duration

_KEY_FATES = ("restored", "present", "expired", "reused")
_LINE_FATES = ("restored", "present", "expired", "live")
_SHOWN = 10


def restore(args: Namespace) -> Reply:
    settings = Settings.read(args.dir)
    paths = list(dict.fromkeys(Path(name).absolute() for name in args.files)) or [settings.ledger]
    for path in paths:
        restoring.check_readable(path)
    store, home = connect(args), Home(settings.home)

    # A wipe takes the configuration too, and the defaults may keep less than this fleet did.
    config = deployments.deployed_config(store) if restoring.is_configured(store) else home.config()
    logs = {renames.path_beside(path) for path in (settings.ledger, *paths)}
    found = dict.fromkeys(rename for log in sorted(logs) for rename in renames.read_renames(log))
    recorded = sorted(found, key=lambda rename: rename.at)
    followed = restoring.follow_renames(store, recorded, home.names(), dry_run=args.dry_run)
    result = restoring.restore(store, paths, followed, config.retention, dry_run=args.dry_run)

    data: dict[str, object] = {
        "dry_run": args.dry_run,
        "files": list(map(str, paths)),
        "runs": result.keys.total(),
        "keys": {fate: result.keys[fate] for fate in _KEY_FATES},
        "lines": {fate: result.lines[fate] for fate in _LINE_FATES},
        "reused": result.reused,
        "live_again": result.live_again,
        "unreadable_count": result.unreadable_count,
        "unreadable": result.unreadable,
    }
    text = _describe(result, config.retention, args.dry_run)
    if not result.unreadable_count:
        return Reply(data, text)
    error = _unreadable(result)
    return Reply(data | {"error": error}, text, ok=False, aside=error)


def _describe(result: Restored, retention: Retention, dry_run: bool) -> str:
    keys, lines = result.keys, result.lines
    if not keys:
        return "Found no runs, so nothing was restored. Name the runs.jsonl of a coordinator."
    rows = [
        (name, counts["restored"], counts["present"], counts["expired"], format_duration(period))
        for name, counts, period in (
            ("Used keys", keys, retention.keys),
            ("Ledger lines", lines, retention.ledger),
        )
    ]
    heading = ("", "TO RESTORE" if dry_run else "RESTORED", "ALREADY THERE", "TOO OLD", "KEPT FOR")
    parts = [f"Read {plural(keys.total(), 'run')}.", table(rows, heading)]
    if keys["reused"]:
        parts.append(f"{plural(keys['reused'], 'key')} started a second run. Check the effects:")
        parts.append(table(([*row.values()] for row in result.reused[:_SHOWN]), indent="  "))
    if lines["live"]:
        parts.append(
            f"{plural(lines['live'], 'run')} had ended, and Redis has gone back to before that. "
            "`wfq stop` keeps one from repeating its steps:"
        )
        parts += (f"  {run_id}" for run_id in result.live_again)
    parts.append(
        "No file has the runs that were live when Redis lost them, their keys, or any values."
    )
    parts.append(
        "Nothing was changed."
        if dry_run
        else "If Redis lost data, now deploy again or restart `wfq up`, and pause what was paused."
    )
    return "\n".join(parts)


def _unreadable(result: Restored) -> str:
    shown = [f"{u['path']}:{u['line']}: {u['cause']}" for u in result.unreadable[:_SHOWN]]
    if more := result.unreadable_count - len(shown):
        shown.append(f"and {more} more")
    mend = "Any key there stays unused: mend the text, or add another copy, and restore again."
    count = plural(result.unreadable_count, "line")
    return "\n".join([*shown, f"{count} could not be read, and the rest were. {mend}"])
