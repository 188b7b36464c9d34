"""A family as JSON, encoding again only what has changed since the last time.

A stored family is written whole on each turn, and a turn of a large fan-out changes few of its
items. The parts of a run are replaced and never changed in place, so identity tells which.
"""

import json
from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from itertools import compress, count
from operator import is_not
from typing import Any

from wfq.local.family import Family
from wfq.local.loose_ends import Attempt
from wfq.model.runs import RunState, StepState


class FamilyText:
    def __init__(self) -> None:
        self._manifests, self._decisions = _Members(), _Members()
        self._runs: dict[str, tuple[_Members, _Members]] = {}

    def pieces(self, family: Family) -> list[str]:
        """To be joined once, since each join copies all of it."""
        rest = _fields(family)
        pieces = ['{"manifests":{', self._manifests.text(rest.pop("manifests"))]
        pieces += ['},"decisions":{', self._decisions.text(rest.pop("decisions")), '},"runs":{']
        self._runs = {id: self._runs.get(id) or (_Members(), _Members()) for id in family.runs}
        for place, run in enumerate(rest.pop("runs").values()):
            pieces += ["," * bool(place), *self._run(run)]
        return [*pieces, "},", _dump(rest)[1:]]

    def _run(self, run: RunState) -> list[str]:
        (steps, others), rest = self._runs[run.id], _fields(run)
        states = steps.text(rest.pop("steps"))
        return [_dump(run.id), ':{"steps":{', states, "},", others.text(rest), "}"]


class _Members:
    """What is between the braces of a mapping that keeps its order and only grows."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._values: list[object] = []
        self._texts: list[str] = []

    def text(self, members: Mapping[str, object]) -> str:
        names, values = list(members), list(members.values())
        if names[: len(self._names)] != self._names:
            self._values, self._texts = [], []
        for place in compress(count(), map(is_not, values, self._values)):
            self._texts[place] = _dump({names[place]: values[place]})[1:-1]
        added = range(len(self._values), len(values))
        self._texts += [_dump({names[place]: values[place]})[1:-1] for place in added]
        self._names, self._values = names, values
        return ",".join(self._texts)


def _fields(record: Any) -> dict[str, Any]:
    defaults = _defaults(record.__class__)
    if isinstance(record, StepState | Attempt):  # There are thousands, and most is at its default.
        return {name: v for name, default in defaults if (v := getattr(record, name)) != default}
    return {name: getattr(record, name) for name, _ in defaults}


@cache
def _defaults(kind: Any) -> list[tuple[str, object]]:
    return [(each.name, each.default) for each in fields(kind)]


# ASCII, with NUL escaped, so that any database's text column will hold it.
_dump = json.JSONEncoder(default=_fields, separators=(",", ":")).encode
