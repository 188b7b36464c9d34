"""Several workflows in one picture. Links run from left to right, and the groups that they make
are set side by side in rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import sqrt
from zlib import crc32

from wfq.definition.step_notes import ENDINGS
from wfq.web.pages.drawing.charts import Link
from wfq.web.pages.drawing.nodes import INPUT
from wfq.web.pages.drawing.pictures import HEADING, Frame, Picture, Tie
from wfq.web.pages.drawing.ranks import ranks_of
from wfq.web.pages.drawing.shapes import Box, Line, Pair, Point, cornered

_BETWEEN, _APART = 180, 32  # columns of linked frames, and frames that no link joins
_HUES = 6  # in graph.css


@dataclass(frozen=True)
class _Joint:
    source: int
    target: int
    link: Link


def arranged(frames: Sequence[Frame]) -> Picture:
    joints = list(_joints(frames))
    ranks = ranks_of(len(frames), ((joint.source, joint.target) for joint in joints))
    groups = [_in_columns(frames, group, ranks, joints) for group in _groups(len(frames), joints)]
    sizes = [_extent(group) for group in groups]
    area = sum((width + _APART) * (height + _APART) for width, height in sizes)
    room = max([sqrt(area * 2), *(width for width, _ in sizes)])
    boxes: dict[int, Box] = {}
    corners: dict[int, Pair] = {}  # the top right of each frame's column
    x = y = bottom = 0
    for group, (width, height) in sorted(zip(groups, sizes, strict=True), key=lambda g: -g[1][1]):
        if x + width > room:
            x, y = 0, bottom + _APART
        for node, box in group.items():
            boxes[node] = box.moved(x, y)
            corners[node] = x + max(each.right for each in group.values() if each.x == box.x), y
        x, bottom = x + width + _APART, max(bottom, y + height)
    ties = [_tie(joint, frames, boxes, corners[joint.source]) for joint in joints]
    hues = _hues(frames, joints)
    return Picture([(replace(f, hue=hues[n]), boxes[n]) for n, f in enumerate(frames)], ties)


def _hues(frames: Sequence[Frame], joints: list[_Joint]) -> list[int]:
    """A workflow keeps its colour from page to page, unless one linked to it has the same."""
    hues: list[int] = []
    for n, frame in enumerate(frames):
        others = (j.source + j.target - n for j in joints if n in (j.source, j.target))
        taken, own = {hues[other] for other in others if other < n}, crc32(frame.name.encode())
        choices = [(own + more) % _HUES for more in range(_HUES)]
        hues.append(min(choices, key=taken.__contains__))
    return hues


def _joints(frames: Sequence[Frame]) -> Iterator[_Joint]:
    number = {frame.name: n for n, frame in enumerate(frames) if frame.chart}
    for n, frame in enumerate(frames):
        seen = set()
        for link in frame.chart.links if frame.chart else ():
            which = link.other, link.status, link.key if link.key in frame.boxes else ""
            if (other := number.get(link.other, n)) != n and which not in seen:
                seen.add(which)
                yield _Joint(other, n, link) if link.status else _Joint(n, other, link)


def _groups(count: int, joints: list[_Joint]) -> list[list[int]]:
    group_of = list(range(count))
    for joint in joints:
        kept, merged = group_of[joint.source], group_of[joint.target]
        group_of = [kept if group == merged else group for group in group_of]
    groups = defaultdict(list)
    for node, group in enumerate(group_of):
        groups[group].append(node)
    return list(groups.values())


def _in_columns(
    frames: Sequence[Frame], group: list[int], ranks: list[int], joints: list[_Joint]
) -> dict[int, Box]:
    """Each frame is as near as it can be to level with where a link to it starts."""
    columns = defaultdict(list)
    for node in group:
        columns[ranks[node]].append(node)
    boxes: dict[int, Box] = {}
    x = 0

    def level(node: int) -> int:
        leading = (each for each in joints if each.target == node and each.source in boxes)
        starts = (_way_out(each, frames[each.source], boxes[each.source]) for each in leading)
        return round(min((way[-1][1] - HEADING // 2 for way in starts), default=0))

    for rank in sorted(columns):
        y = 0
        floor = max((box.bottom for box in boxes.values()), default=0)
        slack = floor - sum(frames[node].size[1] + _APART for node in columns[rank]) + _APART
        for wish, node in sorted((level(node), node) for node in columns[rank]):
            slack -= (drop := max(0, min(wish - y, slack)))
            boxes[node] = Box(x, y + drop, *frames[node].size)
            y = boxes[node].bottom + _APART
        x += max(frames[node].size[0] for node in columns[rank]) + _BETWEEN
    return boxes


def _extent(group: dict[int, Box]) -> tuple[int, int]:
    return max(box.right for box in group.values()), max(box.bottom for box in group.values())


def _tie(joint: _Joint, frames: Sequence[Frame], boxes: dict[int, Box], corner: Pair) -> Tie:
    link, start, stop = joint.link, boxes[joint.source], boxes[joint.target]
    source, target = frames[joint.source], frames[joint.target]
    lane, y = corner[0] + 12 + (joint.source % 3 + 3 * (not link.status)) * 6, stop.y + HEADING // 2
    points = _way_out(joint, source, start)
    points.append((lane, points[-1][1]))
    if y <= points[-1][1] <= stop.bottom - HEADING // 2:
        y = round(points[-1][1])
    if stop.x != corner[0] + _BETWEEN:  # Other columns are in the way, so it goes over.
        points += [(lane, corner[1] - 14), (stop.x - _BETWEEN + 30, corner[1] - 14)]
    points += [(points[-1][0], y), (stop.x, y)]
    line = Line(cornered(points).path, (stop.x - 68, y))
    owner = target if link.status else source
    address = owner.address(step=link.key) if owner.address else ""
    if not link.status:
        caller = f"The step {link.key}" if link.key else "A step"
        return Tie(line, "calls", f"{caller} of {source.name} runs {target.name}", None, address)
    assert target.chart is not None
    ends = ENDINGS[link.status]
    told = f"{target.name} starts after {source.name} {ends}"
    return Tie(line, f"when it {ends}", told, target.chart.edges[link.key, INPUT], address)


def _way_out(joint: _Joint, frame: Frame, at: Box) -> list[Point]:
    """From the step that calls, past any beside it, or else from the frame's heading."""
    if joint.link.status or (step := frame.boxes.get(joint.link.key)) is None:
        return [(at.right, at.y + HEADING // 2)]
    x, y = at.x + frame.origin[0], at.y + frame.origin[1]
    points: list[Point] = [(x + step.right, y + step.middle)]
    if any(box.middle == step.middle and box.x > step.x for box in frame.boxes.values()):
        points += [(x + step.right + 12, y + height) for height in (step.middle, step.bottom + 10)]
    return points
