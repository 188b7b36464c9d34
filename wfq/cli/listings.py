"""`wfq runs`."""

from argparse import Namespace
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from wfq.cli.arguments import UsageError
from wfq.cli.connection import connect, find_store
from wfq.cli.output import Reply, elapsed, table
from wfq.client import fleet
from wfq.client.retrying import UNMEANT_STATUSES, unrecovered
from wfq.client.run_lists import by_key
from wfq.definition.home import Home
from wfq.definition.phrases import suggest
from wfq.ledger import deployments, jsonl, lines, notices, renames, run_search
from wfq.ledger.file_store import record_abandoned
from wfq.ledger.runs import where_old_runs_are
from wfq.ledger.store import Store
from wfq.model.effects import LedgerLine
from wfq.model.holds import Hold
from wfq.model.runs import RETRY_STATUSES
from wfq.model.settings import Settings
from wfq.model.times import parse_instant

_UNDONE = {"succeeded": ", undone", "failed": ", undo failed"}


def runs(args: Namespace) -> Reply:
    if args.active + args.skipped + bool(args.status) > 1:
        raise UsageError("Give only one of --active, --skipped and --status.")
    if args.unrecovered and (args.active or args.skipped):
        raise UsageError("--unrecovered lists ended runs. Leave out --active and --skipped.")
    if args.key is not None and (args.active or args.skipped):
        raise UsageError("--key finds a run, live or ended. Leave out --active and --skipped.")
    reply = _active(args) if args.active else _skipped(args) if args.skipped else _ended(args)
    if args.workflow and not any(reply.data.values()):
        return reply._replace(text=f"{reply.text} {_suggestion(args)}".rstrip())
    return reply


def _suggestion(args: Namespace) -> str:
    settings = Settings.read(args.dir)
    store = find_store(settings)
    known = deployments.known_workflows(store) if store else Home(settings.home).names()
    if args.workflow in known:
        return ""
    if namesakes := [name for name in known if name.endswith(f"/{args.workflow}")]:
        return f"Did you mean {' or '.join(namesakes[:3])}?"
    return suggest(args.workflow, known)


def _ended(args: Namespace) -> Reply:
    statuses: Collection[str] = {args.status}
    if args.unrecovered:
        statuses = {args.status} & {*RETRY_STATUSES} if args.status else UNMEANT_STATUSES
    store, source, aside = _ledger(args, statuses)
    live: list[str] = []
    if store and args.key is not None:
        ended, live = by_key(store, args.workflow, args.key)
        source = iter(ended)
    if args.unrecovered:
        source = unrecovered(store, source, statuses)
    wanted = (
        line
        for line in source
        if args.status in (None, line["status"])
        and args.key in (None, line["occurrence_key"])
        and parse_instant(line["finished_at"]) >= (args.since or 0)
    )
    found = list(islice(wanted, args.limit))
    if store and len(found) < args.limit and not args.since:
        aside = where_old_runs_are(store)
    if args.unrecovered:
        return _unrecovered(found, next(wanted, None) is not None, aside)
    rows = [
        (
            line["run_id"][:8],
            line["workflow"],
            _status(line),
            line["trigger"],
            line["finished_at"],
            elapsed(parse_instant(line["finished_at"]) - parse_instant(line["started_at"])),
            _parent(line),
        )
        for line in found
    ]
    heading = ("RUN", "WORKFLOW", "STATUS", "TRIGGER", "ENDED", "TOOK", _parents(found))
    parts = [table(rows, heading)] if rows else []
    parts += [f"Run {each[:8]} has not ended. `wfq wait {each[:8]}` follows it." for each in live]
    data = {"runs": found} if args.key is None else {"runs": found, "live": live}
    return Reply(data, "\n".join(parts) or "No such runs.", aside=aside)


def _unrecovered(found: list[LedgerLine], more: bool, aside: str) -> Reply:
    rows = [
        (line["run_id"][:8], line["workflow"], _status(line), line["finished_at"], line["error"])
        for line in found
    ]
    text = table(rows, ("RUN", "WORKFLOW", "STATUS", "ENDED", "")) if rows else "None is left."
    if more:
        aside = f"{aside}\nThere are more than these {len(found)}. Raise --limit.".lstrip()
    return Reply({"runs": found}, text, aside=aside)


def _status(line: LedgerLine) -> str:
    return line["status"] + _UNDONE.get(str(line.get("undo")), "")


def _ledger(
    args: Namespace, statuses: Collection[str]
) -> tuple[Store | None, Iterator[LedgerLine], str]:
    settings = Settings.read(args.dir)
    if store := find_store(settings):
        since = args.since or 0
        if args.status or args.unrecovered:
            return store, run_search.with_status(store, statuses, args.workflow, since), ""
        return store, lines.newest_first(store, args.workflow, since), ""
    record_abandoned(settings.ledger)
    renamed = renames.read_renames(renames.path_beside(settings.ledger))

    def name_today(line: LedgerLine) -> str:
        return renames.current_name(renamed, line["workflow"], parse_instant(line["started_at"]))

    copied = jsonl.read_newest_first(settings.ledger)
    wanted = (line for line in copied if args.workflow in (None, name_today(line)))
    return None, wanted, f"No fleet is running, so this is from {settings.ledger}."


def _active(args: Namespace) -> Reply:
    settings = Settings.read(args.dir)
    if store := find_store(settings):
        active, queued = fleet.live_runs(store, args.workflow, args.limit)
    else:
        active, queued = fleet.in_process_runs(settings.ledger, args.workflow), []
    rows = [
        (
            *((row["run_id"] or "-")[:8], row["workflow"], _state(row, state), row["since"]),
            *(row["occurrence_key"], _parent(row)),
        )
        for state, group in (("active", active), ("queued", queued))
        for row in group
    ]
    heading = ("RUN", "WORKFLOW", "STATE", "SINCE", "KEY", _parents(active))
    text = table(rows, heading) if rows else "Nothing is running or waiting."
    holds = dict.fromkeys(Hold(**hold) for row in queued for hold in row["held_by"])
    aside = "\n".join(f"Runs wait under {hold.describe()}." for hold in holds)
    return Reply({"active": active, "queued": queued}, text, aside=aside)


def _state(run: Mapping[str, Any], usual: str) -> str:
    if run.get("start_at"):
        return f"delayed to {run['start_at']}"
    if run.get("undo"):
        return "undoing"
    return "held" if run.get("held_by") else usual


def _parent(run: Mapping[str, Any]) -> str:
    return f"{run.get('parent_run_id', '')[:8]} {run.get('parent_step') or ''}".strip()


def _parents(runs: Iterable[Mapping[str, Any]]) -> str:
    """The heading of a column that is mostly empty."""
    return "PARENT" if any(map(_parent, runs)) else ""


def _skipped(args: Namespace) -> Reply:
    skips = notices.skips(connect(args), args.since or 0)
    found = list(islice((s for s in skips if args.workflow in (None, s["workflow"])), args.limit))
    rows = [
        (
            skip["workflow"],
            skip["reason"],
            skip["count"],
            skip["occurrence_key"] + (f" to {skip['last_key']}" if skip["count"] > 1 else ""),
        )
        for skip in found
    ]
    heading = ("WORKFLOW", "REASON", "COUNT", "OCCURRENCE")
    return Reply({"skipped": found}, table(rows, heading) if rows else "Nothing was skipped.")
