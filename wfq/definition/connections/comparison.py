"""Whether what one schema allows fits another.

Both errors would be costly, so each of `checked` and `mismatch` needs a proof, and all else is
`runtime`. A source's rivals are mostly ignored: that only widens it, which neither proof minds.

A pair that is met again while it is being compared is assumed to fit, which ends the walk through
recursive schemas. If it then does not, all that was concluded meanwhile to fit is forgotten.
"""

from dataclasses import replace

from wfq.definition.connections.containers import container_fit
from wfq.definition.connections.fit import CHECKED, Fit, clash, doubt
from wfq.definition.connections.scalars import Scalars
from wfq.definition.connections.shapes import CONTAINERS, Shape, is_untyped, shapes_of
from wfq.definition.connections.terms import Terms, TooIntricate
from wfq.definition.connections.wording import in_words

_MOST_WORK = 50_000  # pairs of shapes, and the fields in them


class Comparison:
    def __init__(self) -> None:
        self._fitting: dict[tuple[Terms, Terms], None] = {}
        self._unfitting: dict[tuple[Terms, Terms], Fit] = {}
        self._work = 0

    def fit(self, source: Terms, target: Terms) -> Fit:
        """Raises TooIntricate."""
        pair = tuple(dict.fromkeys(source)), tuple(dict.fromkeys(target))
        if pair in self._unfitting:
            return self._unfitting[pair]
        if pair in self._fitting or all(any(map(each.means, source)) for each in target):
            return CHECKED
        if is_untyped(target):
            return CHECKED
        known = len(self._fitting)
        self._fitting[pair] = None
        fit = self._unions(shapes_of(source), shapes_of(target))
        if fit.verdict == "checked":
            return CHECKED
        while len(self._fitting) > known:
            self._fitting.popitem()
        self._unfitting[pair] = fit.located(source, target)
        return self._unfitting[pair]

    def avoids(self, source: Shape, rivals: Terms) -> bool:
        """Whether no value of the shape fits any of the rivals."""
        return all(
            any(map(rival.means, source.rivals))
            or all(self._plain(source, each).total for each in _alike(source, shapes_of((rival,))))
            for rival in rivals
        )

    def _unions(self, sources: list[Shape], targets: list[Shape]) -> Fit:
        sources = [each for each in sources if each.kind in CONTAINERS or _inhabited(each)]
        mentioned = (name for each in sources if each.kind == "object" for name in each.named)
        names = tuple(dict.fromkeys(mentioned))
        sources = [replace(each, mentioned=names) for each in sources]
        rows = [(source, self._row(source, _alike(source, targets))) for source in sources]
        unsure = [row for _, row in rows if CHECKED not in row]
        if not unsure:
            return CHECKED
        fits = [fit for _, row in rows for fit in row]
        total = all(fit.total for fit in fits)
        for kind in CONTAINERS:
            alike = [fit for source, row in rows if source.kind == kind for fit in row]
            clashing = alike and all(fit.verdict == "mismatch" for fit in alike)
            if clashing and len({fit.path for fit in alike}) == 1 and (total or alike[0].path):
                return replace(alike[0], total=total)
        if not total and all(unsure) and (telling := [f for f in unsure[0] if f.expects]):
            closest = min(telling, key=lambda fit: fit.verdict == "mismatch")
            return replace(closest, verdict="runtime", total=False)
        expects, found = in_words(targets), in_words(sources)
        if not total:
            found = "not known to be one that fits" if found == expects else found
            return doubt(f"expects {expects}", f"is {found}")
        other = " of another shape" if any(fit.expects for fit in fits) else ""
        return clash(f"expects {expects}", f"is {found}{other}")

    def _row(self, source: Shape, targets: list[Shape]) -> list[Fit]:
        """The source against each target of its type. It is safe if any of them is CHECKED."""
        if source.kind not in CONTAINERS and (values := Scalars(source).values) is not None:
            takers = list(map(Scalars, targets))
            taken = {any(taker.allows(value) for taker in takers) for value in values}
            if taken == {False}:
                return []
            return [CHECKED if taken == {True} else Fit("runtime")]
        row = []
        for target in targets:
            fit = self._plain(source, target)
            if fit.verdict == "checked" and not self.avoids(source, target.rivals):
                fit = doubt("rules some values out by oneOf, not or if", "may be one of them")
            if fit.verdict == "checked":
                return [CHECKED]
            row.append(fit)
        return row

    def _plain(self, source: Shape, target: Shape) -> Fit:
        self._work += 1 + len(source.named) + len(target.named)
        if self._work > _MOST_WORK:
            raise TooIntricate
        if source.kind in CONTAINERS:
            return container_fit(source, target, self.fit)
        if not _inhabited(Shape(source.kind, source.terms + target.terms)):
            return clash("", "")
        return CHECKED if Scalars(target).covers(Scalars(source)) else Fit("runtime")


def _alike(source: Shape, targets: list[Shape]) -> list[Shape]:
    return [target for target in targets if target.kind == source.kind]


def _inhabited(shape: Shape) -> bool:
    return Scalars(shape).values != []
