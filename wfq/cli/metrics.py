"""`wfq metrics`: the fleet's Prometheus metrics, printed once or served."""

from argparse import Namespace

from prometheus_client import CollectorRegistry, generate_latest, start_http_server

from wfq.cli.arguments import UsageError
from wfq.cli.newer_format import stopping_at_newer_format
from wfq.cli.output import Reply, show
from wfq.cli.service_log import start_logging
from wfq.ledger.store import Store
from wfq.local.address import require_fleet
from wfq.model.errors import WfqError
from wfq.model.settings import Settings
from wfq.model.signals import stop_event
from wfq.monitor.metrics import FleetCollector, Scrape


def metrics(args: Namespace) -> Reply | None:
    if args.port is None and args.address:
        raise UsageError("--address goes with --port.")
    address = require_fleet(Settings.read(args.dir))
    store = Store(address.redis_url, address.prefix)
    if args.port is None:
        return _once(FleetCollector(store).scrape())
    _serve(store, args)
    return None


def _once(scrape: Scrape) -> Reply:
    """An outage is printed too, so that a textfile does not go on showing a healthy fleet."""
    samples = [
        {"name": sample.name, "labels": sample.labels, "value": sample.value}
        for metric in scrape.metrics
        for sample in metric.samples
    ]
    data = {"samples": samples, **({"error": scrape.error} if scrape.error else {})}
    return Reply(data, generate_latest(scrape).decode().rstrip(), not scrape.error, scrape.error)


def _serve(store: Store, args: Namespace) -> None:
    start_logging("metrics", args.log_format)
    stop, host = stop_event(), args.address or "127.0.0.1"
    collector, registry = FleetCollector(store), CollectorRegistry()
    registry.register(collector)
    try:
        server, _ = start_http_server(args.port, host, registry)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "that is no host's name"
        raise WfqError(
            f"Cannot listen on port {args.port} of {host}: {cause}. "
            "Give another --port, or an --address of this machine."
        ) from None
    with server, stopping_at_newer_format(store, quiet=True):
        url = f"http://{f'[{host}]' if ':' in host else host}:{server.server_port}/metrics"
        show(Reply({"metrics_url": url}, f"Metrics are at {url}"), args.json)
        collector.collect()  # A wrong URL is logged now, and not at the first scrape.
        # A signal that comes just before a wait begins, or to another thread, does not end it.
        while not stop.wait(1):
            pass
        server.shutdown()
