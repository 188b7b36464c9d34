"""YAML to JSON values, with the position of each.

PyYAML's loaders speak YAML 1.1, where `no` is false and `12:30` is 750. So only its parser is
used, and values are built from the events by the 1.2 core schema. Events arrive as the text is
scanned, which lets a limit refuse a file before the rest of it costs anything.
"""

import math
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from wfq.definition.issues import Place, Spot
from wfq.definition.source import Unreadable
from wfq.definition.syntax import QUOTE_A_STAR, check_characters, explain
from wfq.model.values import Json

MAX_DEPTH = 64
MAX_VALUES = 250_000

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]+)"
    r"|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|(?P<float>[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)"
    r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)"
)
_LONGEST_NUMBER = 1000
_BEFORE_A_VALUE = ":-,[{?"  # Each value but the outermost takes one of these.
_OPENS: dict[type, bool] = {
    **dict.fromkeys((yaml.MappingStartEvent, yaml.SequenceStartEvent), True),
    **dict.fromkeys((yaml.MappingEndEvent, yaml.SequenceEndEvent), False),
}
_TOO_DEEP = f"The file is nested deeper than the limit of {MAX_DEPTH} levels.", "Flatten it."


@dataclass
class Document:
    value: Json = None
    spots: dict[Place, Spot] = field(default_factory=dict)
    repeats: list[tuple[Place, int, int]] = field(default_factory=list)  # keys written again


def read_yaml(text: str) -> Document:
    """Raises Unreadable."""
    check_characters(text)
    try:
        if sum(map(text.count, _BEFORE_A_VALUE)) >= MAX_VALUES:
            _count_values(text)
        return _Builder(text).document()
    except yaml.MarkedYAMLError as error:
        # libyaml looks ahead along a line, and can reach its own limit on nesting first.
        if "nesting" in str(error.problem) and (mark := error.problem_mark):
            raise Unreadable(*_TOO_DEEP, mark.line + 1, mark.column + 1) from None
        raise explain(error, text) from None


def _count_values(text: str) -> None:
    """Raises Unreadable. Counting is several times quicker than building."""
    read: Any = _Parser(text).get_event
    scalar = yaml.ScalarEvent
    around: list[bool] = []
    values, in_mapping, at_key = 0, False, False
    while values <= MAX_VALUES:
        if (event := read()) is None:
            return
        if type(event) is scalar:
            values += not at_key
            at_key = in_mapping and not at_key
        elif (opens := _OPENS.get(type(event))) is not None:
            if not opens:
                in_mapping = at_key = around.pop()
                continue
            values += 1
            around.append(in_mapping)
            in_mapping = at_key = type(event) is yaml.MappingStartEvent
            if len(around) > MAX_DEPTH:
                raise _at(event, *_TOO_DEEP)
    cause = f"The file holds more than the limit of {MAX_VALUES:,} values."
    raise _at(event, cause, "Move data into files of its own, or split the workflow.")


class _Builder:
    def __init__(self, text: str) -> None:
        self._next: Any = _Parser(text).get_event
        self._document = Document()

    def document(self) -> Document:
        while type(event := self._next()) is not yaml.StreamEndEvent:
            empty = type(event) is yaml.ScalarEvent and not event.value
            if empty or not isinstance(event, yaml.NodeEvent):
                continue
            if self._document.spots:
                raise _at(
                    event,
                    "A second YAML document starts here.",
                    "Remove the --- above it, or give it a file of its own.",
                )
            self._document.value = self._node(event, (), None, self._document.spots)
        return self._document

    def _node(
        self, event: Any, place: Place, key: tuple[int, int] | None, spots: dict[Place, Spot]
    ) -> Json:
        start = self._admit(event)
        key = key or start
        if type(event) is yaml.ScalarEvent:
            spots[place] = Spot(*start, *key, None if event.style else event.value)
            return event.value if event.style else _scalar(event)
        if len(place) >= MAX_DEPTH:
            raise _at(event, *_TOO_DEEP)
        spots[place] = Spot(*key, *key)
        if type(event) is yaml.MappingStartEvent:
            return self._mapping(place, spots)
        items: list[Json] = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            items.append(self._node(event, (*place, len(items)), None, spots))
        return items

    def _mapping(self, place: Place, spots: dict[Place, Spot]) -> dict[str, Json]:
        members: dict[str, Json] = {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            start = self._admit(event)
            name = _key(event)
            if name in members:
                self._document.repeats.append(((*place, name), *start))
                self._node(self._next(), (*place, name), start, {})
            else:
                members[name] = self._node(self._next(), (*place, name), start, spots)
        return members

    def _admit(self, event: Any) -> tuple[int, int]:
        if type(event) is yaml.AliasEvent:
            raise _at(event, "Aliases (*name) are not allowed.", QUOTE_A_STAR)
        if event.anchor is not None:
            mend = "Write each value out, or put the text in quotes if it starts with &."
            raise _at(event, "Anchors (&name) and aliases are not allowed.", mend)
        if event.tag is not None:
            mend = "Remove it, or put the text in quotes if it starts with !."
            raise _at(event, "Tags (!name) are not allowed.", mend)
        mark = event.start_mark
        return mark.line + 1, mark.column + 1


def _key(event: Any) -> str:
    """A key is always text, as in JSON: `200:` and `on:` are what they look like."""
    if type(event) is not yaml.ScalarEvent:
        raise _at(
            event,
            "A key must be plain text, and there are no {{ templates }}.",
            "To use another value, write { $ref: input.name }.",
        )
    name: str = event.value
    if name == "<<" and not event.style:
        raise _at(event, "Merge keys (<<) are not allowed.", "Write the fields out.")
    return name


def _scalar(event: Any) -> Json:
    text = event.value
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if number is None:
        return text
    if len(text) <= _LONGEST_NUMBER:
        if number.lastgroup in ("decimal", "based"):
            return int(text, 10 if number.lastgroup == "decimal" else 0)
        if number.lastgroup == "float" and math.isfinite(float(text)):
            return float(text)
    cause = f"{text[:40]} reads as a number that JSON cannot hold."
    raise _at(event, cause, "Put it in quotes if it is text.")


def _at(event: Any, cause: str, mend: str) -> Unreadable:
    return Unreadable(cause, mend, event.start_mark.line + 1, event.start_mark.column + 1)
