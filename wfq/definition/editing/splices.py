"""The cuts that replace, add or drop one entry and leave the text around it alone."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wfq.definition.editing.fragments import Manner
from wfq.definition.editing.layout import Entry, Layout, Node
from wfq.model.values import Json

_NOTHING_MORE = re.compile(r"\s*(#.*)?")


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


class Splicer:
    def __init__(self, layout: Layout, manner: Manner) -> None:
        self._layout = layout
        self._text = layout.text
        self._manner = manner

    def replace(
        self, parent: Node, entry: Entry, value: Json, remark: str | None = None
    ) -> list[Splice]:
        """A remark, even an empty one, stands in for the comment that ends the entry's line."""
        layout, node = self._layout, entry.node
        is_scalar = not isinstance(value, dict | list)
        if parent.is_inline or node.style in ("[", "{") or (node.is_inline and is_scalar):
            cramped = node.start == entry.head_end != entry.start and not self._manner.json
            text = " " * cramped + self._manner.inline(value, node.style)
            if remark is None or (old := self._remark(entry)) is None:
                return [Splice(node.start, node.end, text)]
            return [Splice(node.start, old.end, text + self._text[node.end : old.start] + remark)]
        lines = self._manner.in_block(entry.key, value)
        blank = self._manner.in_block(entry.key, None)[0].removesuffix(" null")
        lines[0] = lines[0].removeprefix(blank)
        first_line = layout.after(node.end if node.is_inline else entry.head_end)
        comment = re.fullmatch(r"(?: +[|>][-+0-9]*)?(\s+#.*)", first_line)
        lines[0] += comment[1] if comment and remark is None else remark or ""
        return [Splice(entry.head_end, layout.line_end(node.end), self._joined(lines, entry))]

    def replace_item(
        self, parent: Node, entry: Entry, value: Json, moved: Entry | None
    ) -> list[Splice]:
        """A comment is about an item and not its place, so only a moved item brings any."""
        remark = self._remark(moved) if moved else None
        cuts = self.replace(parent, entry, value, remark.text if remark else "")
        if not self._layout.before(entry.start).strip():
            heading = self._text[self._heading(moved) : moved.start] if moved else ""
            if heading or self._heading(entry) < entry.start:
                cuts.append(Splice(self._heading(entry), entry.start, heading))
        return cuts

    def insert(self, parent: Node, index: int, key: str | None, value: Json) -> list[Splice]:
        """Into a collection that has entries, so that the new one has this index."""
        if parent.is_inline:
            return self._insert_in_flow(parent, index, key, value)
        layout, near = self._layout, parent.entries[max(index - 1, 0)]
        inline = key is None and near.node.style == "{"
        lines = self._manner.in_block(key, value, inline)
        if index == 0:
            at = self._heading(near) if self._owns_comments(parent, near) else near.start
            return [Splice(at, at, self._joined([*lines, None], near))]
        spaced = parent is not layout.root and index > 1 and self._follows_a_blank(near.start)
        at = self._past_own_comments(near)
        return [Splice(at, at, self._joined(["", *[""] * spaced, *lines], near))]

    def delete(self, parent: Node, index: int) -> list[Splice]:
        """From a collection that has other entries."""
        if parent.is_inline:
            return self._delete_in_flow(parent, index)
        layout, entry = self._layout, parent.entries[index]
        end = layout.line_end(entry.node.end)
        if not layout.before(entry.start).strip():
            if self._owns_comments(parent, entry):
                return [self._whole_lines(self._heading(entry), self._past_own_comments(entry))]
            return [self._whole_lines(entry.start, end)]
        following = parent.entries[1].start  # This entry shares its line with a dash.
        return [Splice(entry.start, end if self._text[end:following].strip() else following)]

    def _insert_in_flow(
        self, parent: Node, index: int, key: str | None, value: Json
    ) -> list[Splice]:
        layout, near = self._layout, parent.entries[max(index - 1, 0)]
        spread = not layout.before(near.start).strip()
        lines = self._manner.in_flow(key, value, spread)
        if index == 0:
            text = self._joined([*lines[:-1], f"{lines[-1]},", None], near)
            return [Splice(near.start, near.start, text if spread else f"{lines[0]}, ")]
        end, comma = near.node.end, self._comma_after(near)
        last = end if comma is None else comma + 1
        if not spread or not _NOTHING_MORE.fullmatch(layout.after(last)):
            return [Splice(end, end, ", " + self._joined(lines, near))]
        at, text = layout.line_end(last), self._joined(["", *lines], near)
        if comma is None:
            return [Splice(end, at, f",{self._text[end:at]}{text}")]
        return [Splice(at, at, f"{text},")]

    def _delete_in_flow(self, parent: Node, index: int) -> list[Splice]:
        layout, entry = self._layout, parent.entries[index]
        start, end, comma = entry.start, entry.node.end, self._comma_after(entry)
        if comma is None:
            comma = layout.past_gap(parent.entries[index - 1].node.end)
        cuts = []
        if comma >= end and not self._text[end:comma].strip(" "):
            end = comma + 1
        elif comma < start and not self._text[comma + 1 : start].strip(" "):
            return [Splice(comma, end)]
        else:
            cuts.append(Splice(comma, comma + 1))
        rest = layout.after(end)
        if not layout.before(start).strip() and _NOTHING_MORE.fullmatch(rest):
            return [*cuts, self._whole_lines(start, layout.line_end(end))]
        spaces = 0 if cuts or rest.lstrip().startswith("#") else len(rest) - len(rest.lstrip())
        return [*cuts, Splice(start, end + spaces)]

    def _comma_after(self, entry: Entry) -> int | None:
        at = self._layout.past_gap(entry.node.end)
        return at if self._text[at] == "," else None

    def _joined(self, lines: Sequence[str | None], like: Entry) -> str:
        """Lines that start at an entry's column. None stands for the margin of what follows."""
        margin = re.sub(r"\S", " ", self._layout.before(like.start))
        rest = (margin if line is None else line and margin + line for line in lines[1:])
        return self._layout.newline_at(like.node.end).join([lines[0] or "", *rest])

    def _whole_lines(self, start: int, end: int) -> Splice:
        layout = self._layout
        start, below = layout.line_start(start), layout.next_line(end)
        if self._follows_a_blank(start) and not layout.after(below).strip():
            start = self._line_above(start)
        if below == end and start:  # The file has no last newline, and gains none.
            start = layout.line_end(self._line_above(start))
        return Splice(start, below)

    def _line_above(self, at: int) -> int:
        start = self._layout.line_start(at)
        return self._layout.line_start(max(start - 1 - self._text.endswith("\r\n", 0, start), 0))

    def _follows_a_blank(self, at: int) -> bool:
        return not self._layout.after(self._line_above(at)).strip()

    def _remark(self, entry: Entry) -> Splice | None:
        """Where the comment after an entry is or would be, if it has its line to itself."""
        layout, end = self._layout, entry.node.end
        found = re.fullmatch(r"(?:\s*,)?(\s*(?:#.*)?)", layout.after(end))
        if not found or not entry.node.is_inline or layout.before(entry.start).strip():
            return None
        return Splice(end + found.start(1), end + found.end(1), found[1])

    def _owns_comments(self, parent: Node, entry: Entry) -> bool:
        """Above a plain field or a top-level one, a comment is often about something else."""
        return parent is not self._layout.root and (entry.key is None or bool(entry.node.entries))

    def _heading(self, entry: Entry) -> int:
        """The start of the comment lines directly above an entry and in its column, or its own."""
        layout, start = self._layout, entry.start
        margin = layout.before(start)
        while not margin.strip() and layout.line_start(start):
            above = self._line_above(start)
            if not layout.after(above).startswith(f"{margin}#"):
                break
            start = above + len(margin)
        return start

    def _past_own_comments(self, entry: Entry) -> int:
        """The end of the entry's last line, counting the comments indented under it."""
        layout, column = self._layout, len(self._layout.before(entry.start))
        end = at = layout.line_end(entry.node.end)
        while (at := layout.next_line(at)) < len(self._text):
            line = layout.after(at)
            if line.lstrip().startswith("#") and line.index("#") > column:
                end = at + len(line)
            elif line.strip():
                break
        return end
