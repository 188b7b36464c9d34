"""The recurring pieces of messages: lists, counts, quotations and suggestions."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from wfq.model.values import Json

_LONGEST_LIST = 12
_LONGEST_QUOTE = 80


def nearest(word: str, candidates: Iterable[str], likeness: float = 0.7) -> str | None:
    """The candidate that `word` is most likely a misspelling of."""
    from difflib import get_close_matches

    folded = {candidate.lower(): candidate for candidate in candidates}
    word = word[:200].lower()
    # difflib is blind to swapped letters in a short word.
    matches = get_close_matches(word, folded, 1, likeness) or [
        each for each in folded if len(each) == len(word) and sorted(each) == sorted(word)
    ]
    return folded[matches[0]] if matches else None


def suggest(word: str, candidates: Iterable[str], otherwise: str = "") -> str:
    """A mend that names the candidate which was most likely meant, if any was."""
    near = nearest(word, candidates)
    return f"Did you mean {near}?" if near else otherwise


def choose(word: str, candidates: Iterable[str]) -> str:
    """A mend for a word that is none of the candidates."""
    candidates = list(candidates)
    return suggest(word, candidates, f"Use {listed(candidates, 'or')}.")


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    *others, last = list(words) or ["nothing"]
    if len(others) > _LONGEST_LIST:
        others, last = others[:_LONGEST_LIST], f"{len(others) + 1 - _LONGEST_LIST} more"
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def quoted(value: Json) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…"


def as_typed(path: Path) -> str:
    """The path as a user would type it: relative to the current folder when beneath it."""
    try:
        return str(absolute(path).relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(path)


def absolute(path: Path) -> Path:
    """The path with no `..` in it and its symbolic links left as they are."""
    return Path(os.path.normpath(path.absolute()))
