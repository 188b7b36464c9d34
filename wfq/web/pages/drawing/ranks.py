"""How far down each node of a graph is, whatever cycles an invalid definition has."""

from collections.abc import Iterable

from wfq.web.pages.drawing.shapes import Pair


def ranks_of(count: int, edges: Iterable[Pair]) -> list[int]:
    """The longest way to each node. An edge that closes a cycle is the only one not to go down."""
    sources: list[list[int]] = [[] for _ in range(count)]
    for source, target in edges:
        sources[target].append(source)
    ranks: dict[int, int] = {}
    # From the last, so that a cycle is cut before the member that is written first.
    for start in reversed(range(count)):
        trail = {} if start in ranks else {start: iter(sources[start])}
        while trail:
            node = next(reversed(trail))
            if (source := next(trail[node], -1)) < 0:
                ranks[node] = max((ranks.get(each, -1) for each in sources[node]), default=-1) + 1
                del trail[node]
            elif source not in ranks and source not in trail:
                trail[source] = iter(sources[source])
    return [ranks[node] for node in range(count)]
