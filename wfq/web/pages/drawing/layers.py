"""A small graph in layers, with few crossings.

The library aborts its process on a panic, and can take seconds on a dense graph. So it runs in a
process of its own with a time limit, and is only given graphs that have no cycle.
"""

import json
import logging
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, starmap
from math import dist

from wfq.web.pages.drawing.shapes import CARD, Box, Line, Pair, Point, Size, cornered, flowing

log = logging.getLogger(__name__)

_PROGRAM = """
import json, sys, fast_sugiyama
edges, spacing = json.load(sys.stdin)
[found] = fast_sugiyama.from_edges(edges, None, spacing, True, 0.1)
json.dump([found[0], found[3]], sys.stdout)
"""
# Its own alarm ends it, so it does not outlive a server that is killed.
_LIMIT = "import signal; signal.setitimer(signal.ITIMER_REAL, {})\n"
_SECONDS = 5
_turns = threading.Semaphore(2)  # Many at once would starve each other past the limit.
_BESIDE, _BELOW = 28, 52  # between nodes
_LANE = 18  # between lines
_ARROW = 9


@dataclass(frozen=True)
class Layers:
    boxes: list[Box]
    lines: dict[Pair, Line]
    reach: tuple[float, float]  # to the left and to the right, lines included

    def line(self, source: int, target: int) -> Line:
        return self.lines[source, target]


@dataclass(frozen=True)
class _Solution:
    """Nodes past the graph's own are where a long edge passes through a layer."""

    rows: list[list[int]]
    xs: dict[int, float]
    chains: dict[Pair, list[int]]


def in_layers(
    sizes: Sequence[Size], ranks: list[int], down: list[Pair], back: list[Pair]
) -> Layers | None:
    """None if the library fails."""
    if len(set(ranks)) == len(ranks) and all(ranks[b] - ranks[a] == 1 for a, b in down):
        rows = [[node] for node in sorted(range(len(ranks)), key=ranks.__getitem__)]
        chains = {pair: list(pair) for pair in down}
        solution: _Solution | None = _Solution(rows, dict.fromkeys(range(len(ranks)), 0), chains)
    else:
        solution = _solved(len(sizes), tuple(down))
    if solution is None:
        return None
    boxes, bands = _placed(sizes, solution)
    lines = _downwards(solution.chains, boxes, bands) | _backwards(back, boxes, bands)
    xs: list[float] = [x for box in boxes.values() for x in (box.x, box.right)]
    xs += [lines[pair].label_at[0] + side for pair in back for side in (-16, 16)]
    return Layers([boxes[node] for node in range(len(sizes))], lines, (min(xs), max(xs)))


