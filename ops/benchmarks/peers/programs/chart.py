"""Draws wfq's speed over each peer's, from JSON on stdin, into the file that is named.

It has no background, and its colours can be read on a light page and on a dark one.
"""

import json
import sys

from matplotlib import pyplot, rcParams
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

_INK, _AHEAD, _BEHIND = "#6e7b88", "#4aa3e8", "#f0913a"
_TARGET = {"color": _INK, "marker": "D", "markeredgecolor": "white", "linestyle": ""}
_WIDTH, _ROW, _ABOVE, _BELOW = 9.0, 0.21, 0.6, 0.55  # in inches
_LEFT, _RIGHT = 0.26, 0.68  # of the bars, as parts of the width
_COLUMNS = {"label": 0.745, "ours": 0.87, "theirs": 0.995}  # where each ends


def draw(panels: dict[str, list[dict]], path: str) -> None:
    for part in ("text.color", "axes.labelcolor", "xtick.color"):
        rcParams[part] = _INK
    rcParams.update({"font.size": 9.5, "svg.hashsalt": "wfq", "svg.fonttype": "none"})
    rows = sum(len(bars) + 1.5 for bars in panels.values()) - 0.5
    height = _ABOVE + rows * _ROW + _BELOW
    figure, axes = pyplot.subplots(figsize=(_WIDTH, height))
    figure.subplots_adjust(_LEFT, _BELOW / height, _RIGHT, 1 - _ABOVE / height)
    _write(axes, -1, "", {"label": "Speed", "ours": "wfq", "theirs": "The peer"}, "bold")
    row = 0.0
    for peer, bars in panels.items():
        _write(axes, row, peer, {}, "bold")
        for number, bar in enumerate(bars, 1):
            _bar(axes, row + number, bar)
        axes.vlines(1, row + 0.5, row + len(bars) + 0.5, color=_INK, linewidth=1)
        row += len(bars) + 1.5
    every = [bar for bars in panels.values() for bar in bars]
    shown = [1, *(x for bar in every for x in (*bar["by_round"], bar["target"] or 1))]
    axes.set(xscale="log", yticks=[], ylim=(rows - 0.4, -0.5), axisbelow=True)
    wide = max(shown) / min(shown) > 30
    axes.set_xticks(
        [0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000] if wide else [0.2, 0.5, 1, 2, 5, 10, 20]
    )
    axes.xaxis.set_major_formatter("{x:g}\N{MULTIPLICATION SIGN}")
    axes.minorticks_off()
    axes.set_xlim(min(shown) / 1.2, max(shown) * 1.2)
    axes.set_xlabel("wfq's speed over the peer's, on a log scale")
    axes.grid(axis="x", color=_INK, alpha=0.2)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    key = {
        "wfq is faster": Patch(color=_AHEAD),
        "The peer is faster": Patch(color=_BEHIND),
        "Range of the rounds": Line2D([], [], color=_INK),
        "Target": Line2D([], [], **_TARGET),
    }
    figure.legend(key.values(), key.keys(), loc="upper center", ncols=len(key), frameon=False)
    figure.savefig(path, transparent=True, metadata={"Date": None})


def _bar(axes: Axes, row: float, bar: dict) -> None:
    speed = bar["speed"]
    axes.barh(row, speed - 1, 0.7, left=1, color=_AHEAD if speed >= 1 else _BEHIND)
    axes.hlines(row, min(bar["by_round"]), max(bar["by_round"]), color=_INK)
    if bar["target"]:
        axes.plot(bar["target"], row, **_TARGET)
    _write(axes, row, f"  {bar['title']}", bar, "normal")


def _write(axes: Axes, row: float, title: str, cells: dict, weight: str) -> None:
    how = {"xycoords": ("figure fraction", "data"), "annotation_clip": False, "va": "center"}
    axes.annotate(title, (0.005, row), weight=weight, **how)
    for name, end in _COLUMNS.items():
        axes.annotate(cells.get(name, ""), (end, row), ha="right", weight=weight, **how)


if __name__ == "__main__":
    draw(json.load(sys.stdin), sys.argv[1])
