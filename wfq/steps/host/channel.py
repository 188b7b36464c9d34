"""An action process's end of its socket to the worker."""

import os
import threading

from wfq.steps.messages import Reply, Request, Unpacker, Withdrawal, pack

_CHUNK = 65536


class Channel:
    def __init__(self, fd: int, bookmark: int) -> None:
        self.fd = fd
        self._bookmark = bookmark
        self.is_open = True
        self._unpacker = Unpacker()
        self._sending = threading.RLock()
        os.set_inheritable(fd, False)
        os.set_inheritable(bookmark, False)
        os.register_at_fork(after_in_child=self._disown)

    def mark_started(self, number: int) -> None:
        os.lseek(self._bookmark, number, os.SEEK_SET)

    def send(self, reply: Reply) -> None:
        if not self.is_open:
            return
        unsent = memoryview(pack(reply))
        try:
            with self._sending:
                while unsent:
                    unsent = unsent[os.write(self.fd, unsent) :]
        except ConnectionError:  # `receive` finds that the worker is gone.
            return

    def receive(self) -> list[Request | Withdrawal] | None:
        """The messages that one read completes, or None once the worker has hung up."""
        try:
            data = os.read(self.fd, _CHUNK) if self.is_open else b""
        except ConnectionError:
            return None
        if not data:
            return None
        return [
            Withdrawal._make(fields) if len(fields) == 1 else Request._make(fields)
            for fields in self._unpacker.feed(data)
        ]

    def _disown(self) -> None:
        """A copy that an action forks must not answer in its parent's name."""
        if self.is_open:
            self.is_open = False
            os.close(self.fd)
