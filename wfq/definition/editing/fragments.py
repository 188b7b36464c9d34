"""New values as text, in the manner of the file that they join."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from ruamel.yaml import YAML
from yaml.resolver import Resolver

from wfq.definition.editing.layout import Entry, Layout, Node
from wfq.definition.reader import read_yaml
from wfq.definition.source import Unreadable
from wfq.model.values import Json

_WIDEST_INLINE = 80
_WORDS = re.compile(r"[A-Za-z](?:[A-Za-z0-9_ ./-]{0,200}[A-Za-z0-9_./-])?")


@dataclass(frozen=True)
class Manner:
    json: bool = False
    indent: str = "  "
    dash_indent: str = "  "  # of a list under its key
    literals: bool = True  # whether text of several lines may be a | block

    @staticmethod
    def of(layout: Layout, literals: bool) -> "Manner":
        root = layout.root
        if root.is_inline:
            first = root.entries[0].start if root.entries else root.start
            margin = layout.before(first)
            return Manner(layout.text[first] == '"', margin if margin.isspace() else "  ")
        steps: dict[bool, str] = {}
        for entry in _nested_blocks(root):
            step = len(layout.before(entry.node.start)) - len(layout.before(entry.start))
            steps.setdefault(entry.node.entries[0].key is None, " " * step)
        indent = steps.get(False) or "  "
        return Manner(False, indent, steps.get(True, indent), literals)

    def inline(self, value: Json, quote: str = "") -> str:
        """On one line. Text keeps the quotes of the text that it replaces."""
        if isinstance(value, str):
            if quote == "'" and value.isprintable():
                return "'" + value.replace("'", "''") + "'"
            return _json(value) if self.json or quote == '"' else scalar(value)
        if isinstance(value, list):
            return f"[{', '.join(map(self.inline, value))}]"
        if isinstance(value, dict) and value and not self.json:
            return f"{{ {', '.join(self.in_flow(*member)[0] for member in value.items())} }}"
        return _json(value)

    def in_flow(self, key: str | None, value: Json, spread: bool = False) -> list[str]:
        """The lines of an entry between brackets."""
        head = "" if key is None else f"{self.inline(key)}: "
        body = _json(value, self.indent) if self.json and spread else self.inline(value)
        return (head + body).split("\n")

    def in_block(self, key: str | None, value: Json, inline: bool = False) -> list[str]:
        """The lines of an entry that stands under others."""
        head = "-" if key is None else f"{scalar(key)}:"
        if self.literals and isinstance(value, str) and _suits_a_literal(value):
            lines = [line and self.indent + line for line in value.removesuffix("\n").split("\n")]
            return [f"{head} {'|' if value.endswith(chr(10)) else '|-'}", *lines]
        if inline or self._suits_one_line(value):
            return [f"{head} {self.inline(value)}"]
        members = value.items() if isinstance(value, dict) else ((None, item) for item in value)
        lines = [line for member in members for line in self.in_block(*member)]
        if key is None:
            return [f"- {lines[0]}", *(line and f"  {line}" for line in lines[1:])]
        margin = self.indent if isinstance(value, dict) else self.dash_indent
        return [head, *(line and margin + line for line in lines)]

    def _suits_one_line(self, value: Json) -> bool:
        if isinstance(value, dict):
            return not value or list(value) == ["$ref"]
        if isinstance(value, list):
            flat = not any(isinstance(item, dict | list) for item in value)
            return flat and len(self.inline(value)) <= _WIDEST_INLINE
        return True


@lru_cache(maxsize=4096)
def scalar(text: str) -> str:
    """Bare where ruamel.yaml, YAML 1.1 and the reader all take it for this text, else quoted."""
    if text.isprintable() and "*" not in text and not _is_typed_in_yaml_1_1(text):
        if _WORDS.fullmatch(text):  # Asking the emitter takes a millisecond.
            return text
        emitter, written = YAML(typ="safe", pure=True), io.StringIO()
        emitter.default_flow_style, emitter.width = True, len(text) + 80
        emitter.dump([text], written)
        with suppress(Unreadable):
            bare = written.getvalue() == f"[{text}]\n"
            if bare and read_yaml(f"- {text}: [{text}]").value == [{text: [text]}]:
                return text
    return _json(text)


def _is_typed_in_yaml_1_1(text: str) -> bool:
    # PyYAML leaves out the one-letter booleans, which other tools honour.
    patterns = Resolver.yaml_implicit_resolvers.get(text[:1], ())
    return text in ("y", "Y", "n", "N") or any(pattern.match(text) for _, pattern in patterns)


def _json(value: Json, indent: str | None = None) -> str:
    """JSON that is YAML too: that has more line breaks and forbidden characters to escape."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    odd = "[\x7f-\xa0\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]"
    return re.sub(odd, lambda found: f"\\u{ord(found[0]):04x}", text)


def _suits_a_literal(text: str) -> bool:
    lines = text.removesuffix("\n").split("\n")
    tidy = all(line.isprintable() and line == line.rstrip() for line in lines)
    return tidy and len(lines) > 1 and bool(lines[-1]) and not text[0].isspace()


def _nested_blocks(node: Node) -> Iterator[Entry]:
    for entry in node.entries:
        if entry.node.style == "block":
            if entry.key is not None:
                yield entry
            yield from _nested_blocks(entry.node)
