"""Flower on the fleet's app: behind a password, and read-only."""

import errno
from collections.abc import Callable
from urllib.parse import quote

from flower.app import Flower
from flower.options import options
from flower.urls import settings
from tornado.ioloop import PeriodicCallback

from wfq.ledger.store import Store
from wfq.model.errors import WfqError
from wfq.model.signals import on_stop_signal
from wfq.tasks.app import make_app

USER = "wfq"
USUAL_PORT = 5555


def serve(
    store: Store, address: str, port: int | None, password: str, ready: Callable[[str], None]
) -> None:
    """With no port, take the usual one or else a free one. `ready` is given the URL to open."""
    app = make_app(store.url, store.prefix)
    app.set_default()
    options.address = address
    options.basic_auth = [f"{USER}:{password}"]
    options.read_only = True
    options.enable_events = False  # Workers always send them.
    flower = Flower(capp=app, options=options, **settings)
    bound = _listen(flower, [USUAL_PORT, 0] if port is None else [port])

    def meet_new_workers() -> None:
        """Flower's own list has only the workers that were there when it started."""
        for name, worker in flower.events.state.workers.items():
            if worker.alive and name not in flower.workers:
                flower.update_workers(name)

    loop = flower.io_loop
    loop.add_callback(PeriodicCallback(meet_new_workers, 500).start)
    host = f"[{address}]" if ":" in address else address
    loop.add_callback(ready, f"http://{USER}:{quote(password, safe='')}@{host}:{bound}")
    on_stop_signal(lambda: loop.add_callback(flower.stop))
    flower.start()


def _listen(flower: Flower, ports: list[int]) -> int:
    options.port, *others = ports
    try:
        return int(flower.start_http_server())
    except OSError as error:
        if others and error.errno == errno.EADDRINUSE:
            return _listen(flower, others)
        raise WfqError(
            f"Flower cannot listen on {options.address}, port {options.port}: {error.strerror}. "
            "Give another --address or --port."
        ) from None
