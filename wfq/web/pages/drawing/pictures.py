"""A chart, laid out in its frame: what the macro `graph` of `graph.html` draws."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from wfq.model.plan import Plan
from wfq.web.pages.drawing.charts import Chart, Edge, chart_of_plan
from wfq.web.pages.drawing.grid import Grid
from wfq.web.pages.drawing.layout import lay_out
from wfq.web.pages.drawing.lettering import width_of
from wfq.web.pages.drawing.nodes import Node
from wfq.web.pages.drawing.shapes import CARD, Box, Line, Size

MOST_NODES, MOST_EDGES = 1500, 2000
HEADING, MARGIN = 44, 28

_PILL = 32
_NARROWEST = CARD[0] + 2 * MARGIN


@dataclass(frozen=True)
class Mark:
    """What a page adds to a step."""

    status: str = ""  # such as one of `STATUSES` in parts.html
    note: str = ""  # a few words, such as "1.2 s" or "3 of 10"
    link: str = ""


@dataclass(frozen=True)
class Frame:
    """One without nodes is folded. Boxes and lines are measured from `origin`, inside the frame."""

    name: str
    size: Size
    chart: Chart | None = None
    note: str = ""
    link: str = ""
    icon: str = "workflow"
    origin: tuple[int, int] = (0, 0)
    boxes: dict[str, Box] = field(default_factory=dict)
    lines: dict[str, list[tuple[Edge, Line | None]]] = field(default_factory=dict)  # by target
    hue: int = 0
    is_grid: bool = False
    is_valid: bool = True
    left_out: str = ""
    marks: Mapping[str, Mark] = field(default_factory=dict)
    address: Callable[..., str] | None = None  # of a `step`, or of an edge `from` and `to`


@dataclass(frozen=True)
class Tie:
    """An edge between two frames."""

    line: Line
    label: str
    told: str
    edge: Edge | None  # an `after` trigger's, and None for a call
    link: str = ""


@dataclass(frozen=True)
class Picture:
    frames: list[tuple[Frame, Box]]  # The view starts on the first.
    ties: list[Tie] = field(default_factory=list)


def draw(plan: Plan, marks: Mapping[str, Mark], *, with_arguments: bool) -> Picture:
    """A run's workflow by itself. `marks` are by step id."""
    chart = chart_of_plan(plan)
    frame = framed(chart if with_arguments else chart.without_arguments(), marks)
    return Picture([(frame, Box(0, 0, *frame.size))])


def framed(chart: Chart, marks: Mapping[str, Mark] = {}) -> Frame:
    shown = list(chart.nodes.values())[:MOST_NODES]
    if not shown:
        return folded(chart.name, "no steps", chart)
    number = {node.key: n for n, node in enumerate(shown)}
    edges = [edge for (a, b), edge in chart.edges.items() if a in number and b in number]
    pairs = {(number[e.source], number[e.target]): e for e in edges if not e.is_tag}
    layout = lay_out(
        [_size_of(node) for node in shown],
        [pair for pair, edge in pairs.items() if not edge.is_back],
        [pair for pair, edge in pairs.items() if edge.is_back],
    )
    boxes = dict(zip(number, layout.boxes, strict=True))

    def urgency(edge: Edge) -> tuple[bool, int]:
        return edge.verdict != "mismatch", abs(number[edge.source] - number[edge.target])

    lines: dict[str, list[tuple[Edge, Line | None]]] = {}
    for edge in sorted(edges, key=urgency)[:MOST_EDGES]:
        line = None if edge.is_tag else layout.line(number[edge.source], number[edge.target])
        lines.setdefault(edge.target, []).append((edge, line))

    is_grid = isinstance(layout, Grid)
    spare = 16 if is_grid else 0  # for the gutters round it
    left, right = layout.reach
    top, bottom = min(box.y for box in layout.boxes), max(box.bottom for box in layout.boxes)
    width = max(round(right - left) + 2 * (MARGIN + spare), _heading_width(chart.name))
    size = width, bottom - top + HEADING + 2 * (MARGIN + spare)
    origin = round((width - left - right) / 2), HEADING + MARGIN + spare - top
    return Frame(
        chart.name,
        size,
        chart,
        origin=origin,
        boxes=boxes,
        lines=lines,
        is_grid=is_grid,
        left_out=_left_out(chart, len(shown), len(edges)),
        marks=marks,
    )


def folded(name: str, note: str, chart: Chart | None = None, icon: str = "workflow") -> Frame:
    return Frame(name, (_NARROWEST, HEADING + 36), chart, note, icon=icon)


def _heading_width(name: str) -> int:
    return min(max(width_of(name, 14) + 64, _NARROWEST), 2 * CARD[0])


def _size_of(node: Node) -> Size:
    if node.is_step:
        return CARD
    words = width_of(node.title, 12) + (width_of(node.calls, 11, True) + 8 if node.calls else 0)
    return min(CARD[0], (words + 52 + 20 * len(node.signs)) // 2 * 2 + 2), _PILL


def _left_out(chart: Chart, nodes: int, edges: int) -> str:
    if len(chart.nodes) > nodes:
        return f"The last {len(chart.nodes) - nodes:,} steps are not drawn."
    if edges > MOST_EDGES:
        return f"The longest {edges - MOST_EDGES:,} of {edges:,} connections are not drawn."
    return ""
