"""Issues, and their collection while a file is checked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from wfq.definition.phrases import suggest
from wfq.model.instances import UNDO

Place: TypeAlias = tuple[str | int, ...]

CURLY_QUOTES = tuple("\u201c\u201d\u201e\u2018\u2019")
STRAIGHTEN = 'Curly quotes are ordinary text in YAML: replace them with straight ones (").'

# A suggestion compares a word with every candidate, so one per step would take quadratic time.
_MOST_SUGGESTIONS = 25


@dataclass(frozen=True)
class Issue:
    file: str
    line: int
    column: int
    path: str
    code: str
    message: str  # the cause, then the mend
    mend: str = field(default="", compare=False, repr=False)  # how `message` ends

    def __str__(self) -> str:
        cause = self.message.removesuffix(self.mend).rstrip()
        heading = f"{self.file}:{self.line}:{self.column}: {self.code}"
        return "\n  ".join(filter(None, (heading, cause, self.mend)))


class Spot(NamedTuple):
    """Where a value is written. A list or a mapping is pointed at by its key, if it has one."""

    line: int
    column: int
    key_line: int
    key_column: int
    bare: str | None = None  # the text of a scalar that has no quotes


def dotted(place: Place) -> str:
    return ".".join(map(str, place))


class Findings:
    """The issues of one file. A part that was set aside as unreadable draws no further ones.

    A place may start with `steps`, `<id>.undo`, which is written as `steps`, `<id>`, `undo`.
    """

    def __init__(self, file: str, spots: Mapping[Place, Spot]) -> None:
        self.file = file
        self.errors: list[Issue] = []
        self.warnings: list[Issue] = []
        self.config_note: str | None = None  # for each issue that speaks of `wfq.toml`
        self._spots = spots
        self._set_aside: set[Place] = set()
        self._suggestions = 0

    def error(self, place: Place, code: str, cause: str, mend: str, on_key: bool = False) -> None:
        if self.readable(place):
            self.errors.append(self.issue(place, code, cause, mend, on_key))

    def warn(self, place: Place, code: str, cause: str, mend: str, on_key: bool = False) -> None:
        if self.readable(place):
            self.warnings.append(self.issue(place, code, cause, mend, on_key))

    def issue(self, place: Place, code: str, cause: str, mend: str, on_key: bool = False) -> Issue:
        spot = self.spot(place)
        written = str(place[-1]) if on_key else spot.bare or ""
        if written.startswith(CURLY_QUOTES):
            mend = STRAIGHTEN
        if self.config_note and "wfq.toml" in cause + mend:
            mend = f"{self.config_note}\n  {mend}"
        line, column = (spot.key_line, spot.key_column) if on_key else (spot.line, spot.column)
        return Issue(self.file, line, column, dotted(place), code, f"{cause} {mend}".strip(), mend)

    def spot(self, place: Place) -> Spot:
        """Where the place is written or, if it is absent, the nearest part around it."""
        place = self._as_written(place)
        while place and place not in self._spots:
            place = place[:-1]
        return self._spots.get(place, Spot(1, 1, 1, 1))

    def set_aside(self, place: Place) -> None:
        self._set_aside.add(self._as_written(place))

    def readable(self, place: Place) -> bool:
        if not self._set_aside:
            return True
        place = self._as_written(place)
        return self._set_aside.isdisjoint(place[:depth] for depth in range(1, len(place) + 1))

    def suggest(self, word: str, candidates: Iterable[str], otherwise: str) -> str:
        """A mend that names the nearest of possibly very many candidates."""
        self._suggestions += 1
        is_spent = self._suggestions > _MOST_SUGGESTIONS
        return otherwise if is_spent else suggest(word, candidates, otherwise)

    def _as_written(self, place: Place) -> Place:
        match place:
            case ["steps", str(name), *rest] if name.endswith(UNDO):
                is_an_id = place[:2] in self._spots  # and so a faulty one
                return place if is_an_id else ("steps", name.removesuffix(UNDO), "undo", *rest)
        return place
