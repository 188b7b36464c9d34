"""`wfq worker`, `wfq coordinator`, `wfq clock`, `wfq web` and `wfq flower`."""

import logging
import os
import secrets
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from wfq.cli.arguments import UsageError
from wfq.cli.newer_format import stopping_at_newer_format
from wfq.cli.output import Reply, show
from wfq.cli.service_log import start_logging
from wfq.ledger.outages import await_redis
from wfq.ledger.store import Store
from wfq.local.address import require_fleet
from wfq.model.settings import Settings
from wfq.model.signals import stop_event

log = logging.getLogger(__name__)

_LEAST_SLOTS = 8


def worker(args: Namespace) -> Reply:
    with _service("worker", args) as store:
        from wfq.tasks.worker import WorkerOptions, serve

        options = WorkerOptions(
            name=args.name,
            offers=args.offers or (),
            general=args.general,
            concurrency=args.concurrency or max(_LEAST_SLOTS, os.cpu_count() or 1),
            imports=args.imports or (),
            silent_after=args.silent_after,
            trusted_keys=args.trust or (),
        )
        if args.report_jobs or args.jobs_from:
            from wfq.inventory.hosts.reporting import keep_reporting

            sources = (store, args.jobs_from or (), args.report_jobs)
            threading.Thread(target=keep_reporting, args=sources, daemon=True).start()
        serve(store, Settings.read(args.dir).cache_dir, options)
    return Reply({})


def coordinator(args: Namespace) -> Reply:
    from wfq.engine.service import serve

    with _service("coordinator", args) as store:
        settings = Settings.read(args.dir)
        if settings.ledger.is_relative_to(settings.state_dir):
            settings.make_state_dir()
        serve(store, settings.ledger, _with_alerter(store, settings))
    return Reply({})


def clock(args: Namespace) -> Reply:
    from wfq.scheduler.clock import serve

    with _service("clock", args) as store:
        serve(store, _with_alerter(store))
    return Reply({})


def web(args: Namespace) -> None:
    def ready(url: str) -> None:
        show(Reply({"web_url": url}, f"The pages and the HTTP API are at {url}"), args.json)

    if args.tls_key and not args.tls_cert:
        raise UsageError("--tls-key goes with --tls-cert.")
    with _service("web", args) as store:
        from wfq.web.app import make_app
        from wfq.web.secret_check import SecretCheck
        from wfq.web.server import Listening, serve

        how = Listening(
            args.address, args.port, args.tls_cert, args.tls_key, args.proxy or (), args.root_path
        )
        SecretCheck(store).start()
        owner_key = os.environ.get("WFQ_OWNER_KEY")  # from `wfq up`
        app = make_app(store, Settings.read(args.dir), owner_key)
        threading.Thread(target=app.state.served.stocktaker.warm_up, daemon=True).start()
        serve(app, how, ready)


def flower(args: Namespace) -> None:
    def ready(url: str) -> None:
        show(Reply({"flower_url": url}, f"Flower is at {url}"), args.json)

    with _service("flower", args) as store:
        from wfq.tasks.flower import serve

        password = os.environ.get("WFQ_FLOWER_PASSWORD") or secrets.token_urlsafe(18)
        serve(store, args.address, args.port, password, ready)


def _with_alerter(store: Store, settings: Settings | None = None) -> threading.Event:
    """Raise and deliver alerts until a signal sets the event."""
    from wfq.inventory import watch
    from wfq.monitor import alerter

    stop = stop_event()
    threading.Thread(target=alerter.serve, args=(store, stop), daemon=True).start()
    threading.Thread(target=watch.serve, args=(store, settings, stop), daemon=True).start()
    return stop


@contextmanager
def _service(name: str, args: Namespace) -> Iterator[Store]:
    """Waits for Redis at the start. Raises at the end if a newer format is what ended it."""
    start_logging(name, args.log_format)
    address = require_fleet(Settings.read(args.dir))
    store = Store(address.redis_url, address.prefix)

    def check() -> list[str]:
        concerns = store.check_server()
        store.check_writable()
        return concerns

    for concern in await_redis(check):
        if name == "coordinator":
            log.warning("%s", concern)
    # The others report an outage from their own loops.
    with stopping_at_newer_format(store, quiet=name not in ("flower", "web")):
        yield store
