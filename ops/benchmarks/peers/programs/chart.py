"""Draws wfq's speed over each peer's, from JSON on stdin, into the file that is named.

It has no background, and its colours can be read on a light page and on a dark one.
"""

import json
import sys

from matplotlib import pyplot, rcParams
from matplotlib.lines import Line2D

_INK, _AHEAD, _BEHIND = "#768390", "#2f8fdd", "#d9730d"


def draw(panels: dict[str, list[dict]], path: str) -> None:
    for part in ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"):
        rcParams[part] = _INK
    rcParams.update({"font.size": 10, "svg.hashsalt": "wfq", "svg.fonttype": "none"})
    heights = [len(bars) + 0.4 for bars in panels.values()]
    figure, grid = pyplot.subplots(
        len(panels),
        figsize=(8.5, 0.9 + sum(0.3 + 0.22 * each for each in heights)),
        height_ratios=heights,
        sharex=True,
        squeeze=False,
        layout="constrained",
    )
    for (axes,), (peer, bars) in zip(grid, panels.items(), strict=True):
        for row, bar in enumerate(bars):
            speed, target = bar["speed"], bar["target"]
            axes.barh(row, speed - 1, 0.65, left=1, color=_AHEAD if speed >= 1 else _BEHIND)
            axes.annotate(bar["label"], (1, row), xycoords=("axes fraction", "data"), va="center")
            if target:
                axes.plot(target, row, "D", color=_INK, markeredgecolor="white", markersize=6)
        axes.set_yticks(range(len(bars)), [bar["title"] for bar in bars])
        axes.set_ylim(len(bars) - 0.4, -0.6)
        axes.set_title(peer, loc="left", fontweight="bold", fontsize=10)
        axes.axvline(1, color=_INK, linewidth=1)
        axes.grid(axis="x", color=_INK, alpha=0.25)
        axes.set_axisbelow(True)
        axes.spines[:].set_visible(False)
        axes.tick_params(which="both", length=0)
    shown = [
        x for bars in panels.values() for bar in bars for x in (bar["speed"], bar["target"] or 1)
    ]
    axes.set_xscale("log")
    axes.set_xticks([0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000])
    axes.xaxis.set_major_formatter("{x:g}\N{MULTIPLICATION SIGN}")
    axes.minorticks_off()
    axes.set_xlim(min(1, *shown) / 1.3, max(1, *shown) * 1.3)
    axes.set_xlabel("wfq's speed over the peer's, on a log scale")
    mark = Line2D([], [], color=_INK, marker="D", markeredgecolor="white", linestyle="")
    figure.legend([mark], ["target"], loc="outside upper right", frameon=False)
    figure.savefig(path, transparent=True, metadata={"Date": None})


if __name__ == "__main__":
    draw(json.load(sys.stdin), sys.argv[1])
