"""One attempt's stderr on its way to Redis. Its start and its end are kept, here and there.

Writing only fills a bounded buffer, so a step never waits for Redis. A piece leaves the outbox
once Redis has answered for it, and until then is sent again unchanged.
"""

import codecs
import threading
from collections import deque

from wfq.ledger import step_logs
from wfq.ledger.store import Store
from wfq.model.runs import AttemptId

KEPT_BYTES = 256 * 1024  # of the start, and again of the end

_PIECE_BYTES = 32 * 1024
_CONTINUING = bytes(range(0x80, 0xC0))  # in UTF-8, no character starts with these
_LONGEST_CHARACTER = 4


class AttemptLog:
    def __init__(self, store: Store, attempt: AttemptId, worker: str) -> None:
        self._store = store
        self._attempt = attempt
        self._worker = worker

        self._writing = threading.Lock()
        self._written = 0
        self._taken = 0  # the offset of `_start`
        self._start = bytearray()
        self._end = bytearray()  # It ends at `_written`.
        self.closed = False

        self._sending = threading.Lock()
        self._outbox: deque[tuple[int, bytes]] = deque()
        self._stored_start = 0
        self._stored_end: deque[tuple[int, int]] = deque()  # each piece's place and cost

    @property
    def unsent(self) -> int:
        if not self._written:
            return 0
        return len(self._start) + len(self._end) + sum(len(d) for _, d in self._outbox.copy())

    def write(self, data: bytes) -> None:
        with self._writing:
            room = 0 if self._end else max(0, KEPT_BYTES - self._written)
            self._start += data[:room]
            self._end += data[room:]
            del self._end[:-KEPT_BYTES]
            self._written += len(data)

    def send(self) -> None:
        """Send all that was written by now. What an error interrupts goes with the next call."""
        if not self._written:
            return
        with self._sending:
            self._empty_outbox()
            self._fill_outbox()
            self._empty_outbox()

    def _fill_outbox(self) -> None:
        with self._writing:
            offset, data = self._taken, bytes(self._start)
            if offset + len(data) + len(self._end) < self._written:
                self._post(offset, data)
                first = self._end[: _LONGEST_CHARACTER - 1]
                data = bytes(first.lstrip(_CONTINUING) + self._end[len(first) :])
                offset = self._written - len(data)
            else:
                data += self._end
            rest = self._post(offset, data)
            if rest and self.closed:
                self._outbox.append((self._written - len(rest), rest))
                rest = b""
            self._taken = self._written - len(rest)
            self._start, self._end = bytearray(rest), bytearray()

    def _post(self, offset: int, data: bytes) -> bytes:
        """Gives back a last character that is not yet whole."""
        while whole := codecs.utf_8_decode(data[:_PIECE_BYTES], "replace", False)[1]:
            self._outbox.append((offset, data[:whole]))
            offset, data = offset + whole, data[whole:]
        return data

    def _empty_outbox(self) -> None:
        while self._outbox:
            offset, data = self._outbox[0]
            cost = len(data) + step_logs.OVERHEAD
            drop = self._superseded_by(cost)
            place = step_logs.append(self._store, self._attempt, self._worker, offset, data, drop)
            self._outbox.popleft()
            for _ in drop:
                self._stored_end.popleft()
            if offset < KEPT_BYTES and self._stored_start < KEPT_BYTES:
                self._stored_start += cost
            elif place:
                self._stored_end.append((place, cost))

    def _superseded_by(self, cost: int) -> list[int]:
        spare = cost + sum(each for _, each in self._stored_end) - KEPT_BYTES
        places = []
        for place, each in self._stored_end:
            if (spare := spare - each) < 0:
                break
            places.append(place)
        return places
