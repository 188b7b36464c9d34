"""`wfq worker`, `wfq coordinator`, `wfq clock` and `wfq flower`: one service each."""

import logging
import os
import secrets
from argparse import Namespace

from wfq.cli.connection import connect
from wfq.cli.logs import start_logging
from wfq.cli.output import Reply, show
from wfq.ledger.store import Store
from wfq.model.settings import Settings
from wfq.model.signals import stop_event

log = logging.getLogger(__name__)

_LEAST_SLOTS = 8


def worker(args: Namespace) -> Reply:
    store = _start("worker", args)
    from wfq.tasks.worker import WorkerOptions, serve

    options = WorkerOptions(
        name=args.name,
        offers=args.offers or (),
        general=args.general,
        concurrency=args.concurrency or max(_LEAST_SLOTS, os.cpu_count() or 1),
        imports=args.imports or (),
        silent_after=args.silent_after,
    )
    serve(store, Settings.read(args.dir).cache_dir, options)
    return Reply({})


def coordinator(args: Namespace) -> Reply:
    from wfq.engine.service import serve

    store, settings = _start("coordinator", args), Settings.read(args.dir)
    if settings.ledger.is_relative_to(settings.state_dir):
        settings.make_state_dir()
    serve(store, settings.ledger, stop_event())
    return Reply({})


def clock(args: Namespace) -> Reply:
    from wfq.scheduler.clock import serve

    serve(_start("clock", args), stop_event())
    return Reply({})


def flower(args: Namespace) -> None:
    store = _start("flower", args)
    from wfq.tasks.flower import serve

    def ready(url: str) -> None:
        show(Reply({"flower_url": url}, f"Flower is at {url}"), args.json)

    password = os.environ.get("WFQ_FLOWER_PASSWORD") or secrets.token_urlsafe(18)
    serve(store, args.address, args.port, password, ready)


def _start(service: str, args: Namespace) -> Store:
    start_logging(service)
    store = connect(args)
    for concern in store.check_server():
        if service == "coordinator":
            log.warning("%s", concern)
    return store