@lru_cache(maxsize=256)
def _solved(count: int, down: tuple[Pair, ...]) -> _Solution | None:
    """A failure is kept too, or each renewal of the page would wait for it again."""
    # The library drops lone nodes, and lays out each component apart. One root joins them all.
    root, fed = count, {target for _, target in down}
    edges = [*down, *((root, node) for node in range(count) if node not in fed)]
    question = json.dumps([edges, CARD[0] + _BESIDE]).encode()
    try:
        program = [sys.executable, "-P", "-c", _LIMIT.format(_SECONDS) + _PROGRAM]
        with _turns:
            reply = subprocess.run(
                program, input=question, capture_output=True, timeout=2 * _SECONDS
            )
        places, pieces = json.loads(reply.stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        log.warning(
            "A graph is drawn as a grid, since its layout failed: %s.", type(error).__name__
        )
        return None
    onward, chains = dict(pieces), {}
    for chain in (piece for piece in pieces if piece[0] < root):
        while chain[-1] > root:
            chain.append(onward[chain[-1]])
        chains[chain[0], chain[-1]] = chain
    kept = {*range(count), *(node for chain in chains.values() for node in chain)}
    xs = {node: x for node, (x, _) in places if node in kept}
    by_height = defaultdict(list)
    for node, (_, y) in places:
        if node in kept:
            by_height[-y].append(node)
    rows = [by_height[y] for y in sorted(by_height)]
    pairs = (pair for row in rows for pair in pairwise(sorted(n for n in row if n < root)))
    if sum(1 if xs[one] > xs[other] else -1 for one, other in pairs) > 0:
        xs = {node: -x for node, x in xs.items()}  # What is written first is read first.
    return _Solution([sorted(row, key=xs.__getitem__) for row in rows], xs, chains)


def _placed(sizes: Sequence[Size], solution: _Solution) -> tuple[dict[int, Box], dict[int, Pair]]:
    """Each node's box, and the top and bottom of its layer."""
    boxes, bands, top = {}, {}, 0
    for row in solution.rows:
        height = max((sizes[node][1] for node in row if node < len(sizes)), default=0)
        free = None
        for node in row:
            width, own = sizes[node] if node < len(sizes) else (0, height)
            x = round(solution.xs[node] - width / 2)
            x = x if free is None else max(x, free)
            boxes[node] = Box(x, top + (height - own) // 2, width, own)
            bands[node], free = (top, top + height), x + width + _LANE
        top += height + _BELOW
    return boxes, bands


def _downwards(
    chains: dict[Pair, list[int]], boxes: dict[int, Box], bands: dict[int, Pair]
) -> dict[Pair, Line]:
    def ports(end: int, beside: int) -> dict[Pair, float]:
        """Spread along a node's side, in the order in which the lines leave it."""
        groups = defaultdict(list)
        found: dict[Pair, float] = {}
        for pair, chain in sorted(chains.items(), key=lambda each: boxes[each[1][beside]].centre):
            groups[chain[end]].append(pair)
        for node, pairs in groups.items():
            apart = min(_LANE, boxes[node].width / 2.5 / len(pairs))
            first = boxes[node].centre - apart * (len(pairs) - 1) / 2
            found |= {pair: round(first + apart * n) for n, pair in enumerate(pairs)}
        return found

    outs, ins, lines = ports(0, 1), ports(-1, -2), {}
    for pair, (source, *through, target) in chains.items():
        points: list[Point] = [(outs[pair], boxes[source].bottom), (outs[pair], bands[source][1])]
        points += [(boxes[node].x, y) for node in through for y in bands[node]]
        points += [(ins[pair], bands[target][0] - _ARROW), (ins[pair], boxes[target].y)]
        lines[pair] = flowing(points)
    return lines


def _backwards(back: list[Pair], boxes: dict[int, Box], bands: dict[int, Pair]) -> dict[Pair, Line]:
    """Up one side of all that they pass, the shortest nearest. A side is -1 or 1."""
    lines, taken = {}, list(boxes.values())

    def rim(box: Box, side: int) -> int:
        return box.x if side < 0 else box.right

    def way_out(node: int, side: int, lane: int, shift: int) -> list[Point]:
        box, (top, bottom) = boxes[node], bands[node]
        x, y = rim(box, side), box.middle + shift
        beside = (boxes[other] for other in boxes if bands[other][0] == top and boxes[other].width)
        if not any(other.x * side > box.x * side for other in beside):
            return [(x, y), (lane, y)]
        gap = bottom + 10 if shift > 0 else top - 18
        return [(x, y), (x + 14 * side, y), (x + 14 * side, gap), (lane, gap)]

    for source, target in sorted(back, key=lambda pair: boxes[pair[0]].y - boxes[pair[1]].y):
        top, bottom = min(*bands[source], *bands[target]), max(*bands[source], *bands[target])
        passed, ways = [box for box in taken if box.y <= bottom and box.bottom >= top], []
        for side in -1, 1:
            lane = (max(rim(box, side) * side for box in passed) + 44) * side
            way = [*way_out(source, side, lane, 14), *reversed(way_out(target, side, lane, -14))]
            ways.append((len(way), sum(starmap(dist, pairwise(way))), lane, way))
        *_, lane, way = min(ways)
        taken.append(Box(lane, top, 0, bottom - top))
        lines[source, target] = Line(cornered(way).path, (lane, (top + bottom) // 2))
    return lines
