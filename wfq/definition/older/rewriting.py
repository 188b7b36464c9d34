"""The text of an older definition as version 2, changing only what the formats differ in."""

import json
import re
from typing import Any

import yaml

from wfq.model.values import Json

_Edit = tuple[int, int, str]  # what stands from one index to another gives way to the text

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_BREAK = re.compile(r"\r\n?|\n")
_COMMENT = re.compile(r"#[^\r\n]*")


def as_version_two(text: str, wanted: dict[str, Json]) -> str:
    """`wanted` is the lifted data. The caller checks that the result reads as it."""
    rewriter = _Rewriter(text)
    edits = rewriter.heading(wanted["name"])
    if "actions" in rewriter.entries:
        edits += rewriter.steps(wanted)
    else:
        edits += rewriter.trigger() + rewriter.rename("output", "result")
    for start, end, new in sorted(edits, key=lambda edit: edit[:2], reverse=True):
        text = text[:start] + new.replace("\n", rewriter.newline) + text[end:]
    return text


class _Rewriter:
    def __init__(self, text: str) -> None:
        root: Any = next(n for n in yaml.compose_all(text, _Loader) if n.value)
        self.entries = {key.value: (key, value) for key, value in root.value}
        self.newline = found[0] if (found := _BREAK.search(text)) else "\n"
        self._text = text
        self._inline = bool(root.flow_style)
        self._margin = " " * root.value[0][0].start_mark.column

    def heading(self, name: str) -> list[_Edit]:
        key, value = self.entries["name"]
        edits = [] if value.value == name else [_over(value, self._word(name))]
        if "version" in self.entries:
            edits.append(_over(self.entries["version"][1], "2"))
        else:
            gap = ", " if self._inline else f"\n{self._margin}"
            edits.append(_insert(key.start_mark.index, f"{self._word('version')}: 2{gap}"))
        if self._inline:
            return [*edits, _insert(value.end_mark.index, ', "runs_on": "local"')]
        return [*edits, _insert(self._line_end(value), f"\n{self._margin}runs_on: local")]

    def rename(self, old: str, new: str) -> list[_Edit]:
        return [_over(self.entries[old][0], self._word(new))] if old in self.entries else []

    def trigger(self) -> list[_Edit]:
        if "trigger" not in self.entries:
            return []
        value = self.entries["trigger"][1]
        start, edits = value.start_mark.index, self.rename("trigger", "triggers")
        if value.flow_style:
            return [*edits, _insert(start, "["), _insert(value.end_mark.index, "]")]
        body = self._text[start : self._line_end(value.value[-1][1])]
        lines = re.finditer(r"[\r\n](?= *\S)", body)
        return [*edits, _insert(start, "- "), *(_insert(start + at.end(), "  ") for at in lines)]

    def steps(self, wanted: dict[str, Json]) -> list[_Edit]:
        key, value = self.entries["actions"]
        items = value.value
        last = value if value.flow_style else items[-1]
        end = last.end_mark.index if self._inline else self._line_end(last)
        starts = [key.end_mark.index, *(item.end_mark.index for item in items)]
        stops = [*(item.start_mark.index for item in items), end]
        gaps = [self._text[start:stop] for start, stop in zip(starts, stops, strict=True)]
        if self._inline:
            lines = _COMMENT.findall("".join(gaps))
            lines.append(json.dumps({part: wanted[part] for part in ("steps", "result")})[1:-1])
            return [(key.start_mark.index, end, f"\n{self._margin}".join(lines))]
        lines = _commented("steps:", gaps[0])
        for (name, step), gap in zip(wanted["steps"].items(), gaps[1:], strict=True):
            uses, *between = _commented(f"    uses: {_bare(step['uses'])}", gap)
            lines += [f"  {_bare(name)}:", uses]
            if "needs" in step:
                lines.append(f"    needs: [{_bare(step['needs'][0])}]")
                lines.append(f"    with: {{ $ref: {step['with']['$ref']} }}")
            lines += between
        lines.append(f"result: {{ $ref: {wanted['result']['$ref']} }}")
        return [(key.start_mark.index, end, f"\n{self._margin}".join(lines))]

    def _word(self, text: str) -> str:
        return json.dumps(text) if self._inline else _bare(text)

    def _line_end(self, node: Any) -> int:
        # A folded or literal scalar ends after its line break.
        end = len(self._text[: node.end_mark.index].rstrip())
        return end + len(_BREAK.split(self._text[end:], maxsplit=1)[0])


def _commented(line: str, gap: str) -> list[str]:
    """The line with the comment that trailed it, then the comments on the lines below."""
    same, _, below = _BREAK.sub("\n", gap).partition("\n")
    return [
        "  ".join([line, *_COMMENT.findall(same)]),
        *(f"  {c}" for c in _COMMENT.findall(below)),
    ]


def _bare(word: str) -> str:
    is_text = word[0].isalpha() and word.lower() not in ("true", "false", "null")
    return word if is_text else json.dumps(word)


def _over(node: Any, text: str) -> _Edit:
    return node.start_mark.index, node.end_mark.index, text


def _insert(index: int, text: str) -> _Edit:
    return index, index, text
