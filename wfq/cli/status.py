"""`wfq status`."""

from argparse import Namespace
from dataclasses import asdict

from wfq.cli.connection import open_store
from wfq.cli.holds import describe
from wfq.cli.output import Reply, table
from wfq.cli.paused_fires import fate_of
from wfq.cli.queue import describe as describe_messages
from wfq.client import fleet, holding, limits
from wfq.client.queues import listing
from wfq.ledger import approvals, deployments, links, occurrences, schedules
from wfq.local.address import require_fleet
from wfq.model.settings import Settings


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
    problems = fleet.concerns(store, found) + store.check_server()
    all_paused, paused = deployments.pauses(store)
    if alone := [each.id for each in schedules.paused(store)]:
        problems.append(f"Paused schedules: {len(alone):,}. `wfq schedules` lists them last.")
    if fires := occurrences.paused_fires(store):
        problems.append(fate_of(store, fires))
    held, messages = holding.overview(store), listing(store)
    limited = limits.listing(store)
    limit_rows = [
        (row["name"], row["concurrency"] or "", row["rate"] or "", row["running"], row["waiting"])
        for row in limited
    ]
    places = [("Redis", store.address), ("Workflows", len(found.workflows))]
    places += [("Paused", ", ".join(paused))] if paused else []
    if asked := approvals.count(store):
        places += [("Approvals", f"{asked:,} waiting for a person; `wfq approvals` lists them")]
    if owed := links.owed(store):
        counts = ", ".join(f"{each['links']:,} for {each['workflow']}" for each in owed)
        places += [("Links", f"not yet runs: {counts}")]
    places += [("Pages", address.login_url)] if address.login_url else []
    places += [("Flower", address.flower_url)] if address.flower_url else []
    parts = [
        table(places),
        table(rows, ("SERVICE", "NAME", "STATE", "")) if rows else "",
        table(queues, ("QUEUE", "WAITING", "WORKERS")) if queues else "",
        table(limit_rows, ("LIMIT", "CONCURRENCY", "RATE", "RUNNING", "WAITING"))
        if limited
        else "",
        describe_messages(messages),
        describe(held),
        "\n".join(problems),
    ]
    return Reply(
        {
            **asdict(found),
            "approvals": asked,
            "paused": paused,
            "paused_schedules": alone,
            "all_paused": all_paused,
            "paused_fires": fires,
            "holds": asdict(held),
            "message_queues": messages,
            "limits": limited,
            "links": owed,
            "problems": problems,
        },
        "\n\n".join(filter(None, parts)),
    )
