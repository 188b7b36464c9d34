"""Boxes, and the lines between them, in the pixels of a graph at its natural size."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import dist
from typing import NamedTuple, TypeAlias

Point: TypeAlias = tuple[float, float]
Size: TypeAlias = tuple[int, int]
Pair: TypeAlias = tuple[int, int]

CARD: Size = (236, 68)
_CORNER = 10


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def centre(self) -> int:
        return self.x + self.width // 2

    @property
    def middle(self) -> int:
        return self.y + self.height // 2

    def moved(self, x: int, y: int) -> "Box":
        return self._replace(x=self.x + x, y=self.y + y)


@dataclass(frozen=True)
class Line:
    path: str  # as SVG's `d`
    label_at: Point


def cornered(points: Sequence[Point]) -> Line:
    """Straight stretches with round corners. Its label is on the longest."""
    points = [points[0], *(after for before, after in pairwise(points) if before != after)]
    path = [f"M{_spelt(points[0])}"]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        start, stop = _towards(corner, before), _towards(corner, after)
        path.append(f"L{_spelt(start)}Q{_spelt(corner)} {_spelt(stop)}")
    longest = max(pairwise(points), key=lambda ends: dist(*ends))
    return Line("".join([*path, f"L{_spelt(points[-1])}"]), _halfway(*longest))


def flowing(points: Sequence[Point]) -> Line:
    """Leaves and reaches each point straight down."""
    path = [f"M{_spelt(points[0])}"]
    for start, stop in pairwise(points):
        y = (start[1] + stop[1]) / 2
        bends = "" if start[0] == stop[0] else f"{_spelt((start[0], y))} {_spelt((stop[0], y))} "
        path.append(f"{'C' if bends else 'L'}{bends}{_spelt(stop)}")
    return Line("".join(path), _halfway(points[-3], points[-2]))


def _towards(corner: Point, other: Point) -> Point:
    share = min(0.5, _CORNER / dist(corner, other))
    return corner[0] + (other[0] - corner[0]) * share, corner[1] + (other[1] - corner[1]) * share


def _halfway(one: Point, other: Point) -> Point:
    return (one[0] + other[0]) // 2, (one[1] + other[1]) // 2


def _spelt(point: Point) -> str:
    return f"{point[0]:.0f},{point[1]:.0f}"
