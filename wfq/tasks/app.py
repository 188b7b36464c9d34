"""The Celery app that workers and Flower share."""

import ssl
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from celery.loaders.base import BaseLoader
from kombu import Queue

from wfq.tasks.hints import celery_queue


class _Loader(BaseLoader):  # type: ignore[misc]
    def read_configuration(self, env: str = "") -> dict[str, object]:
        return {}


class _App(Celery):  # type: ignore[misc]
    """Deaf to the CELERY_* variables, which are for a Celery app that users' actions may use."""

    def __init__(self, broker: str) -> None:
        self._fleet_broker = broker
        super().__init__(
            "wfq",
            broker=broker,
            backend="disabled",
            loader=_Loader,
            fixups=[],
            set_as_current=False,
        )

    def _connection(self, url: str, *args: Any, **kwargs: Any) -> Any:
        return super()._connection(self._fleet_broker, *args, **kwargs)


def make_app(url: str, prefix: str) -> Celery:
    app = _App(_in_kombus_terms(url))
    app.conf.update(
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={
            "global_keyprefix": prefix,
            "priority_steps": [0],
            "socket_timeout": 5,
            "socket_connect_timeout": 5,
            "socket_keepalive": True,
            "health_check_interval": 5,
            # With retries, redis-py reconnects a reset pub/sub socket by itself and then blocks the
            # event loop on it for good. Without, the error reaches Celery, which reconnects.
            "retry_on_timeout": False,
            # Between tries to reconnect, which would otherwise grow to 30 s apart.
            "interval_start": 1,
            "interval_step": 0,
            "interval_max": 1,
        },
        # Late acknowledgements and prefetched messages crash a worker when Redis restarts.
        task_acks_late=False,
        worker_disable_prefetch=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_disable_rate_limits=True,
        worker_send_task_events=True,
        task_ignore_result=True,
    )
    if url.startswith("rediss://") and "ssl_cert_reqs=" not in url:
        # Celery alone would not verify the server's certificate.
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
    return app


def _in_kombus_terms(url: str) -> str:
    """redis-py also takes a Unix socket, and a database in the query."""
    place, _, query = url.partition("?")
    options = dict(parse_qsl(query))
    if place.startswith("unix://"):
        place = place.replace("unix://", "redis+socket://", 1)
        options["virtual_host"] = options.pop("db", "0")
    elif "db" in options:
        place = urlsplit(place)._replace(path=f"/{options.pop('db')}").geturl()
    return f"{place}?{urlencode(options)}" if options else place


def hint_queue(queue: str) -> Queue:
    """Unacknowledged, since wfq itself sends again what was not claimed."""
    return Queue(celery_queue(queue), no_ack=True, no_declare=True)
