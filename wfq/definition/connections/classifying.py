"""The class of one reference: a part of one schema, put at a place in the value of another."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import TypeAlias

from wfq.definition.connections.comparison import Comparison
from wfq.definition.connections.containers import ENTANGLING, container_fit
from wfq.definition.connections.fit import Fit, clash, doubt, worst
from wfq.definition.connections.shapes import Shape, forbids, is_untyped, shapes_of
from wfq.definition.connections.terms import Terms, TooIntricate, spelt_out, whole
from wfq.definition.issues import Place
from wfq.model.references import reference_in
from wfq.model.values import Json

Found: TypeAlias = tuple[
    list[Terms], bool
]  # what may be at a path, and whether something always is

NO_PLACE = clash("is not allowed", "is put there")


class _AnyIndex(str):
    """Told by its identity, so that a plain walk down a schema takes it for the first index."""

    __slots__ = ()


EACH = _AnyIndex("0")  # among a path's keys, any item of a list that is known to be there


class Target:
    """A schema, and the mapping that builds its value."""

    def __init__(self, schema: Json, mapping: Json = None) -> None:
        self._mapping = mapping
        self._places: dict[Place, tuple[list[Terms], bool]] = {(): ([whole(schema)], True)}

    def fit(self, source: Json, keys: Sequence[str] = (), at: Place = ()) -> Fit:
        """How the part of the source at `keys` fits the place `at`."""
        return self.fit_found(lambda: found_at(source, keys), at)

    def fit_found(self, find: Callable[[], Found], at: Place = ()) -> Fit:
        """`at` is as written in the mapping, so it may lead through the key `default`."""
        try:
            return self._fit(find, at)
        except (TooIntricate, RecursionError):
            return doubt("has a schema too intricate to compare", "")

    def _fit(self, find: Callable[[], Found], at: Place) -> Fit:
        wanted, alone = self._place(at)
        if not wanted:
            return NO_PLACE
        given, promised = find()
        if any(map(is_untyped, wanted)):
            return doubt("has no schema", "")
        if not given or any(map(is_untyped, given)):
            return doubt("", "has no schema" if given else "is not declared")
        comparison = Comparison()
        fits = [comparison.fit(one, other) for one in given for other in wanted]
        fit = worst(fits)
        if fit.verdict == "mismatch":
            agreed = all(each.verdict == "mismatch" and each.path == fit.path for each in fits)
            return fit if agreed else replace(fit, verdict="runtime", total=False)
        if fit.verdict == "checked" and not promised:
            return doubt("", "is not promised")
        if fit.verdict == "checked" and not alone:
            return doubt("depends on the values beside it", "")
        return fit

    def _place(self, at: Place) -> tuple[list[Terms], bool]:
        """What may be wanted at the place, and whether that is all that is asked of it."""
        if at not in self._places:
            around, alone = self._place(at[:-1])
            written = reduce(getitem, at[:-1], self._mapping)
            if isinstance(reference_in(written), str):
                return around, alone
            holders, independent = self._holders(around, written)
            members = (holder.member(at[-1]) for holder in holders)
            wanted = [terms for terms in dict.fromkeys(members) if not forbids(terms)]
            self._places[at] = wanted, alone and independent
        return self._places[at]

    def _holders(self, around: list[Terms], written: Json) -> tuple[list[Shape], bool]:
        """The shapes that a written object or list may be meant for."""
        kind = "object" if isinstance(written, dict) else "array"
        shapes = [shape for terms in around for shape in shapes_of(terms) if shape.kind == kind]
        tied = any(shape.said(word) for shape in shapes for word in ENTANGLING[kind])
        if len(shapes) == 1 and not shapes[0].rivals:
            return shapes, not tied
        comparison, literal = Comparison(), Shape(kind, whole(schema_of(written)))
        meant = [each for each in shapes if not container_fit(literal, each, comparison.fit).total]
        clear = all(comparison.avoids(literal, shape.rivals) for shape in meant)
        return meant or shapes, bool(meant) and clear and not tied


def schema_of(mapping: Json) -> Json:
    if isinstance(reference_in(mapping), str):
        return True
    if isinstance(mapping, dict | list):
        return spelt_out(mapping, schema_of)
    return {"const": mapping}


def found_at(schema: Json, keys: Sequence[str]) -> Found:
    found, promised = [whole(schema)], True
    for key in keys:
        shapes = [shape for terms in found for shape in shapes_of(terms)]
        if key is EACH:
            found, promised = _items(shapes), True
            continue
        is_index = key.isascii() and key.isdigit() and len(key) < 10
        members = []
        for shape in shapes:
            step: str | int = int(key) if is_index and shape.kind == "array" else key
            holds = shape.kind == ("object" if isinstance(step, str) else "array")
            promised = promised and holds and shape.promises(step)
            if holds and not forbids(member := shape.member(step)):
                members.append(member)
        found = list(dict.fromkeys(members))
    return found, promised


def _items(shapes: list[Shape]) -> list[Terms]:
    lists = (shape for shape in shapes if shape.kind == "array")
    items = (
        shape.member(index)
        for shape in lists
        for index in range(shape.positions + 1)
        if index < shape.size[1]
    )
    return list(dict.fromkeys(items))
