"""kombu's Redis transport, on the same connections as the store and as hard to stop.

So a URL means the same to both, Sentinel and TLS included, and no password is in Celery's settings,
which Flower shows. Past `maxmemory` Redis refuses transactions and plain writes, so there are none.
"""

import logging
import time
from functools import cached_property, partial
from typing import Any, ClassVar

import kombu
from kombu.transport import redis as stock
from kombu.utils.json import dumps

from wfq.ledger import troubles
from wfq.ledger.endpoint import Endpoint
from wfq.ledger.scripts import FLAGS

log = logging.getLogger(__name__)

_RESUBSCRIBE_SECONDS = 1
_PUT = """
redis.call('LPUSH', KEYS[1], ARGV[1])
if ARGV[2] ~= '' then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
"""


class _Client(stock.PrefixedStrictRedis):  # type: ignore[misc]
    def pipeline(self, transaction: bool = False, shard_hint: None = None) -> Any:
        return super().pipeline(transaction=False)

    def register_script(self, script: str) -> Any:
        return super().register_script(f"{FLAGS}\n{script}")


class _Channel(stock.Channel):  # type: ignore[misc]
    endpoint: ClassVar[Endpoint]
    ack_emulation = False  # No message is acknowledged, and its upkeep takes a lock in Redis.
    do_restore = False  # wfq resends hints. With Redis away, kombu would dump them in a file.
    heard_by = 0  # how many subscribers had the last message that it published
    _forbidden = False
    _subscribe_at = 0.0

    def _get_client(self) -> Any:
        return partial(_Client, global_keyprefix=self.global_keyprefix)

    def _get_pool(self, asynchronous: bool = False) -> Any:
        channel = self

        class Polled:
            def disconnect(self, *args: object, **kwargs: object) -> None:
                super().disconnect(*args, **kwargs)  # type: ignore[misc]
                if asynchronous and channel._registered:
                    channel._on_connection_disconnect(self)

        self.keyprefix_fanout: str = self.keyprefix_fanout.format(db=self.endpoint.db)
        # With retries, redis-py reconnects a reset pub/sub socket by itself and then blocks the
        # event loop on it for good. Without, the error reaches Celery, which reconnects.
        return self.endpoint.pool(
            Polled, retry_on_timeout=False, health_check_interval=self.health_check_interval
        )

    @cached_property
    def _push(self) -> Any:
        return self._create_client().register_script(_PUT)

    def _put(self, queue: str, message: object, **_: object) -> None:
        """Only replies to remote control come this way. Hints are queued by the coordinator."""
        self._push([queue], [dumps(message), self._expires.get(queue, "")])

    def _put_fanout(self, exchange: str, message: object, routing_key: str, **_: object) -> None:
        topics, text = self._get_publish_topics(exchange, routing_key), dumps(message)
        with self.conn_or_acquire() as client:
            self.heard_by = sum(client.publish(topic, text) for topic in topics)

    def _subscribe(self) -> None:
        if time.monotonic() >= self._subscribe_at:
            super()._subscribe()

    def _receive_one(self, client: object) -> Any:
        """Only Flower needs subscriptions, so a refused one is tried later and stops no steps."""
        try:
            return super()._receive_one(client)
        except self.ResponseError as error:
            if error.status_code not in ("NOPERM", "OOM"):
                raise
            # The store never subscribes, so nothing else would name a forbidden channel.
            if error.status_code == "NOPERM" and not _Channel._forbidden:
                _Channel._forbidden = True
                log.warning("%s", troubles.explain(error, self.endpoint))
            self._subscribe_at = time.monotonic() + _RESUBSCRIBE_SECONDS
            return None


class _Transport(stock.Transport):  # type: ignore[misc]
    Channel: type[_Channel]
    # Celery would end on a refusal such as READONLY or BUSY, which passes as an outage does.
    connection_errors = stock.Transport.connection_errors + stock.Transport.channel_errors
    default_connection_params: ClassVar[dict[str, object]] = {}  # kombu's name a host and a port
    can_parse_url = True  # so that kombu asks `as_uri` what to show

    def as_uri(self, *_: object) -> str:
        return self.Channel.endpoint.address


class Connection(kombu.Connection):  # type: ignore[misc]
    def ensure_connection(self, *args: Any, **kwargs: Any) -> Any:
        """Celery's consumer passes no intervals, and kombu then ignores the transport's options."""
        intervals = {k: v for k, v in self.transport_options.items() if k.startswith("interval_")}
        return super().ensure_connection(*args, **intervals | kwargs)

    def info(self) -> dict[str, object]:
        """For Flower, as JSON, which the transport's class is not."""
        return {**super().info(), "transport": "wfq", "hostname": self.as_uri()}


def transport_to(endpoint: Endpoint) -> type:
    channel = type("Channel", (_Channel,), {"endpoint": endpoint})
    return type("Transport", (_Transport,), {"Channel": channel})
