"""What a command prints. The answer goes to stdout, and all else to stderr."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TextIO

from wfq.model.printable import printable as printable


class Reply(NamedTuple):
    data: Mapping[str, object]  # for --json
    text: str = ""  # otherwise
    ok: bool = True
    aside: str = ""  # with `text`, on stderr

    @staticmethod
    def failure(message: str, **more: object) -> "Reply":
        return Reply({"error": message, **more}, ok=False, aside=message)


def show(reply: Reply, as_json: bool) -> None:
    if as_json:
        print(json.dumps({"ok": reply.ok, **reply.data}), flush=True)
        return
    if reply.aside:
        say(reply.aside)
    if reply.text:
        _write(sys.stdout, reply.text)


def say(text: str) -> None:
    _write(sys.stderr, text)


def visible(text: str) -> str:
    """An input may come from a stranger. No character in it may hide, or reorder what is read."""
    return "".join(c if c.isprintable() or c in "\n\t" else json.dumps(c)[1:-1] for c in text)


def pretty(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def table(rows: Iterable[Sequence[object]], heading: Sequence[str] = (), indent: str = "") -> str:
    """Aligned columns. Nothing is cut or wrapped, so ids can be copied and lines searched."""
    lines = [["" if cell is None else str(cell) for cell in row] for row in (heading, *rows) if row]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def elapsed(milliseconds: int | None) -> str:
    if milliseconds is None:
        return ""
    if milliseconds < 1000:
        return f"{milliseconds}ms"
    if milliseconds < 60_000:
        return f"{milliseconds / 1000:.1f}s"
    minutes, seconds = divmod(milliseconds // 1000, 60)
    return f"{minutes}m{seconds:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    line = printable(text).encode(encoding, "backslashreplace").decode(encoding)
    print(line, file=stream, flush=True)
