"""Flower on the fleet's app: behind a password, and read-only."""

import asyncio
import contextlib
import errno
import time
from collections.abc import Callable
from urllib.parse import quote

from celery.events import EventReceiver
from flower.app import Flower
from flower.events import Events
from flower.options import options
from flower.urls import settings
from flower.views import BaseHandler
from tornado.ioloop import IOLoop, PeriodicCallback

from wfq.ledger.store import Store
from wfq.model.errors import WfqError
from wfq.model.signals import on_stop_signal
from wfq.tasks.app import make_app

USER = "wfq"
USUAL_PORT = 5555
TASKS_KEPT = 5000  # Each takes about 6 kB, and Flower would keep 100,000.

_SILENCE_SECONDS = 8  # Each worker sends a heartbeat every 2 s.
_PAUSE_SECONDS = 0.5


class _Events(Events):  # type: ignore[misc]
    """Flower's own waits for ever on a link that died silently, and ever longer in an outage."""

    def run(self) -> None:
        while True:
            with contextlib.suppress(Exception), self.capp.connection() as connection:
                receiver = EventReceiver(connection, {"*": self.on_event}, app=self.capp)
                receiver.capture(timeout=_SILENCE_SECONDS)
            time.sleep(_PAUSE_SECONDS)


class _Queues:
    """What Flower's broker page asks of a broker."""

    def __init__(self, store: Store) -> None:
        self._store = store

    async def queues(self, names: list[str]) -> list[dict[str, object]]:
        reads = [("LLEN", self._store.key(name)) for name in names]
        lengths = await asyncio.to_thread(self._store.call_each, reads)
        return [{"name": name, "messages": n} for name, n in zip(names, lengths, strict=True)]


def serve(
    store: Store, address: str, port: int | None, password: str, ready: Callable[[str], None]
) -> None:
    """With no port, take the usual one or else a free one. `ready` is given the URL to open."""
    app = make_app(store.url, store.prefix)
    app.set_default()
    options.address = address
    options.basic_auth = [f"{USER}:{password}"]
    options.read_only = True
    loop = IOLoop.current()
    events = _Events(
        app,
        loop,
        enable_events=False,  # Workers always send them.
        max_workers_in_memory=options.max_workers,
        max_tasks_in_memory=TASKS_KEPT,
    )
    # Flower would make its own connection from a URL, and the app's holds no address or login.
    BaseHandler.get_broker = lambda _: _Queues(store)
    flower = Flower(capp=app, options=options, events=events, io_loop=loop, **settings)
    bound = _listen(flower, [USUAL_PORT, 0] if port is None else [port])

    def meet_new_workers() -> None:
        """Flower's own list has only the workers that were there when it started."""
        for name, worker in flower.events.state.workers.items():
            if worker.alive and name not in flower.workers:
                flower.update_workers(name)

    loop.add_callback(PeriodicCallback(meet_new_workers, 1000).start)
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
