"""The end of what an attempt wrote to stderr, in bounded memory and with secrets masked."""

import json
import os
import re
from collections.abc import Iterable

TAIL_BYTES = 4096
_MASK = b"***"


class Tail:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        # An exception or a log line often shows a value escaped, as repr or JSON writes it.
        spellings = {
            os.fsencode(spelling)
            for secret in secrets
            for spelling in (secret, secret.strip(), repr(secret)[1:-1], json.dumps(secret)[1:-1])
            if spelling
        }
        self._secrets = sorted(spellings, key=len, reverse=True)
        # A secret that straddles the cut has to be kept whole to be recognised.
        self._kept = TAIL_BYTES + max(map(len, spellings), default=0)
        self._data = b""

    def write(self, data: bytes) -> None:
        self._data = (self._data + data)[-self._kept :]

    def note(self, text: str) -> None:
        """Add wfq's own words, on a line of their own."""
        if not text:
            return
        if self._data and not self._data.endswith(b"\n"):
            self.write(b"\n")
        self.write(text.rstrip("\n").encode(errors="backslashreplace") + b"\n")

    def opening(self, data: bytes, length: int) -> str:
        """About the first `length` bytes of other output, never ending inside a secret."""
        for start, end in self._spans(data[: length + self._kept]):
            if start < length < end:
                length = end
        return data[:length].decode(errors="replace")

    def text(self) -> str:
        shown = bytearray()
        position = max(len(self._data) - TAIL_BYTES, 0)
        for start, end in self._spans(self._data):
            if end > position:
                shown += self._data[position:start] + _MASK
                position = end
        shown += self._data[position:]
        return shown[-TAIL_BYTES:].decode(errors="replace")

    def _spans(self, data: bytes) -> list[tuple[int, int]]:
        if not (data and self._secrets):
            return []
        pattern = b"|".join(map(re.escape, self._secrets))
        return [match.span() for match in re.finditer(pattern, data)]
