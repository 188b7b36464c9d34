"""A TCP relay between one machine and Redis, on loopback, that can fail as a network does."""

import contextlib
import random
import selectors
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue
from urllib.parse import urlsplit

Span = list[float]  # from and until, by the wall clock


@dataclass(eq=False)
class _Connection:
    near: socket.socket
    far: socket.socket
    script: bytes = b""  # the last request, if it had one
    dead: list[Span] | None = None  # once half-open: where to note that it was written to
    swallowing: Span | None = None
    delayed: deque[tuple[float, socket.socket, bytes]] = field(default_factory=deque)


class Link:
    """Any thread may call it. The relay's own thread does the work, and reads the attributes."""

    def __init__(self, redis_url: str) -> None:
        port = urlsplit(redis_url).port
        self._redis = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = redis_url.replace(f":{port}/", f":{self._listener.getsockname()[1]}/")
        self.refusing = False
        self.delay = 0.0  # each way
        self.stalled_until = 0.0  # monotonic. What was sent arrives then, even if its sender left
        self.loses_reply: Callable[[], bool] = lambda: False  # asked at each reply to a script
        self.withholds_reply: Callable[[bytes], bool] = lambda _: False  # the same, with the script
        self._connections: set[_Connection] = set()
        self._orders: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._listener, selectors.EVENT_READ)
        self._open = True
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def reset(self) -> None:
        """Close every connection, so that both ends know."""

        def drop_all() -> None:
            for connection in list(self._connections):
                self._drop(connection)

        self._order(drop_all)

    def deaden(self, silences: list[Span], share: float = 1, seed: float = 0) -> None:
        """Leave connections half-open for good. Each wait on one is added to `silences`."""

        def choose() -> None:
            chance = random.Random(seed)
            for connection in self._connections:
                if connection.dead is None and chance.random() < share:
                    connection.dead = silences
                    connection.delayed.clear()

        self._order(choose)

    def close(self) -> None:
        self.reset()
        self._open = False
        self._thread.join()
        self._selector.close()
        self._listener.close()

    def _order(self, work: Callable[[], object]) -> None:
        done = threading.Event()
        self._orders.put(work)
        self._orders.put(done.set)
        done.wait()

    def _serve(self) -> None:
        while self._open:
            waiting = [each for each in self._connections if each.delayed]
            for connection in waiting:
                while connection.delayed and connection.delayed[0][0] <= time.monotonic():
                    self._deliver(connection, *connection.delayed.popleft()[1:])
            for key, _ in self._selector.select(0.005 if waiting else 0.05):
                if key.data is None:
                    self._accept()
                elif key.data[0] in self._connections:
                    self._receive(*key.data)
            while not self._orders.empty():
                self._orders.get()()

    def _accept(self) -> None:
        with contextlib.suppress(OSError), contextlib.ExitStack() as closing:
            near = closing.enter_context(self._listener.accept()[0])
            if self.refusing:
                return
            far = closing.enter_context(socket.create_connection(self._redis, timeout=1))
            connection = _Connection(near, far)
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                end.settimeout(1)
            for end in (near, far):
                self._selector.register(end, selectors.EVENT_READ, (connection, end))
            self._connections.add(connection)
            closing.pop_all()

    def _receive(self, connection: _Connection, end: socket.socket) -> None:
        try:
            data = end.recv(1 << 18)
        except OSError:
            data = b""
        if not data:
            self._selector.unregister(end)
        outward = end is connection.near
        if connection.dead is not None:
            if outward and not data:
                self._drop(connection)
            elif data and not connection.swallowing:
                connection.swallowing = [time.time(), time.time()]
                connection.dead.append(connection.swallowing)
            return
        if outward:
            connection.script = data if b"\r\nEVAL" in data else b""
        elif connection.script and self.loses_reply():
            self._drop(connection)
            return
        elif connection.script and data and self.withholds_reply(connection.script):
            return
        other = connection.far if outward else connection.near
        if self.delay or connection.delayed or self.stalled_until > time.monotonic():
            due = max(time.monotonic() + self.delay, self.stalled_until)
            connection.delayed.append((due, other, data))
        else:
            self._deliver(connection, other, data)

    def _deliver(self, connection: _Connection, end: socket.socket, data: bytes) -> None:
        with contextlib.suppress(OSError):
            if data:
                return end.sendall(data)
        return self._drop(connection)

    def _drop(self, connection: _Connection) -> None:
        self._connections.discard(connection)
        connection.delayed.clear()
        if connection.swallowing:
            connection.swallowing[1] = time.time()
        for end in (connection.near, connection.far):
            with contextlib.suppress(KeyError, ValueError):
                self._selector.unregister(end)
            end.close()
