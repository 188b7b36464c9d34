"""The web service: the application on a socket, until it is asked to stop."""

import asyncio
import contextlib
import errno
import ipaddress
import logging
import resource
import socket
import ssl
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import FrameType

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.h11_impl import H11Protocol

from wfq.model.errors import WfqError
from wfq.model.signals import on_stop_signal

log = logging.getLogger(__name__)

USUAL_PORT = 8700
IDLE_SECONDS = 75  # Longer than a proxy's usual 60, so that it is the proxy that closes.

_DRAIN_SECONDS = 5
_MOST_FILES = 10_240  # which is all that macOS grants
_NO_PAIR = "they are not a certificate and its key"


@dataclass(frozen=True)
class Listening:
    address: str = "127.0.0.1"
    port: int | None = None  # the usual one, or else a free one
    certificate: str | None = None
    key: str | None = None
    proxies: Sequence[str] = ()  # whose X-Forwarded-For is believed, besides this machine's
    root_path: str = ""


class _Connection(H11Protocol):
    """uvicorn's own timer starts only after a reply, and any byte stops it for good."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._patience = self.loop.call_later(IDLE_SECONDS, self._close_if_idle)

    def on_response_complete(self) -> None:
        self._patience.cancel()
        if not self.transport.is_closing():
            self._patience = self.loop.call_later(IDLE_SECONDS, self._close_if_idle)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._patience.cancel()
        super().connection_lost(exc)

    def _close_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI, how: Listening, ready: Callable[[], None]) -> None:
        config = uvicorn.Config(
            app,
            http=_Connection,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",  # It warns of each malformed request, and each offer of HTTP/2.
            access_log=False,  # It would quote the query.
            server_header=False,
            forwarded_allow_ips=["127.0.0.1", "::1", *how.proxies],
            root_path=how.root_path,
            ssl_certfile=how.certificate,
            ssl_keyfile=how.key,
            ssl_keyfile_password="\0",  # With none, OpenSSL would ask at the terminal.
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
        try:
            config.load()
        except OSError as error:
            cause = _NO_PAIR if isinstance(error, ssl.SSLError) else error.strerror
            raise WfqError(
                f"Cannot use {how.certificate} and {how.key or 'the key in it'} for TLS: {cause}. "
                "Give a PEM certificate with --tls-cert, and its unencrypted key with --tls-key."
            ) from None
        super().__init__(config)
        self._watch = app.state.served.watch
        self._ready = ready
        self._wake: Callable[[], object] = lambda: None

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._ready()

    async def main_loop(self) -> None:
        """uvicorn's own wakes ten times a second to look for a signal."""
        loop, signalled = asyncio.get_running_loop(), asyncio.Event()
        self._wake = lambda: loop.is_closed() or loop.call_soon_threadsafe(signalled.set)
        while not await self.on_tick(0):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(signalled.wait(), 1)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        self._wake()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._watch.close()
        await super().shutdown(sockets)


def serve(app: FastAPI, how: Listening, ready: Callable[[str], None]) -> None:
    """`ready` is given the URL."""
    _allow_many_connections()
    with listen(how.address, [USUAL_PORT, 0] if how.port is None else [how.port]) as listener:
        host, port = listener.getsockname()[:2]
        if not (how.certificate or how.proxies or ipaddress.ip_address(host).is_loopback):
            mend = "Give --tls-cert and --tls-key, or put a proxy with TLS in front."
            log.warning("Tokens sent to %s travel unencrypted. %s", host, mend)
        place = f"[{how.address}]" if ":" in how.address else how.address
        url = f"{'https' if how.certificate else 'http'}://{place}:{port}"
        server = Server(app, how, lambda: ready(url))
        # uvicorn raises the signal again once it has stopped, which would kill the process.
        on_stop_signal(lambda: setattr(server, "should_exit", True))
        server.run([listener])


def listen(address: str, ports: list[int]) -> socket.socket:
    port, *others = ports
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except (OSError, TypeError, UnicodeError) as error:
        if others and getattr(error, "errno", None) == errno.EADDRINUSE:
            return listen(address, others)
        cause = (getattr(error, "strerror", "") or "that is no host's name").partition(" (")[0]
        raise WfqError(
            f"Cannot listen on port {port} of {address}: {cause}. "
            "Give another --port, or an --address of this machine."
        ) from None
    # asyncio does this only for sockets that it made. Without it, each reply is 40 ms late.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    most = _MOST_FILES if hard == resource.RLIM_INFINITY else hard
    if 0 <= soft < most:
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
