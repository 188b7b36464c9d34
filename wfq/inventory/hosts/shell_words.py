"""A shell command's words, with the place in the text of each character that they stand for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

EXPANDED = "\0"  # stands in a word for what the shell fills in

_EXPANSION = r"\$\((?:[^()]|\([^()]*\))*+\)|`[^`]*`|\$\{\w+\}|\$[A-Za-z_]\w*"
_DOUBLE = rf'"(?:\\.|{_EXPANSION}|[^"])*+"'
_PART = rf"'[^']*'|{_DOUBLE}|\\.|{_EXPANSION}|[^\s;&|<>()]"
_WORD_OR_END = re.compile(rf"(?P<word>(?:{_PART})+)|[;|\n]|&&", re.DOTALL)
_PARTS = re.compile(_PART, re.DOTALL)
_QUOTED_PARTS = re.compile(rf'\\[\\"$`]|{_EXPANSION}|.', re.DOTALL)


class Word(NamedTuple):
    text: str  # without its quotes
    places: list[int]
    scripts: list[tuple[int, str]]  # the commands that it substitutes, and where each starts


def commands_of(script: str) -> Iterator[list[Word]]:
    """A quote that is never closed is a character like any other."""
    words: list[Word] = []
    for found in _WORD_OR_END.finditer(script):
        if found["word"]:
            words.append(_word(script, *found.span()))
        else:
            yield words
            words = []
    yield words


def _word(script: str, start: int, end: int) -> Word:
    text, places, scripts = [], [], []
    for at, part in _parts(script, start, end):
        if len(part) > 1 and part[0] in "$`":
            opening = 2 if part[1] == "(" else 1
            scripts += [(at + opening, part[opening:-1])] * (part[-1] in ")`")
            part = EXPANDED
        text.append(part[-1])
        places.append(at + len(part) - 1)
    return Word("".join(text), places, scripts)


def _parts(script: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    for found in _PARTS.finditer(script, start, end):
        part, inside = found[0], (found.start() + 1, found.end() - 1)
        if len(part) > 1 and part[0] == "'":
            yield from enumerate(part[1:-1], inside[0])
        elif len(part) > 1 and part[0] == '"':
            yield from ((each.start(), each[0]) for each in _QUOTED_PARTS.finditer(script, *inside))
        else:
            yield found.start(), part
