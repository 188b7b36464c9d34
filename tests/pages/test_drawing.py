"""Where a graph's steps and lines go."""

import random
import re
from itertools import combinations, pairwise

import pytest

from wfq.web.pages.drawing import layers
from wfq.web.pages.drawing.arranging import arranged
from wfq.web.pages.drawing.charts import Chart, Link
from wfq.web.pages.drawing.grid import Grid
from wfq.web.pages.drawing.layout import lay_out
from wfq.web.pages.drawing.nodes import Node, trigger
from wfq.web.pages.drawing.pictures import MOST_EDGES, MOST_NODES, folded, framed


def chart_of(count, edges, loops=(), name="it"):
    chart = Chart(name)
    chart.add(Node(f"s{n}", "command", f"s{n}") for n in range(count))
    for source, target in edges:
        chart.join(f"s{source}", f"s{target}").is_need = True
    for source, target in loops:
        chart.join(f"s{source}", f"s{target}").rework = "until it is done"
    return chart


def tangle(seed, count, each=2, reach=60):
    chance = random.Random(seed)
    needs = ((n, chance.randint(0, each)) for n in range(1, count))
    return [(chance.randrange(max(0, n - reach), n), n) for n, many in needs for _ in range(many)]


def hulls(path):
    """Rectangles that hold the path between them: each stretch lies within its control points."""
    pieces = re.findall(r"[MLQC]([^A-Z]+)", path)
    pieces = [[tuple(map(int, point.split(","))) for point in piece.split()] for piece in pieces]
    for before, piece in pairwise(pieces):
        xs, ys = zip(before[-1], *piece, strict=True)
        yield min(xs), min(ys), max(xs), max(ys)


def enters(hull, box):
    return hull[0] < box.right and hull[2] > box.x and hull[1] < box.bottom and hull[3] > box.y


def assert_clear(boxes, paths):
    for one, other in combinations(boxes, 2):
        assert not enters((one.x, one.y, one.right, one.bottom), other)
    for hull in {hull for path in paths for hull in hulls(path)}:
        assert not [box for box in boxes if enters(hull, box)]


def assert_tidy(chart):
    frame = framed(chart)
    drawn = [each for group in frame.lines.values() for each in group]
    assert frame.boxes.keys() == chart.nodes.keys()
    assert len(drawn) == len(chart.edges)
    assert_clear(list(frame.boxes.values()), [line.path for _, line in drawn])
    (x, y), (width, height) = frame.origin, frame.size
    for edge, line in drawn:
        first, *_, last = re.findall(r"(-?\d+),(-?\d+)", line.path)
        for point, key in (first, edge.source), (last, edge.target):
            across, down = map(int, point)
            assert enters((across - 1, down - 1, across + 1, down + 1), frame.boxes[key])
        for left, top, right, bottom in hulls(line.path):
            assert -x <= left <= right <= width - x
            assert -y <= top <= bottom <= height - y
    return frame


@pytest.mark.parametrize("seed", range(6))
def test_lines_of_a_small_graph_join_their_steps_and_cross_none(seed):
    edges = tangle(seed, 8 + 2 * seed, reach=5)
    loops = [(target, source) for source, target in edges[::5]]
    assert not assert_tidy(chart_of(8 + 2 * seed, edges, loops)).is_grid


@pytest.mark.parametrize(
    ("count", "edges"),
    [
        (1, []),
        (4, []),
        (2, [(0, 0), (0, 1)]),
        (4, [(0, 1), (1, 2), (2, 0), (2, 3), (3, 3), (0, 3)]),
    ],
    ids=["alone", "unjoined", "needs itself", "cycles"],
)
def test_lone_steps_and_cycles_are_laid_out_in_layers(count, edges):
    assert not assert_tidy(chart_of(count, edges)).is_grid


@pytest.mark.parametrize(
    "edges",
    [
        list(pairwise(range(500))),
        [edge for n in range(1, 499) for edge in ((0, n), (n, 499))],
        tangle(1, 500, each=4),
    ],
    ids=["chain", "fan", "dense"],
)
def test_a_large_graph_is_about_the_shape_of_a_screen(edges):
    width, height = assert_tidy(chart_of(500, edges, [(499, 3), (7, 7)])).size
    assert 0.5 < width / height < 3


@pytest.mark.parametrize("program", ["import os; os._exit(134)", "while True: pass"])
def test_a_layout_that_dies_or_never_ends_gives_a_grid(program, monkeypatch, caplog):
    monkeypatch.setattr(layers, "_PROGRAM", program)
    monkeypatch.setattr(layers, "_SECONDS", 0.2)
    monkeypatch.setattr(layers, "_solved", layers._solved.__wrapped__)
    assert isinstance(lay_out(((236, 68),) * 3, ((0, 1), (0, 2)), ()), Grid)
    assert "its layout failed" in caplog.text


def test_a_shape_is_solved_once_whatever_its_nodes_say():
    layers._solved.cache_clear()
    for width in 100, 120:
        assert not isinstance(lay_out([(width, 32)] * 3, [(0, 1), (0, 2)], []), Grid)
    assert layers._solved.cache_info().misses == 1


def test_what_is_too_much_to_draw_is_said():
    many = framed(chart_of(MOST_NODES + 7, []))
    assert (len(many.boxes), many.left_out) == (MOST_NODES, "The last 7 steps are not drawn.")
    dense = framed(chart_of(70, combinations(range(70), 2)))
    assert sum(map(len, dense.lines.values())) == MOST_EDGES
    assert "415 of 2,415 connections" in dense.left_out


@pytest.mark.parametrize("seed", range(8))
def test_links_between_workflows_cross_no_frame(seed):
    chance, frames = random.Random(seed), []
    for n in range(9):
        steps = chance.randint(1, 4)
        chart = chart_of(steps, pairwise(range(steps)), name=f"w{n}")
        other = f"w{(n + chance.randint(1, 8)) % 9}"
        chart.enter([trigger(0, "after", {"workflow": other, "status": "failed"})], True)
        chart.follow("s0", [])
        chart.links += [Link(other, ".trigger.0", "failed")] * (n % 3 > 0)
        frames.append(framed(chart) if n % 2 else folded(chart.name, "", chart))
    picture = arranged(frames)
    assert len(picture.ties) == 6
    assert_clear([box for _, box in picture.frames], [tie.line.path for tie in picture.ties])
