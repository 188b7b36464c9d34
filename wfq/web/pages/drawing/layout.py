"""Where a graph's nodes and lines go. Only its shape counts, so most edits move nothing."""

from collections import Counter
from collections.abc import Sequence

from wfq.web.pages.drawing.grid import Grid, on_a_grid
from wfq.web.pages.drawing.layers import Layers, in_layers
from wfq.web.pages.drawing.ranks import ranks_of
from wfq.web.pages.drawing.shapes import Pair, Size

# Past these, layers are too wide or too long to read.
_WIDEST, _DEEPEST, _MOST_CROSSED = 12, 40, 600


def lay_out(sizes: Sequence[Size], edges: Sequence[Pair], loops: Sequence[Pair]) -> Layers | Grid:
    """Nodes are numbered by their place in `sizes`. `loops` have no say in where they go."""
    ranks = ranks_of(len(sizes), edges)
    down = [(source, target) for source, target in edges if ranks[source] < ranks[target]]
    back = [*loops, *sorted(set(edges).difference(down))]
    layers = Counter(ranks)
    crossed = sum(abs(ranks[target] - ranks[source]) for source, target in (*down, *back))
    if max(layers.values()) > _WIDEST or len(layers) > _DEEPEST or crossed > _MOST_CROSSED:
        return on_a_grid(sizes, ranks, down)
    return in_layers(sizes, ranks, down, back) or on_a_grid(sizes, ranks, down)
