"""Labels for the dots of a scatter plot. textalloc positions them, and the result is checked here."""

from collections import defaultdict
from collections.abc import Sequence
from typing import cast

import numpy as np
import textalloc
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Text

from judges.analysis.intervals import Array
from judges.report.drawing import DOT, INK, PAPER, SIZE, wrapped

DIRECTIONS = (
    ["northeast", "southeast", "northwest", "southwest"],
    ["north", "south", "east", "west"],
    *(["north"], ["east"], ["west"], ["south"]),
)
"""Where labels may go, tried in turn. Diagonals come first, since they keep off the intervals' bars."""
Label = tuple[Text, Line2D | None]


def label_points(axes: Axes, points: Array, names: Sequence[str]) -> bool:
    """Join each name to its dot by a line, and say whether all are clear. Dots that merge share one label."""
    pixels, radius = axes.transData.transform(points), _radius(axes)
    apart = np.linalg.norm(pixels[:, None] - pixels, axis=2)
    merged = apart < 1.6 * radius
    shared = defaultdict(list)
    for name, first in zip(names, merged.argmax(axis=1), strict=True):
        if name:
            shared[first].append(name.replace(" ", "\u00a0"))
    # The most crowded choose first.
    order = sorted(shared, key=lambda number: -np.count_nonzero(apart[number] < 8 * radius))
    texts = [wrapped(", ".join(shared[number]), 26) for number in order]
    tries: list[tuple[int, list[Label]]] = []
    for directions in DIRECTIONS:
        labels = _allocate(axes, points[order], texts, points, directions)
        faults = sum(_misleads(axes, label, pixels[~merged[at]]) for label, at in zip(labels, order, strict=True))
        tries.append((faults, labels))
        if not faults:
            break
    (faults, kept), *others = sorted(tries, key=lambda each: each[0])
    for artist in (artist for _, labels in others for label in labels for artist in label if artist):
        artist.remove()
    for number, (text, line) in enumerate(kept):
        # In SVG, these tie each label to its line.
        text.set_gid(f"label-{number}")
        if line:
            line.set_gid(f"leader-{number}")
    return not faults


def _radius(axes: Axes) -> float:
    return DOT / 2 * axes.figure.dpi / 72


def _allocate(axes: Axes, points: Array, texts: list[str], obstacles: Array, directions: list[str]) -> list[Label]:
    # textalloc draws the figure before it measures, which takes little time while the panel is hidden.
    axes.set_visible(False)
    *_, placed, lines = textalloc.allocate(
        axes,
        points[:, 0],
        points[:, 1],
        texts,
        x_scatter=obstacles[:, 0],
        y_scatter=obstacles[:, 1],
        scatter_sizes=np.full(len(obstacles), _radius(axes)),  # type: ignore[arg-type]
        min_distance=0.03,
        max_distance=0.28,
        nbr_candidates=250,
        direction=directions,
        avoid_label_lines_overlap=True,
        avoid_crossing_label_lines=True,
        textsize=SIZE,
        textcolor=INK,
        linecolor=INK,
        linewidth=0.6,
        plot_kwargs={"zorder": 1.9},
        bbox={"facecolor": PAPER, "linewidth": 0, "pad": 0, "alpha": 0.8},
        va="bottom",
        parse_math=False,
        usetex=False,
    )
    axes.set_visible(True)
    return cast(list[Label], list(zip(placed, lines, strict=True)))


def _misleads(axes: Axes, label: Label, others: Array) -> bool:
    """Whether the label has no line, covers another dot, or runs its line by one."""
    text, line = label
    if line is None:
        return True
    start, end = axes.transData.transform(line.get_xydata())
    passing = np.linalg.norm(np.linspace(start, end, 40)[:, None] - others, axis=2)
    crosses = (passing < np.minimum(1.8 * _radius(axes), 0.9 * passing[-1])).any()
    return bool(crosses or text.get_window_extent().padded(_radius(axes) / 2).count_contains(others))
