"""The loops that exits draw: each is the steps on any path from its `rework` to its exit."""

from collections.abc import Iterator, Mapping

from wfq.definition.graph import Graph
from wfq.model.instances import UNDO

MAX_LOOPS = 100
MAX_DEPTH = 10  # loops round one step


class Loops:
    """A loop is named by its last step, and its steps are a group of the graph.

    An exit is left out if its `rework` is no ancestor, or if nobody can tell. An undo is in the
    loops of its step.
    """

    def __init__(self, graph: Graph, reworks: Mapping[str, str]) -> None:
        self._graph = graph
        bodies = {last: graph.between(first, last) for last, first in reworks.items()}
        by_size = sorted(filter(bodies.get, bodies), key=lambda last: bodies[last].bit_count())
        self.bodies = {last: bodies[last] for last in by_size}  # inner ones first
        self._innermost: dict[str, str] = {}
        self.outer: dict[str, str] = {}  # the next loop round each
        self.crossings: list[tuple[str, str]] = []  # pairs that share steps and are not nested
        self._tops: dict[str, str] = {}  # short cuts through `outer`
        placed = 0
        for last, body in self.bodies.items():
            self._innermost |= dict.fromkeys(graph.members(body & ~placed), last)
            self._enclose(last, body & placed)
            placed |= body

    def innermost(self, name: str) -> str | None:
        return self._innermost.get(name.removesuffix(UNDO))

    def around(self, name: str) -> Iterator[str]:
        """The loops that hold the step, from the innermost outwards, as far as the limit."""
        last = self.innermost(name)
        for _ in range(MAX_DEPTH):
            if last is None:
                return
            yield last
            last = self.outer.get(last)

    def holds(self, last: str, name: str) -> bool:
        return bool(self.bodies[last] & self._graph.group([name.removesuffix(UNDO)]))

    def outermost(self, name: str) -> str | None:
        last = self.innermost(name)
        return None if last is None else self._top(last)

    def _enclose(self, last: str, shared: int) -> None:
        while shared:
            inner = self._top(self._innermost[next(self._graph.members(shared))])
            shared &= shared - 1
            if inner != last:
                if self.bodies[inner] & ~self.bodies[last]:
                    self.crossings.append((inner, last))
                self.outer[inner] = self._tops[inner] = last
                shared &= ~self.bodies[inner]

    def _top(self, last: str) -> str:
        """Each answer is kept, so that a deep nest is climbed once."""
        climbed = []
        while last in self._tops:
            climbed.append(last)
            last = self._tops[last]
        self._tops |= dict.fromkeys(climbed, last)
        return last
