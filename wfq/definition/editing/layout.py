"""Where each value of a definition stands in its text.

Positions come from the reader's own parser, so whatever can be read can be edited.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_GAP = re.compile(r"(?:\s+|#[^\r\n]*)*")


@dataclass
class Node:
    start: int
    end: int
    style: str  # a scalar's quote, | or >, else empty; a collection's bracket, or "block"
    entries: "list[Entry]" = field(default_factory=list)

    @property
    def is_inline(self) -> bool:
        return self.style not in ("block", "|", ">")


@dataclass
class Entry:
    """A key and its value, or a list's item."""

    start: int  # of the key, of the dash, or of an item between brackets
    key: str | None
    head_end: int  # just past the colon or the dash
    node: Node


class Layout:
    """The text must be one that `read_yaml` accepts."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._newline = found[0] if (found := re.search("\r\n|\r|\n", text)) else "\n"
        self._lines = [0, *(found.end() for found in _BREAK.finditer(text)), len(text)]
        self._next: Any = _Parser(text).get_event
        while not isinstance(event := self._next(), yaml.CollectionStartEvent):
            pass
        self.root = self._node(event)

    def line_start(self, at: int) -> int:
        return max(self.text.rfind("\n", 0, at), self.text.rfind(self._newline[-1], 0, at)) + 1

    def line_end(self, at: int) -> int:
        return found.start() if (found := _BREAK.search(self.text, at)) else len(self.text)

    def next_line(self, at: int) -> int:
        return found.end() if (found := _BREAK.search(self.text, at)) else len(self.text)

    def newline_at(self, at: int) -> str:
        """How this line ends, since a file may mix its line ends."""
        written = self.text[self.line_end(at) : self.next_line(at)]
        return written if written in ("\n", "\r\n") else self._newline

    def before(self, at: int) -> str:
        return self.text[self.line_start(at) : at]

    def after(self, at: int) -> str:
        return self.text[at : self.line_end(at)]

    def past_gap(self, at: int) -> int:
        """The next position that is neither white space nor in a comment."""
        return found.end() if (found := _GAP.match(self.text, at)) else at

    def _node(self, event: Any) -> Node:
        start = self._offset(event.start_mark)
        if type(event) is yaml.ScalarEvent:
            return self._scalar(start, self._offset(event.end_mark), event.style or "")
        is_mapping = type(event) is yaml.MappingStartEvent
        node = Node(start, start, self.text[start] if event.flow_style else "block")
        if event.flow_style and self._offset(event.end_mark) == start:
            node.style = "pair"  # as in [a: b], which has no braces of its own
        while not isinstance(event := self._next(), yaml.CollectionEndEvent):
            if is_mapping:
                colon = self.past_gap(self._offset(event.end_mark))
                head = self._offset(event.start_mark), event.value, colon + 1
                event = self._next()
            elif node.style == "block":
                dash = self.past_gap(node.end)
                head = dash, None, dash + 1
            else:
                head = self._offset(event.start_mark), None, self._offset(event.start_mark)
            node.entries.append(Entry(*head, self._node(event)))
            node.end = node.entries[-1].node.end
        if node.style in ("[", "{"):
            node.end = self._offset(event.end_mark)
        return node

    def _scalar(self, start: int, end: int, style: str) -> Node:
        if style in ("|", ">"):
            # The parser counts the blank lines below as the scalar's, and only |+ keeps them.
            written = self.text[start:end]
            if "+" in written.split(None, 1)[0]:
                end = start + len(written.rstrip(" ").removesuffix("\n").removesuffix("\r"))
            else:
                end = self.line_end(start + len(written.rstrip()))
        return Node(start, end, style)

    def _offset(self, mark: Any) -> int:
        return int(self._lines[mark.line] + mark.column)
