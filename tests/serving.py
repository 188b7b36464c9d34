"""The HTTP API on a real socket, served from a thread of the test's own process."""

import asyncio
import contextlib
import secrets
import socket
import threading
from dataclasses import replace

import httpx

from wfq.ledger import tokens
from wfq.model.settings import Settings
from wfq.model.tokens import Token
from wfq.web.app import make_app
from wfq.web.server import Listening, Server


class Api:
    def __init__(self, fleet, app, url, stack):
        self.url = url
        self.app = app
        self.watch = app.state.served.watch
        self._fleet = fleet
        self._stack = stack

    def token(self, *scopes, namespace=None, name=None):
        made = Token(name or f"test-{secrets.token_hex(4)}", scopes or ("admin",), namespace)
        return tokens.create(self._fleet.store, made)

    def caller(self, *scopes, **about):
        return self.bearer(self.token(*scopes, **about))

    def bearer(self, secret):
        headers = {"Authorization": f"Bearer {secret}"} if secret else {}
        client = httpx.Client(
            base_url=self.url, headers=headers, timeout=60, verify=False, trust_env=False
        )
        return self._stack.enter_context(client)


class _Prompt(Server):
    """uvicorn's own stop takes up to 0.3 s, which every test would pay."""

    async def main_loop(self):
        await asyncio.to_thread(self.ended.wait)

    async def shutdown(self, sockets=None):
        self._watch.close()
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.sleep(0)


@contextlib.contextmanager
def serving(fleet, **how):
    settings = replace(Settings.read(fleet.home.root), redis_url=fleet.url, prefix=fleet.prefix)
    app, ready = make_app(fleet.store, settings), threading.Event()
    server = _Prompt(app, Listening(**how), ready.set)
    server.ended = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            assert ready.wait(60)
            with contextlib.ExitStack() as stack:
                yield Api(fleet, app, url, stack)
        finally:
            server.ended.set()
            thread.join()
