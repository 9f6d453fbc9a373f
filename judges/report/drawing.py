"""What the figures share: a sheet laid out in inches, colours, and labels that keep clear of each other."""

import io
import itertools
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import Affine2D

from judges.report.findings import Findings
from judges.report.words import one_line

# The page's style sheet swaps these four for their dark counterparts.
INK, MUTED, RULE, PAPER = "#1b1f24", "#59636e", "#d9dee3", "#ffffff"
BLUE, ORANGE = "#2b83c6", "#d9730d"
"""Told apart with every common kind of colour blindness, on white and on black."""
WIDTH = 5.2
"""Inches. At this width the text is still legible on a phone."""
SIZE = 9
LINE = SIZE * 1.25 / 72
LETTER = SIZE * 0.6 / 72
TEXT: dict[str, Any] = {"fontsize": SIZE, "color": INK, "parse_math": False, "usetex": False}
LONGEST_NAME = 120
CORNERS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
REACHES = (4.5, 13, 22, 31, 40, 49, 58, 67, 76, 85)
"""Points between a marker and its label. The nearest needs no line."""


def wrapped(text: str, letters: int) -> str:
    line = one_line(text)
    return "\n".join(textwrap.wrap(line, letters))


def name_lines(name: str, letters: int) -> str:
    """The names in a sweep differ at their ends, so it is the middle of a very long one that gives way."""
    half = LONGEST_NAME // 2
    return wrapped(name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[-half:]}", letters)


def height_of(text: str) -> float:
    return LINE * (text.count("\n") + 1)


class Sheet(Figure):
    """A figure with its title above, and below it a key and where the replies came from."""

    def frame(self, findings: Findings, title: str, height: float, notes: Sequence[str], width: float = WIDTH) -> None:
        """Leave `height` inches for panels."""
        letters = int(width / LETTER)
        source = f"Replies came from {findings.sources}."
        source += " No evidence about judges." * ("scripted" in findings.comparison.provenance)
        below = [line for note in (*notes, source) for line in wrapped(note, letters).split("\n")]
        self.floor = LINE * len(below) + 0.14
        self.set_size_inches(width, self.floor + height + 0.35)
        self.set_facecolor(PAPER)
        self.set_layout_engine("none")
        self.set_label(title)
        inches = self.dpi_scale_trans
        heading: dict[str, Any] = TEXT | {"fontsize": SIZE + 2, "weight": "bold"}
        self.text(0.05, self.floor + height + 0.12, title, transform=inches, **heading)
        quiet: dict[str, Any] = TEXT | {"color": MUTED}
        for number, line in enumerate(reversed(below)):
            self.text(0.05, 0.08 + LINE * number, line, transform=inches, **quiet)

    def panel(self, left: float, bottom: float, width: float, height: float) -> Axes:
        across, up = self.get_size_inches()
        axes = self.add_axes((left / across, (self.floor + bottom) / up, width / across, height / up), facecolor="none")
        for side, spine in axes.spines.items():
            spine.set(visible=side in ("left", "bottom"), color=RULE)
        axes.tick_params(color=RULE, labelcolor=MUTED, labelsize=SIZE, length=0)
        axes.set_axisbelow(True)
        return axes

    def _repr_png_(self) -> bytes:
        """Jupyter shows a figure by itself only once pyplot has been used."""
        self.savefig(picture := io.BytesIO(), format="png", dpi=130)
        return picture.getvalue()


def share_axis(axes: Axes, which: str, highest: float, label: str = "") -> None:
    axis, top = getattr(axes, f"{which}axis"), min(1.0, max(highest, 0.01) * 1.05)
    getattr(axes, f"set_{which}lim")(-0.04 * top, 1.09 * top)
    axis.set_ticks([tick for tick in MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, top) if tick <= 1.001 * top])
    axis.set_major_formatter(PercentFormatter(1, decimals=int(top < 0.06)))
    axis.set_label_text(label, **TEXT)
    axis.grid(color=RULE, linewidth=0.6)


def stretch_low_shares(axes: Axes, which: str) -> None:
    functions = (lambda share: np.sign(share) * np.sqrt(np.abs(share)), lambda root: root * np.abs(root))
    getattr(axes, f"set_{which}scale")("function", functions=functions)
    getattr(axes, f"set_{which}lim")(-0.008, 1.2)
    axis = getattr(axes, f"{which}axis")
    axis.set_ticks([0, 0.01, 0.05, 0.1, 0.25, 0.5, 1])
    axis.set_major_formatter(PercentFormatter(1, decimals=0))


