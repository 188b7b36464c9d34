"""A worker whose connections die with no goodbye, as when a Mac sleeps or changes networks."""

import contextlib
import select
import socket
import threading
from urllib.parse import urlsplit

import pytest


class Link:
    """A relay to Redis. After `cut`, old connections swallow what is written, or close on it."""

    def __init__(self, redis_port, swallows):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._redis = ("127.0.0.1", redis_port)
        self._swallows = swallows
        self._cuts = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._cuts += 1

    def close(self):
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=(near, self._cuts), daemon=True).start()

    def _relay(self, near, cuts):
        with near, contextlib.suppress(OSError):
            with socket.create_connection(self._redis) as far:
                while cuts == self._cuts:
                    for end in select.select([near, far], [], [], 0.02)[0]:
                        if not (data := end.recv(65536)):
                            return
                        (far if end is near else near).sendall(data)
            while near.recv(65536) and self._swallows:
                pass


@pytest.mark.parametrize("swallows", [True, False])
def test_a_worker_takes_steps_again_after_its_connections_die(fleet, swallows):
    port = urlsplit(fleet.url).port
    with contextlib.closing(Link(port, swallows)) as link:
        fleet.deploy("w")
        fleet.start("coordinator")
        relayed = fleet.url.replace(f":{port}/", f":{link.port}/")
        worker = fleet.start("worker", env={"WFQ_REDIS_URL": relayed})
        for _ in range(2):
            fleet.client.enqueue("w").result(50)
            link.cut()
        fleet.client.enqueue("w").result(50)
        assert worker.poll() is None
