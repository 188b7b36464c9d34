"""`wfq up`: a whole fleet in the foreground."""

import logging
from argparse import Namespace
from dataclasses import replace

from wfq.cli.arguments import UsageError
from wfq.cli.output import Reply, show, table
from wfq.cli.service_log import start_logging
from wfq.definition.phrases import plural
from wfq.ledger import deployments
from wfq.local.supervisor import Supervisor, local_fleet
from wfq.model.settings import Settings
from wfq.model.signals import stop_event

log = logging.getLogger(__name__)


def up(args: Namespace) -> None:
    settings = Settings.read(args.dir)
    settings = replace(settings, log_format=args.log_format or settings.log_format)
    start_logging("up", settings.log_format)
    stop = stop_event()
    if not settings.home.is_dir():
        log.warning("There is no folder %s, so the fleet starts with a new one.", settings.home)
    options = ["--general", *(f"--import={module}" for module in args.imports or ())]
    options += [f"--offers={','.join(args.offers)}"] if args.offers else []
    options += [f"--concurrency={args.concurrency}"] if args.concurrency else []
    reporting = ["--report-jobs"] * args.report_jobs
    reporting += [f"--jobs-from={path}" for path in args.jobs_from or ()]
    if reporting and not args.workers:
        raise UsageError("A worker reports the host's jobs, so give --workers 1 or more.")
    with local_fleet(settings) as fleet:
        fleet.add("coordinator")
        fleet.add("clock")
        if not args.no_web:
            fleet.add_web()
        if not args.no_flower:
            fleet.add_flower()  # before the workers, so that it sees every task
        for number in range(args.workers):
            fleet.add("worker", options if number else [*options, *reporting])
        fleet.await_ready(stop)
        if not stop.is_set():
            show(_ready(fleet, settings, args.workers), args.json)
        fleet.supervise(stop)
        log.info("Ending the fleet. Runs that have not ended go on when it next starts.")


def _ready(fleet: Supervisor, settings: Settings, workers: int) -> Reply:
    address = fleet.address
    count = len(deployments.deployed(fleet.store))
    source = f"from {settings.home}, which it follows" if address.follows_home else "deployed"
    password = f" (its password is in {settings.state_dir / 'up.json'})" * address.follows_home
    rows = [("Redis", fleet.store.address + password), ("Workflows", f"{count} {source}")]
    api = f"{address.web_url} (`wfq token create NAME` lets a caller in)"
    rows += [("Pages", address.login_url), ("HTTP API", api)] if address.login_url else []
    rows += [("Flower", address.flower_url)] if address.flower_url else []
    text = (
        f"The fleet is up, with {plural(workers, 'worker')}.\n{table(rows, indent='  ')}\n"
        "Start a run from another terminal with `wfq run NAME`. Ctrl-C ends the fleet."
    )
    urls = ("redis_url", "flower_url", "web_url", "login_url")
    return Reply({name: getattr(address, name) for name in urls}, text)