def short_names(findings: Findings, judges: Sequence[str], letters: int) -> tuple[dict[str, str], list[str]]:
    """What each judge is called in a panel, and the key: names if they are few and short, and numbers if not."""
    labels = {judge: one_line(findings.label(judge)) for judge in judges}
    mark = ["* Shares the agent's model or conversation."] * any(j in findings.marks["not_independent"] for j in judges)
    if len(labels) <= 8 and all(len(label) <= letters for label in labels.values()):
        return labels, mark
    numbers = {judge: str(number) for number, judge in enumerate(labels, 1)}
    key = [f"{numbers[judge]}: {name_lines(label, LONGEST_NAME + 1)}" for judge, label in labels.items()]
    return numbers, key + mark


def label_points(axes: Axes, points: Sequence[tuple[float, float, str]]) -> None:
    """Put each label at the nearest free place, with a line to its point if that is far. Dots that merge share one."""
    to_points = axes.transData + Affine2D().scale(72 / axes.figure.dpi)
    low, high = axes.bbox.get_points() * 72 / axes.figure.dpi
    spots = to_points.transform([point[:2] for point in points])
    owners = (np.abs(spots[:, None] - spots) < 4).all(axis=2).argmax(axis=1)
    dots = spots[np.unique(owners)]
    centres, sizes = spots, np.full_like(spots, 4)
    for number, spot in enumerate(spots):
        names = [name for (*_, name), owner in zip(points, owners, strict=True) if name and owner == number]
        if not names:
            continue
        text = wrapped(", ".join(name.replace(" ", "\u00a0") for name in names), 34)
        size = np.array([max(map(len, text.split("\n"))) * LETTER, height_of(text)]) * 36 + 1
        near = dots[(np.abs(dots - spot) < 16).all(axis=1)]
        # Straight across or up would lie on an interval's bar. Away from neighbours, lines do not cross.
        corners = CORNERS[np.argsort(CORNERS @ (near.mean(axis=0) - spot), kind="stable")]
        places, faults = list(itertools.product(REACHES[len(near) > 1 :], corners)), []
        for reach, corner in places:
            centre = spot + corner * (reach + size)
            outside = (centre - size < low).any() or (centre + size > high + np.array([8, 2])).any()
            covered = (np.abs(centres - centre) < sizes + size).all(axis=1).sum()
            along = spot + np.outer(np.arange(8, reach + 4, 2), corner)
            crossed = (np.abs(along[:, None] - centres) < sizes).all(axis=2).any(axis=0).sum()
            # Right beside another dot, it would be read as that one's.
            astray = reach > REACHES[0] and (np.abs(dots - centre) < size + 9).all(axis=1).any()
            faults.append((outside, covered, astray, crossed))
            if not any(faults[-1]):
                break
        reach, corner = places[faults.index(min(faults))]
        centres, sizes = np.vstack([centres, spot + corner * (reach + size)]), np.vstack([sizes, size])
        start, edge = to_points.inverted().transform([spot, spot + corner * reach])
        align: dict[str, Any] = {"ha": "left" if corner[0] > 0 else "right", "va": "bottom" if corner[1] > 0 else "top"}
        axes.text(edge[0], edge[1], text, **align, **TEXT)
        if reach > REACHES[0]:
            axes.add_artist(Line2D([start[0], edge[0]], [start[1], edge[1]], color=INK, linewidth=0.5, zorder=1.9))


def named_rows(
    findings: Findings, title: str, names: Sequence[str], notes: Sequence[str], label: str
) -> tuple[Sheet, Axes]:
    """A panel with a row for each name, the first at the top."""
    left = LETTER * max(len(line) for name in names for line in name.split("\n")) + 0.2
    height = len(names) * (max(map(height_of, names)) + 0.12)
    sheet = Sheet()
    sheet.frame(findings, title, height + 0.5, notes)
    axes = sheet.panel(left, 0.5, WIDTH - left - 0.2, height)
    axes.set_yticks(range(len(names)), names, **TEXT)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlabel(label, **TEXT)
    axes.xaxis.grid(color=RULE, linewidth=0.6)
    return sheet, axes
