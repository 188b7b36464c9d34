"""`wfq runs`, `wfq alerts` and `wfq status`."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice

from wfq.cli.arguments import UsageError
from wfq.cli.connection import connect, open_store
from wfq.cli.output import Reply, elapsed, table
from wfq.client import fleet
from wfq.ledger import deployments, jsonl, lines, notices, renames
from wfq.ledger.file_store import record_abandoned
from wfq.local.address import find_fleet, require_fleet
from wfq.model.effects import LedgerLine
from wfq.model.settings import Settings
from wfq.model.times import parse_instant


def runs(args: Namespace) -> Reply:
    if args.active + args.skipped + bool(args.status) > 1:
        raise UsageError("Give only one of --active, --skipped and --status.")
    if args.active:
        return _active(args)
    if args.skipped:
        return _skipped(args)
    source, aside = _ledger(args)
    wanted = (
        line
        for line in source
        if args.status in (None, line["status"])
        and parse_instant(line["finished_at"]) >= (args.since or 0)
    )
    found = list(islice(wanted, args.limit))
    rows = [
        (
            line["run_id"][:8],
            line["workflow"],
            line["status"],
            line["trigger"],
            line["finished_at"],
            elapsed(parse_instant(line["finished_at"]) - parse_instant(line["started_at"])),
        )
        for line in found
    ]
    heading = ("RUN", "WORKFLOW", "STATUS", "TRIGGER", "ENDED", "TOOK")
    return Reply({"runs": found}, table(rows, heading) if rows else "No such runs.", aside=aside)


def alerts(args: Namespace) -> Reply:
    found = list(islice(notices.alerts(connect(args), args.since or 0), args.limit))
    rows = [
        (a["at"], a["severity"], a["kind"], a["workflow"], (a["run_id"] or "")[:8], a["message"])
        for a in found
    ]
    heading = ("AT", "SEVERITY", "KIND", "WORKFLOW", "RUN", "")
    return Reply({"alerts": found}, table(rows, heading) if rows else "No alerts.")


def status(args: Namespace) -> Reply:
    address = require_fleet(Settings.read(args.dir))
    store = open_store(address)
    found = fleet.status(store)
    services = [
        *(("coordinator", c, f"{c['partitions']} partitions") for c in found.coordinators),
        *(("clock", c, "active" if c["active"] else "standby") for c in found.clocks),
        *(
            ("worker", w, ", ".join(w["offers"] + ["general"] * w["general"]))
            for w in found.workers
        ),
    ]
    rows = [
        (role, row["name"], "alive" if row["alive"] else f"away since {row['seen_at']}", more)
        for role, row, more in services
    ]
    queues = [(queue["name"], queue["depth"], queue["workers"]) for queue in found.queues]
    problems = [
        f"No {role} is alive. Start one with `wfq {role}`."
        for role in ("coordinator", "clock", "worker")
        if not any(kind == role and row["alive"] for kind, row, _ in services)
    ]
    problems += store.check_server()
    all_paused, paused = deployments.pauses(store)
    if all_paused:
        problems.append("The whole fleet is paused. `wfq resume --all` lets runs start.")
    places = [("Redis", store.address), ("Workflows", len(found.workflows))]
    places += [("Paused", ", ".join(paused))] if paused else []
    places += [("Flower", address.flower_url)] if address.flower_url else []
    parts = [
        table(places),
        table(rows, ("SERVICE", "NAME", "STATE", "")) if rows else "",
        table(queues, ("QUEUE", "WAITING", "WORKERS")) if queues else "",
        "\n".join(problems),
    ]
    return Reply(
        {**asdict(found), "paused": paused, "all_paused": all_paused, "problems": problems},
        "\n\n".join(filter(None, parts)),
    )


def _ledger(args: Namespace) -> tuple[Iterator[LedgerLine], str]:
    settings = Settings.read(args.dir)
    if address := find_fleet(settings):
        return lines.newest_first(open_store(address), args.workflow, args.since or 0), ""
    record_abandoned(settings.ledger)
    renamed = renames.read_renames(renames.path_beside(settings.ledger))

    def name_today(line: LedgerLine) -> str:
        return renames.current_name(renamed, line["workflow"], parse_instant(line["started_at"]))

    copied = jsonl.read_newest_first(settings.ledger)
    wanted = (line for line in copied if args.workflow in (None, name_today(line)))
    return wanted, f"No fleet is running, so this is from {settings.ledger}."


def _active(args: Namespace) -> Reply:
    settings = Settings.read(args.dir)
    if address := find_fleet(settings):
        active, queued = fleet.live_runs(open_store(address), args.workflow, args.limit)
    else:
        active, queued = fleet.in_process_runs(settings.ledger, args.workflow), []
    rows = [
        ((row["run_id"] or "-")[:8], row["workflow"], state, row["since"], row["occurrence_key"])
        for state, group in (("active", active), ("queued", queued))
        for row in group
    ]
    heading = ("RUN", "WORKFLOW", "STATE", "SINCE", "KEY")
    text = table(rows, heading) if rows else "Nothing is running or waiting."
    return Reply({"active": active, "queued": queued}, text)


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
