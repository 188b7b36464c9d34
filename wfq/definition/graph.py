"""The graph that `needs` draws, and who comes before whom in it."""

from collections.abc import Collection, Iterable, Mapping, Sequence

_LONGEST_SHOWN = 10


class Graph:
    """Walked once, with no recursion. A step's ancestors are the bits of one integer.

    `unsure` steps may have needs that could not be read. They, the steps on a cycle and all that
    follow either are given every ancestor, so that one mistake is not reported many times.
    """

    def __init__(self, needs: Mapping[str, Sequence[str]], unsure: Collection[str] = ()) -> None:
        self.cycles: list[list[str]] = []  # each from the step that closes it, round to itself
        self._needs = needs
        self._index = {name: index for index, name in enumerate(needs)}
        self._ancestors: dict[str, int] = {}
        for name in needs:
            if name not in self._ancestors:
                self._walk(name, unsure)

    def group(self, names: Iterable[str]) -> int:
        return sum(1 << self._index[name] for name in names)

    def follows_any(self, name: str, group: int) -> bool:
        return bool(self._ancestors[name] & group)

    def follows(self, name: str, other: str) -> bool:
        return bool(self._ancestors[name] >> self._index[other] & 1)

    def _walk(self, start: str, unsure: Collection[str]) -> None:
        trail, depths, pending = [start], {start: 0}, [iter(self._needs[start])]
        while trail:
            name = trail[-1]
            need = next(pending[-1], None)
            if need is None:
                self._ancestors[name] = -1 if name in unsure else self._inherited(name)
                del trail[-1], depths[name], pending[-1]
            elif need in depths:
                shown = trail[depths[need] : depths[need] + _LONGEST_SHOWN]
                self.cycles.append([name, *shown, *([] if shown[-1] == name else ["…", name])])
            elif need in self._needs and need not in self._ancestors:
                depths[need] = len(trail)
                trail.append(need)
                pending.append(iter(self._needs[need]))

    def _inherited(self, name: str) -> int:
        ancestors = 0
        for need in self._needs[name]:
            if need in self._needs:
                ancestors |= self._ancestors.get(need, -1) | 1 << self._index[need]
        return ancestors
