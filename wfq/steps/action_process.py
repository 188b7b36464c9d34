"""The worker's end of one action process. No call here blocks on what the action does."""

import os
import select
import socket
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, Literal, cast

from wfq.steps.children import CHUNK, Children, drain
from wfq.steps.interpreter import python_running
from wfq.steps.messages import Reply, Request, Unpacker, Withdrawal, pack

Write = Callable[[bytes], object]

_REST_OF_REPLY = 1.0  # seconds


class ActionProcess:
    """Any thread may `post`. One thread at a time reads."""

    def __init__(
        self, children: Children, mode: Literal["plain", "async"], imports: Sequence[str]
    ) -> None:
        self._socket, theirs = socket.socketpair()
        self._bookmark = open(__file__, "rb", buffering=0)  # noqa: PTH123, SIM115
        passed = [theirs.fileno(), self._bookmark.fileno()]

        def spawn() -> subprocess.Popen[bytes]:
            return subprocess.Popen(
                python_running("wfq.steps.host.main", mode, *map(str, passed), *imports),
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=passed,
                start_new_session=True,
            )

        with theirs:
            try:
                # It needs no marks: until it is sent a request, it exits when its socket closes.
                self.child = children.start(spawn, {})
            except BaseException:
                self._socket.close()
                self._bookmark.close()
                raise
        self._printed = cast(IO[bytes], self.child.popen.stdout)
        self._socket.setblocking(False)
        os.set_blocking(self._printed.fileno(), False)
        self._unpacker = Unpacker()
        self._sending = threading.Lock()
        self._unsent: deque[memoryview] = deque()
        self._listening = True
        self._poll, self._polled_for = select.poll(), select.POLLIN
        for fd in (self._socket.fileno(), self._printed.fileno(), self.child.bell.fd):
            self._poll.register(fd, select.POLLIN)

    def post(self, message: Request | Withdrawal) -> None:
        with self._sending:
            self._unsent.append(memoryview(pack(message)))
        self._flush()
        if self._unsent:
            self.child.bell.ring()  # The reader sends the rest.

    def has_started(self, request: Request) -> bool:
        return self._bookmark.tell() == request.number

    def read(self, seconds: float, printed: Write) -> list[Reply]:
        """Wait for replies, the bell or the time. What was printed before a reply comes first."""
        wanted = select.POLLIN | (select.POLLOUT if self._unsent else 0)
        if self._listening and wanted != self._polled_for:
            self._poll.modify(self._socket, wanted)
            self._polled_for = wanted
        replies: list[Reply] = []
        begun = False  # whether the poll saw a reply's start, and so all that was printed before it
        for fd, events in self._poll.poll(seconds * 1000):
            if fd == self.child.bell.fd:
                self.child.bell.silence()
            elif fd == self._socket.fileno():
                begun = events == select.POLLIN
                if not begun:
                    self._flush()
                self._receive(replies)
            elif not drain(fd, printed):
                self._poll.unregister(fd)
        if len(replies) > begun:
            self.read_printed(printed)
        return replies

    def read_remaining(self, printed: Write) -> list[Reply]:
        """The replies that were sent, or begun, by now."""
        replies: list[Reply] = []
        while self._receive(replies) or self._rest_of_reply_arrives():
            pass
        self.read_printed(printed)
        return replies

    def read_printed(self, printed: Write) -> None:
        drain(self._printed.fileno(), printed)

    def dismiss(self) -> None:
        """Have an idle process exit in good order, running its `atexit` functions."""
        with self._sending, suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        with self._sending:
            self._socket.close()
        self._printed.close()
        self._bookmark.close()
        self.child.bell.close()

    def _flush(self) -> None:
        with self._sending:
            while self._unsent:
                try:
                    rest = self._unsent[0][self._socket.send(self._unsent[0]) :]
                except BlockingIOError:
                    return
                except OSError:  # The process is gone, and its bell will say so.
                    self._unsent.clear()
                    return
                if rest:
                    self._unsent[0] = rest
                else:
                    self._unsent.popleft()

    def _receive(self, replies: list[Reply]) -> bool:
        if not self._listening:
            return False
        try:
            data = self._socket.recv(CHUNK)
        except BlockingIOError:
            return False
        except ConnectionError:
            data = b""
        if not data:
            self._listening = False
            self._poll.unregister(self._socket)
        replies.extend(map(Reply._make, self._unpacker.feed(data)))
        return bool(data)

    def _rest_of_reply_arrives(self) -> bool:
        """A large result cannot all be sent while the worker is frozen, yet its step finished."""
        if not (self._listening and self._unpacker.in_mid_message):
            return False
        poll = select.poll()
        poll.register(self._socket, select.POLLIN)
        return bool(poll.poll(_REST_OF_REPLY * 1000))
