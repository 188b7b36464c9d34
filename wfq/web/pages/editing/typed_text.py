"""A file's text in a browser's text area, which knows one line end and no byte-order mark."""

import codecs
import re
from collections import Counter

_LINE_END = re.compile(r"(\r\n?|\n)")


def levelled(text: str) -> str:
    return _LINE_END.sub("\n", text)


def shown(content: bytes) -> str:
    return levelled(content.decode("utf-8-sig", errors="replace"))


def as_content(typed: str, before: bytes) -> bytes:
    """A line that the file had keeps its end, and a new one gets the file's usual end."""
    parts = _LINE_END.split(before.decode("utf-8-sig", errors="replace"))
    ends: dict[str, list[str]] = {}
    for line, end in reversed(list(zip(parts[::2], parts[1::2], strict=False))):
        ends.setdefault(line, []).append(end)
    usual = Counter(parts[1::2] or ["\n"]).most_common(1)[0][0]
    *lines, last = levelled(typed).split("\n")
    text = "".join(line + (ends[line].pop() if ends.get(line) else usual) for line in lines) + last
    return (codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b"") + text.encode()
