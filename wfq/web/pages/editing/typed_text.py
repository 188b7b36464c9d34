"""A file's text in a browser's text area, which knows one line end and no byte-order mark."""

import codecs
import difflib
import re
from collections import Counter
from itertools import islice

from wfq.definition.source import end_of
from wfq.model.errors import WfqError

_LINE_END = re.compile(r"(\r\n?|\n)")
_STAND_IN = "\N{REPLACEMENT CHARACTER}"
_MOST_SHOWN = 400
_MOST_LINES, _MOST_CHANGED = 10_000, 1000  # Comparing takes time by their product.


def levelled(text: str) -> str:
    return _LINE_END.sub("\n", text)


def shown(content: bytes) -> str:
    return levelled(content.decode("utf-8-sig", errors="replace"))


def as_content(typed: str, before: bytes) -> bytes:
    """A line that the file had keeps its end, and a new one gets the file's usual end."""
    _require_nothing_lost(typed, before)
    parts = _LINE_END.split(before.decode("utf-8-sig", errors="replace"))
    ends: dict[str, list[str]] = {}
    for line, end in reversed(list(zip(parts[::2], parts[1::2], strict=False))):
        ends.setdefault(line, []).append(end)
    usual = Counter(parts[1::2] or ["\n"]).most_common(1)[0][0]
    *lines, last = levelled(typed).split("\n")
    text = "".join(line + (ends[line].pop() if ends.get(line) else usual) for line in lines) + last
    return (codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b"") + text.encode()


def differences(typed: str, content: bytes) -> list[str]:
    """What saving the typed text would do to this content."""
    now, mine = shown(content).split("\n"), levelled(typed).split("\n")
    if max(len(now), len(mine)) > _MOST_LINES or len(set(now) ^ set(mine)) > _MOST_CHANGED:
        return ["The texts are too long or too different to compare here."]
    lines = list(islice(difflib.unified_diff(now, mine, n=2, lineterm=""), 2, _MOST_SHOWN))
    return [*lines, "… and more"] if len(lines) + 2 == _MOST_SHOWN else lines


def _require_nothing_lost(typed: str, before: bytes) -> None:
    lossy = b"\0" in before or shown(before).count(_STAND_IN) > before.count(_STAND_IN.encode())
    if lossy and _STAND_IN in typed:
        line, _ = end_of(typed.partition(_STAND_IN)[0])
        raise WfqError(
            f"Line {line} has {_STAND_IN} in place of a character that was not UTF-8 text, so "
            "nothing was written. Type that character again."
        )
