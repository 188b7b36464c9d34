"""The graph that `needs` draws, and who comes before whom in it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

_LONGEST_SHOWN = 10


class Graph:
    """Walked once, with no recursion. A step's ancestors are the bits of one integer.

    `unsure` steps may have needs that could not be read. They, the steps on a cycle and all that
    follow either are given every ancestor, so that one mistake is not reported many times.
    """

    def __init__(self, needs: Mapping[str, Sequence[str]], unsure: Collection[str] = ()) -> None:
        self.cycles: list[list[str]] = []  # each from the step that closes it, round to itself
        self._needs = needs
        self._names = list(needs)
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

    def is_sure(self, name: str) -> bool:
        return self._ancestors[name] >= 0

    def before(self, name: str) -> int:
        return self._ancestors[name]

    def after(self, name: str) -> int:
        """The group of those that are sure to follow it."""
        return self._descendants[name]

    def between(self, first: str, last: str) -> int:
        """The group on any path from one to the other, with both. Empty if there is no sure one."""
        if first not in self._index or not self.is_sure(last):
            return 0
        onward = self.after(first) | self.group([first])
        return onward & (self._ancestors[last] | self.group([last]))

    def members(self, group: int) -> Iterator[str]:
        """In the order written."""
        group &= (1 << len(self._names)) - 1
        while group:
            rest = group & (group - 1)
            yield self._names[(group ^ rest).bit_length() - 1]
            group = rest

    @cached_property
    def _descendants(self) -> dict[str, int]:
        found = dict.fromkeys(self._needs, 0)
        # The walk met each step after all that it needs.
        for name in filter(self.is_sure, reversed(self._ancestors)):
            onward = found[name] | 1 << self._index[name]
            for need in self._needs[name]:
                if need in found:
                    found[need] |= onward
        return found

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
