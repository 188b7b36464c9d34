"""A large graph on a grid. Wide layers wrap, a long graph goes on in a further column of rows, and
lines keep to the gutters between the cells. The work grows only as the graph does."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from statistics import fmean

from wfq.web.pages.drawing.shapes import CARD, Box, Line, Pair, Point, Size, cornered

_WIDE, _HIGH = CARD[0] + 48, CARD[1] + 60  # a cell, with its gutters
_SHAPE = 1.5 * _HIGH / _WIDE  # columns to a row, for a picture about the shape of a screen


@dataclass(frozen=True)
class Grid:
    boxes: list[Box]
    outs: Counter[int]
    ins: Counter[int]

    @property
    def reach(self) -> tuple[float, float]:
        centres = [box.centre for box in self.boxes]
        return min(centres) - CARD[0] // 2, max(centres) + CARD[0] // 2

    def line(self, source: int, target: int) -> Line:
        start, stop = self.boxes[source], self.boxes[target]
        below = start.middle + CARD[1] // 2 + 14 + source % 3 * 4
        above = stop.middle - CARD[1] // 2 - 20 - target % 3 * 4
        points: list[Point] = [(start.centre, start.bottom)]
        if stop.middle - start.middle == _HIGH:
            y = above if self.ins[target] > self.outs[source] else below
            points += [(start.centre, y), (stop.centre, y)] if start.centre != stop.centre else []
        else:
            # The lines of a fan share one lane for each column, as a trunk and its branches.
            lane = stop.centre - CARD[0] // 2 - 12 - source % 3 * 4
            if self.ins[target] > self.outs[source]:
                lane = start.centre + CARD[0] // 2 + 12 + target % 3 * 4
            points += [(start.centre, below), (lane, below), (lane, above), (stop.centre, above)]
        return cornered([*points, (stop.centre, stop.y)])


def on_a_grid(sizes: Sequence[Size], ranks: list[int], down: list[Pair]) -> Grid:
    rows = _rows(ranks, down)
    cells = len(rows) * max(map(len, rows))
    depth = len(rows) if len(rows) < 24 else ceil(sqrt(cells / _SHAPE))
    depth = ceil(len(rows) / max(1, round(len(rows) / depth)))
    boxes, left = {}, 0
    for first in range(0, len(rows), depth):
        band = rows[first : first + depth]
        columns = max(map(len, band))
        for level, row in enumerate(band):
            for column, node in enumerate(row, left + (columns - len(row)) // 2):
                width, height = sizes[node]
                x, y = column * _WIDE - width // 2, level * _HIGH - height // 2
                boxes[node] = Box(x, y, width, height)
        left += columns
    outs, ins = (Counter(pair[end] for pair in down) for end in (0, 1))
    return Grid([boxes[node] for node in range(len(sizes))], outs, ins)


def _rows(ranks: list[int], down: list[Pair]) -> list[list[int]]:
    layers, sources = defaultdict(list), defaultdict(list)
    for node, rank in enumerate(ranks):
        layers[rank].append(node)
    for source, target in down:
        sources[target].append(source)
    square, widest = ceil(sqrt(len(ranks) * _SHAPE)), max(map(len, layers.values()))
    columns = widest if widest <= 1.5 * square else square
    rows: list[list[int]] = []
    across: dict[int, float] = {}
    for rank in sorted(layers):
        under = {n: fmean([across[each] for each in sources[n]] or [0]) for n in layers[rank]}
        layer = sorted(under, key=under.__getitem__)
        for first in range(0, len(layer), columns):
            rows.append(row := layer[first : first + columns])
            across |= {node: n - len(row) / 2 for n, node in enumerate(row)}
    return rows
