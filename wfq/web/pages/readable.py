"""A value laid out for a person who must judge it. It may come from a stranger."""

import json
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup

from wfq.model.values import Json

_MOST_PARTS = 5000
_MOST_CHARACTERS = 300_000
_DEEPEST = 6  # Past this, a phone has no room to indent.

_ASIDE = Markup('<span class="muted">{}</span>')
_ESCAPE = Markup('<mark title="Characters that would not be seen">{}</mark>')


@dataclass(frozen=True)
class Readable:
    html: Markup
    is_whole: bool


def readable(value: Json) -> Readable:
    layout = _Layout()
    return Readable(layout.of(value, 0), layout.is_whole)


def revealed(text: str) -> Markup:
    """No character in it can hide, or reorder what is read."""
    runs = groupby(text.replace("\r\n", "\n"), lambda c: c.isprintable() or c in "\n\t")
    parts = ((seen, "".join(run)) for seen, run in runs)
    return Markup().join(t if seen else _ESCAPE.format(json.dumps(t)[1:-1]) for seen, t in parts)


class _Layout:
    def __init__(self) -> None:
        self.is_whole = True
        self._parts, self._characters = _MOST_PARTS, _MOST_CHARACTERS

    def of(self, value: Json, depth: int) -> Markup:
        if value in ("", [], {}):
            return _ASIDE.format({"": "empty text", "[]": "empty list"}.get(str(value), "empty"))
        if isinstance(value, str):
            size = "long" if len(value) > 60 else ""
            return Markup('<span class="wraps {}">{}</span>').format(size, self._text(value))
        if not isinstance(value, dict | list) or depth >= _DEEPEST:
            text = self._text(json.dumps(value, ensure_ascii=False))
            return Markup('<span class="literal">{}</span>').format(text)
        rows = []
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            self._parts -= 1
            if self._parts < 0 or self._characters <= 0:
                self.is_whole = False
                break
            if isinstance(key, int):
                rows.append(Markup("<li>{}</li>").format(self.of(member, depth + 1)))
            else:
                row = Markup("<div><dt>{}</dt><dd>{}</dd></div>")
                rows.append(row.format(self._text(key or '""'), self.of(member, depth + 1)))
        outer = Markup("<dl>{}</dl>") if isinstance(value, dict) else Markup("<ol>{}</ol>")
        return outer.format(Markup().join(rows))

    def _text(self, text: str) -> Markup:
        room = max(0, self._characters)
        self._characters -= len(text)
        self.is_whole &= len(text) <= room
        return revealed(text[:room]) + ("" if len(text) <= room else "…")
